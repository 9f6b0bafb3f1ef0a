"""What an item cost in a store, and when we knew."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import QuerySet

from batches.captures.products import product_named
from batches.domain.catalogue import Catalogue
from batches.lib import clock
from batches.models import (
    Capture,
    CyclingMark,
    Finding,
    Item,
    Observation,
    PastPrice,
    Product,
    Result,
    Rise,
    Store,
    SurfaceState,
)
from batches.models.captures import CaptureQuerySet
from batches.prices.promotions import PromotionBook
from batches.prices.queries import PriceHistory
from batches.readers.tables.catalogue import CatalogueEntry
from batches.readers.values.codes import tidy_code
from rulebooks.promotions import PromotionTerms

from .check_items import CheckItems
from .rows import ItemRow, result_rows, with_item_parts


@dataclass
class ItemHistory:
    store: Store
    code: str
    # None for an item that files have priced but no batch or catalogue has named.
    product: Product | None
    states: list[SurfaceState]
    observations: list[Observation]
    # All of the item's codes.
    codes: tuple[str, ...]

    def past_prices(self) -> QuerySet[PastPrice]:
        return PastPrice.objects.filter(store=self.store, item_ref__in=self.codes).order_by("day")

    def rises(self) -> QuerySet[Rise]:
        rises = Rise.objects.standing().filter(store=self.store, item_ref__in=self.codes)
        return rises.select_related("store", "batch", "acknowledged_by").order_by("-day")

    def cycling_since(self) -> date | None:
        marks = CyclingMark.objects.filter(store=self.store, item_ref__in=self.codes)
        return marks.order_by("since").values_list("since", flat=True).first()

    def changes(self) -> QuerySet[Item]:
        """Its lines in the batches that were sent to this store."""
        return self._lines().filter(batch__file__isnull=False).select_related("batch").order_by("batch__effective_on")

    def promotions(self) -> list[PromotionTerms]:
        """As the checks take them, with restated ones once and called-off ones cut short."""
        standing = PromotionBook(self.store, date(2000, 1, 1), [self.code]).dated if self.product else []
        return [promotion.terms for promotion in standing]

    def verdicts(self) -> list[ItemRow]:
        """Newest first: each that was stored, and the last word of each check that stored none."""
        rows = result_rows(
            with_item_parts(Result.objects.filter(store=self.store, product=self.product)).order_by("-pk")
        )
        items = {item.batch_id: item for item in self._lines().select_related("product")}
        silent = self.store.checks.filter(batch__in=list(items)).exclude(
            pk__in={row.check.pk for row in rows if row.check}
        )
        for check in silent.select_related("batch", "store"):
            rows += [row for row in CheckItems(check).rows([items[check.batch_id]]) if row.result]
        return sorted(rows, key=lambda row: row.result.created_at if row.result else clock.now(), reverse=True)

    def _lines(self) -> QuerySet[Item]:
        return Item.objects.filter(product=self.product, batch__in=self.store.checks.values("batch"))

    def findings(self) -> QuerySet[Finding]:
        return Finding.objects.of_stores([self.store]).filter(product=self.product).order_by("-pk")

    def behind(self) -> set[str]:
        """The surfaces with a sound file that is not in the history yet."""
        return set(self._captures().trusted().filter(in_history=False).values_list("surface", flat=True))

    def doubted(self) -> set[str]:
        """The surfaces whose newest file is suspect, and so is left out."""
        newest = (self._captures().filter(surface=surface).newest_first().first() for surface in self.store.surfaces)
        return {capture.surface for capture in newest if capture and capture.suspect}

    def _captures(self) -> CaptureQuerySet:
        return Capture.objects.of_store(self.store).filter(holds_from__lte=clock.now())

    def held_on(self, day: date) -> list[SurfaceState]:
        """Each price that stood at some time on that local day."""
        if day > clock.local_day(clock.now(), self.store.zone):
            return []
        start, end = (clock.local_moment(day + timedelta(days=n), self.store.zone) for n in (0, 1))
        return [s for s in self.states if s.valid_from < end and (s.valid_to is None or s.valid_to > start)]


def item_history(store: Store, text: str) -> ItemHistory:
    product = product_named(text)
    code = product.code if product else tidy_code(text)
    aliases = dict.fromkeys(product.aliases.values_list("code", flat=True), 0) if product else {}
    states = PriceHistory(store, Catalogue({code: CatalogueEntry(aliases=aliases)}), [code]).states(code)
    states = [state for state in states if state.surface in store.surfaces and state.valid_to != state.valid_from]
    captures = Capture.objects.select_related("file").in_bulk({state.capture_id for state in states})
    for state in states:
        state.capture = captures[state.capture_id]
    seen = Observation.objects.filter(store=store, product=product).select_related("seen_by").order_by("pk")
    return ItemHistory(store, code, product, states, list(seen) if product else [], (code, *aliases))

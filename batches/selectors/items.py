"""What an item cost in a store, and when we knew."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from operator import attrgetter

from django.db.models import QuerySet

from batches.captures.names import StoreNames
from batches.captures.products import product_named, spellings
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
from batches.prices.known_since import set_known_since
from batches.prices.promotions import PromotionBook
from batches.prices.queries import PriceHistory, states_of
from batches.readers.tables.catalogue import CatalogueEntry
from batches.readers.values.codes import as_gtin, tidy_code
from rulebooks.promotions import PromotionTerms

from .asides import Aside, files_not_believed, tags_seen, with_price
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
            with_item_parts(Result.objects.filter(store=self.store, product=self.product, void=False)).order_by("-pk")
        )
        items = {item.batch_id: item for item in self._lines().select_related("product")}
        silent = self.store.checks.filter(batch__in=list(items)).exclude(
            pk__in={row.check.pk for row in rows if row.check}
        )
        for check in silent.select_related("batch", "store"):
            rows += [row for row in CheckItems(check).rows([items[check.batch_id]]) if row.result]
        return sorted(rows, key=lambda row: row.result.created_at if row.result else clock.now(), reverse=True)

    def _lines(self) -> QuerySet[Item]:
        return Item.objects.filter(product=self.product, batch__in=self.store.checks.in_force().values("batch"))

    def findings(self) -> QuerySet[Finding]:
        return Finding.objects.of_stores([self.store]).filter(product=self.product).order_by("-pk")

    def behind(self) -> set[str]:
        """The surfaces with a sound file that is not in the history yet."""
        captures = Capture.objects.of_store(self.store).trusted().filter(holds_from__lte=clock.now(), in_history=False)
        return set(captures.values_list("surface", flat=True))

    def held_on(self, day: date | None) -> list[SurfaceState]:
        """Each price that stood at some time on that local day, or else ever."""
        return [state for state in self.states if self._stood_on(state, day)]

    def asides(self, day: date | None = None) -> list[Aside]:
        """Those that stood at some time on that local day, or else ever. Oldest first."""
        standing = (each for each in (*self._not_believed, *tags_seen(self.observations)) if self._stood_on(each, day))
        return sorted(filter(None, (with_price(each, self.codes) for each in standing)), key=attrgetter("valid_from"))

    def unchallenged(self) -> list[SurfaceState]:
        """The prices that still stand, with no file since that might say otherwise."""
        behind = self.behind()
        return [
            state
            for state in self.states
            if state.valid_to is None
            and state.surface not in behind
            and not any(f.surface == state.surface and f.valid_from >= state.valid_from for f in self._not_believed)
        ]

    @cached_property
    def name(self) -> str:
        return StoreNames(self.store).of([self.code]).get(self.code, "")

    @cached_property
    def _not_believed(self) -> list[Aside]:
        return [aside for surface in self.store.surfaces for aside in files_not_believed(self.store, surface)]

    def _stood_on(self, span: SurfaceState | Aside, day: date | None) -> bool:
        if day is None:
            return True
        start, end = (clock.local_moment(day + timedelta(days=n), self.store.zone) for n in (0, 1))
        return start <= clock.now() and span.valid_from < end and (span.valid_to is None or span.valid_to > start)


def item_history(store: Store, text: str) -> ItemHistory:
    typed, product = tidy_code(text), product_named(text)
    is_unknown = not product and not states_of(store, code__in=spellings(typed)).exists()
    if is_unknown and len(scanned := StoreNames(store).with_barcode(typed)) == 1:
        typed, product = scanned[0], product_named(scanned[0])
    # The store's own 17 is not the 0017 that another store's batch has named.
    unlisted_twin = product and not product.listed and product.code != typed
    if unlisted_twin and states_of(store, code=typed, is_barcode=False).exists():
        product = None
    code = product.code if product else typed
    aliases = dict.fromkeys(product.aliases.values_list("code", flat=True), 0) if product else {}
    # As in a check, a code that any file gives as a barcode matches in every length.
    if not (product and product.listed) and states_of(store, code=as_gtin(code), is_barcode=True).exists():
        aliases |= dict.fromkeys(set(spellings(code)) - {code}, 0)
    states = PriceHistory(store, Catalogue({code: CatalogueEntry(aliases=aliases)}), [code]).states(code)
    states = [state for state in states if state.surface in store.surfaces and state.valid_to != state.valid_from]
    captures = Capture.objects.select_related("file").in_bulk({state.capture_id for state in states})
    for state in states:
        state.capture = captures[state.capture_id]
    set_known_since(store, states)
    seen = Observation.objects.filter(store=store, product=product).select_related("seen_by", "reprint__capture")
    return ItemHistory(store, code, product, states, list(seen.order_by("pk")) if product else [], (code, *aliases))

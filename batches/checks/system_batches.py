"""A promotion's start or end changes prices like any batch, so it makes one."""

from collections import defaultdict
from datetime import date, timedelta

from django.db.models import Exists, OuterRef

from batches.captures.products import placements
from batches.domain.catalogue import Catalogue
from batches.domain.comparison.scene import ItemPromotion
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Batch, Check, Item, Store, SurfaceState
from batches.prices.batches import BatchDraft
from batches.prices.promotions import CATCH_UP, REMEMBERED, REPRICED_FOR, PromotionBook
from batches.prices.queries import PriceHistory
from batches.prices.timeline import lines_of
from batches.readers.tables.batches import ParsedBatch, ParsedItem, frame_of_items
from rulebooks.definition import Rules
from rulebooks.measures import converted, kind_of
from rulebooks.models import RulebookVersion
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Flag, Surface

_TITLES = {Batch.Kind.PROMOTION_START: "PROMO-START", Batch.Kind.PROMOTION_END: "PROMO-END"}


def draft_system_batches(store: Store, book: PromotionBook, catalogue: Catalogue, today: date) -> list[BatchDraft]:
    """One for each recent day on which promotions started, and each after they ended, unless it is settled."""
    boundaries: dict[tuple[Batch.Kind, date], list[ItemPromotion]] = defaultdict(list)
    for promotion in (each for each in book.dated if each.terms.offer.is_plain):
        starts_on, ends_on = promotion.terms.starts_on, promotion.terms.ends_on
        if starts_on and today - CATCH_UP < starts_on <= today:
            boundaries[Batch.Kind.PROMOTION_START, starts_on].append(promotion)
        if ends_on and today - CATCH_UP <= ends_on < today:
            boundaries[Batch.Kind.PROMOTION_END, ends_on + timedelta(days=1)].append(promotion)
    made = Check.objects.standing().filter(store=store, batch__file=None, batch__effective_on__gt=today - CATCH_UP)
    stored = {(Batch.Kind(check.batch.kind), check.batch.effective_on): check for check in made.select_related("batch")}
    sent = store.checks.filter(batch__file__isnull=False).values_list("batch__effective_on", "received_at")
    arrivals = list(sent.filter(received_at__gt=clock.now() - CATCH_UP))
    # Whatever was withdrawn may have given a regular price.
    arrivals += [(date.min, each.at) for each in store.withdrawals.filter(at__gt=clock.now() - CATCH_UP)]
    for (kind, day), check in stored.items():
        # A day whose promotions were all moved or called off gets an empty revision, which withdraws its items.
        codes = {promotion.code for promotion in boundaries.setdefault((kind, day), [])}
        repriced = any(effective_on <= day and at >= check.received_at for effective_on, at in arrivals)
        if (
            check.received_at < clock.now() - REPRICED_FOR
            and not repriced
            and codes == set(lines_of(check.batch)["code"])
        ):
            del boundaries[kind, day]
    if not boundaries:
        return []

    rulebook = RulebookVersion.objects.current()
    pricing = _Pricing(store, catalogue, today, rulebook.rules, {p.code for each in boundaries.values() for p in each})
    drafts = []
    for (kind, day), promotions in sorted(boundaries.items()):
        lowest = {
            promotion.code: promotion.terms for promotion in sorted(promotions, key=lambda each: -each.terms.price)
        }
        items = [pricing.item(kind, day, code, terms) for code, terms in sorted(lowest.items())]
        parsed = ParsedBatch("", f"{_TITLES[kind]}-{day}", day, frame=frame_of_items(items))
        drafts.append(BatchDraft(parsed, [store], rulebook, day, kind=kind))
    return drafts


class _Pricing:
    """Finds the regular price of each promoted item."""

    def __init__(self, store: Store, catalogue: Catalogue, today: date, rules: Rules, codes: set[str]) -> None:
        self.store, self.catalogue, self.rules, self.placements = store, catalogue, rules, placements(store)
        self.at_the_till = {
            (each.code, each.terms.price)
            for each in PromotionBook(store, today - REMEMBERED, codes).dated
            if each.terms.offer.is_plain and Surface.POS in rules.surfaces_named_by(each.terms.scope)
        }
        sent = Check.objects.in_force().filter(store=store, batch__file__isnull=False)
        revised = sent.filter(batch__reference=OuterRef("batch__reference"), revision__gt=OuterRef("revision"))
        items = Item.objects.filter(
            product__code__in=among(codes), batch__in=sent.exclude(Exists(revised)).values("batch")
        )
        self.changes = defaultdict(list)
        names = ("product__code", "batch__effective_on", "previous_price", "batch_price", "unit")
        for code, *change in items.order_by("-batch__effective_on", "-batch_id").values_list(*names):
            self.changes[code].append(change)
        self.history = PriceHistory(store, catalogue, codes)

    def item(self, kind: Batch.Kind, day: date, code: str, promotion: PromotionTerms) -> ParsedItem:
        latest = next((prices for effective_on, *prices in self.changes[code] if effective_on <= day), None)
        state = None if latest else self.regular_from_history(day, code, promotion)
        previous, regular, unit = latest or (
            None,
            state.price if state else None,
            state.price_terms.unit if state else "",
        )
        if kind == Batch.Kind.PROMOTION_END:
            converts = unit and promotion.unit and kind_of(unit) == kind_of(promotion.unit)
            previous = converted(promotion.price, promotion.unit, unit) if converts else promotion.price
        elif regular is None and not self.unnamed(code, promotion):
            regular, unit = promotion.price, promotion.unit  # While it runs, no surface is expected to show another.
        return ParsedItem(code, "", previous, regular, 0, unit=unit, marks=() if latest else (Flag.NO_BATCH,))

    def unnamed(self, code: str, promotion: PromotionTerms) -> list[Surface]:
        listed = self.catalogue.entries.get(code)
        sold_on = self.placements.get(code) or (listed and listed.surfaces) or self.store.surfaces
        named = self.rules.surfaces_named_by(promotion.scope)
        return [surface for surface in self.store.surfaces if surface in sold_on and surface not in named]

    def regular_from_history(self, day: date, code: str, promotion: PromotionTerms) -> SurfaceState | None:
        """The till's last price that was no promotion's. Failing that, that of a surface that it never touched."""
        began = clock.local_moment(promotion.starts_on or day, self.store.zone)
        for state in reversed(self.history.states(code)):
            regular = state.price is not None and (code, state.price) not in self.at_the_till
            if state.surface == Surface.POS and state.valid_from < began and regular:
                return state
        end_of_day = clock.local_moment(day + timedelta(days=1), self.store.zone)
        states = (self.history.state_before(code, s, end_of_day) for s in reversed(self.unnamed(code, promotion)))
        return next((state for state in states if state and state.price is not None), None)

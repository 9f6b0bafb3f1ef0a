"""A promotion's start or end changes prices like any batch, so it makes one."""

from collections import defaultdict
from datetime import date, timedelta

from django.db.models import Exists, OuterRef

from batches.domain.join import Catalogue
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Batch, Check, Item, Product, Promotion, Store
from batches.prices.batches import BatchDraft
from batches.prices.promotions import CATCH_UP, PromotionBook
from batches.prices.queries import PriceHistory
from batches.readers.tables.batches import ParsedBatch, ParsedItem
from rulebooks.models import RulebookVersion
from rulebooks.money import Money
from rulebooks.terms import Scope, Surface

_TITLES = {Batch.Kind.PROMOTION_START: "PROMO-START", Batch.Kind.PROMOTION_END: "PROMO-END"}


def draft_system_batches(store: Store, book: PromotionBook, catalogue: Catalogue, today: date) -> list[BatchDraft]:
    """One batch for each recent day on which promotions started, and one for each after they ended."""
    boundaries: dict[tuple[Batch.Kind, date], list[Promotion]] = defaultdict(list)
    for promotions in book.dated.values():
        for promotion in promotions:
            if promotion.starts_on and today - CATCH_UP < promotion.starts_on <= today:
                boundaries[Batch.Kind.PROMOTION_START, promotion.starts_on].append(promotion)
            if promotion.ends_on and today - CATCH_UP <= promotion.ends_on < today:
                boundaries[Batch.Kind.PROMOTION_END, promotion.ends_on + timedelta(days=1)].append(promotion)
    # A day whose promotions were all moved or called off gets an empty revision, which withdraws its items.
    for kind, day in _made_since(store, today - CATCH_UP):
        boundaries.setdefault((Batch.Kind(kind), day), [])
    if not boundaries:
        return []

    rulebook = RulebookVersion.objects.current()
    drafts = []
    for (kind, day), promotions in sorted(boundaries.items()):
        items = _Pricing(store, catalogue, book, rulebook, day, promotions).items(kind)
        reference = f"{_TITLES[kind]}-{day}"
        drafts.append(
            BatchDraft(
                ParsedBatch.of(items, reference=reference, effective_from=day), [store], rulebook, day, kind=kind
            )
        )
    return drafts


class _Pricing:
    """Finds the regular price of each promoted item."""

    def __init__(
        self,
        store: Store,
        catalogue: Catalogue,
        book: PromotionBook,
        rulebook: RulebookVersion,
        day: date,
        promotions: list[Promotion],
    ) -> None:
        self.store, self.catalogue, self.rules, self.day = store, catalogue, rulebook.rules, day
        self.book = book
        self.lowest = {p.product_id: p for p in sorted(promotions, key=lambda promotion: -promotion.price)}
        self.products = Product.objects.in_bulk(self.lowest)
        due = Check.objects.filter(store=store, batch__file__isnull=False, batch__effective_on__lte=day)
        revised = due.filter(batch__reference=OuterRef("batch__reference"), revision__gt=OuterRef("revision"))
        sent = Item.objects.filter(
            product__in=among(self.lowest), batch__in=due.exclude(Exists(revised)).values("batch")
        )
        self.latest_items = {item.product_id: item for item in sent.order_by("batch__effective_on", "batch_id")}
        self.history = PriceHistory(store, catalogue, [product.code for product in self.products.values()])

    def items(self, kind: Batch.Kind) -> list[ParsedItem]:
        items = []
        for product in sorted(self.products.values(), key=lambda product: product.code):
            promotion, latest = self.lowest[product.pk], self.latest_items.get(product.pk)
            regular = latest.batch_price if latest else self.regular_from_history(product, promotion)
            previous = latest.previous_price if latest else None
            if kind == Batch.Kind.PROMOTION_END:
                previous = promotion.price
            elif regular is None and not self.unnamed(product, promotion):
                regular = promotion.price  # While it runs, no surface is expected to show another.
            items.append(ParsedItem(product.code, product.description, previous, regular, 0))
        return items

    def unnamed(self, product: Product, promotion: Promotion) -> list[Surface]:
        named = self.rules.surfaces_named_by(Scope(promotion.scope))
        return [
            surface for surface in self.catalogue.compared(product.code, self.store.surfaces) if surface not in named
        ]

    def regular_from_history(self, product: Product, promotion: Promotion) -> Money | None:
        """The till's last price that was no promotion's. Failing that, that of a surface that it never touched."""
        zone = self.store.zone
        began = clock.local_moment(promotion.starts_on or self.day, zone)
        at_the_till = (
            p for p in self.book.dated[product.pk] if Surface.POS in self.rules.surfaces_named_by(Scope(p.scope))
        )
        not_regular = {None, *(p.price for p in at_the_till)}
        for state in reversed(self.history.states(product.code)):
            if state.surface == Surface.POS and state.valid_from < began and state.price not in not_regular:
                return state.price
        end_of_day = clock.local_moment(self.day + timedelta(days=1), zone)
        prices = (self.history.before(product.code, s, end_of_day) for s in reversed(self.unnamed(product, promotion)))
        return next((price for price in prices if price is not None), None)


def _made_since(store: Store, day: date) -> list[tuple[str, date]]:
    made = Check.objects.standing().filter(store=store, batch__file=None, batch__effective_on__gt=day)
    return list(made.values_list("batch__kind", "batch__effective_on"))

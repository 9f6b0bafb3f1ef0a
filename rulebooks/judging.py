"""Judge one item at one moment, and say which of a store's items need that."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from .advisories import ADVISORIES
from .agreement import by_agreement
from .definition import Rules
from .facts import Facts, Ruling
from .gates import of_different_units, through_gates
from .item_prices import ItemPrices
from .money import Currency
from .offers import Offers
from .promotions import Offer
from .sentences import coded, joined
from .terms import CLEARED, EXCEPTIONS, SURFACES, Basis, Flag, Propagation, Status, Surface
from .wording import worded

# The columns of a store's joined prices that advisories read.
NEEDED_COLUMNS = tuple(dict.fromkeys(name for advisory in ADVISORIES.values() for name in advisory.needs))


class Verdict(NamedTuple):
    status: Status
    worst_gap_minor: int | None
    surfaces_at_issue: tuple[Surface, ...]
    propagation: Propagation | None
    overcharge_minor: int | None
    advisory: bool
    promotion: Offer | None
    flags: tuple[str, ...]
    coded_reason: str
    # Of a listed item, every surface that may have to change.
    blamed: tuple[Surface, ...]
    # Surfaces that charge more than a promotion in force.
    above_promotion: tuple[Surface, ...]

    @property
    def listed(self) -> bool:
        """Whether the item is an exception, a record to open or an advisory."""
        return self.advisory or self.status not in CLEARED

    @property
    def reason(self) -> str:
        return worded(self.coded_reason)


def rows_to_judge() -> pl.Expr:
    """True for the rows of a store's joined prices that any rule must see. All others are on no list."""
    prices = [pl.col(f"{surface}_price") for surface in SURFACES]
    unreadable = pl.any_horizontal(f"{surface}_spoiled" for surface in SURFACES)
    differing = pl.min_horizontal(*prices, "batch_price") != pl.max_horizontal(*prices, "batch_price")
    lacking = pl.any_horizontal(
        pl.col(f"{s}_sold") & price.is_null() for s, price in zip(SURFACES, prices, strict=True)
    )
    unproven = (pl.col("basis") == Basis.BATCH.value) & (lacking | pl.col("batch_price").is_null() | pl.col("doubted"))
    advised = (advisory.rows for advisory in ADVISORIES.values())
    return pl.any_horizontal(unreadable, differing, unproven, _terms_differ(), "promoted", *advised).fill_null(False)


def _terms_differ() -> pl.Expr:
    def on_surfaces(name: str, where: str = "") -> list[pl.Expr]:
        terms = [pl.col(f"{surface}_terms").struct for surface in SURFACES]
        return [pl.when(each.field(where)).then(each.field(name)) if where else each.field(name) for each in terms]

    units = [unit.replace("", None) for unit in (*on_surfaces("unit"), pl.col("batch_unit"))]
    deals = (on_surfaces(f"deal_{name}", "can_state_deal") for name in ("quantity", "total", "paid_for"))
    offers = (*deals, on_surfaces("member_price", "can_state_member_price"))
    return pl.any_horizontal(
        *(pl.min_horizontal(values) != pl.max_horizontal(values) for values in (units, *offers)),
        *(
            (pl.max_horizontal(values) > 0) & (pl.sum_horizontal(v.is_not_null() for v in values) == 1)
            for values in offers
        ),
        *(text != "" for text in on_surfaces("unread_offer")),
    )


def item_prices(facts: Facts, rules: Rules, currency: Currency) -> ItemPrices:
    return ItemPrices(facts, currency, rules.rounding, rules.surfaces_named_by)


# Stores repeat few combinations of prices, so most items are answered from here.
@lru_cache(maxsize=1 << 16)
def judge(facts: Facts, rules: Rules, currency: Currency) -> Verdict:
    item = item_prices(facts, rules, currency)
    offers = Offers(item)
    ruling = _doubted(item, _with_offers(_ruling(item, rules), offers))
    held = {code: figures for code, each in ADVISORIES.items() if (figures := each.holds(item, ruling)) is not None}
    raised = [code for code in held if code not in rules.advisories_off] if ruling.status in CLEARED else []
    gap, excess = _worst_gap(item, offers), _till_less_tag(item, offers)
    above = {s for s in item.off_price if item.prices[s] > item.promoted.get(s, item.prices[s])} - {Surface.SHELF}
    above.update(surface for fault in offers.faults for surface in fault.above_promotion)
    return Verdict(
        status=ruling.status,
        worst_gap_minor=None if gap is None else currency.minor_units(gap),
        surfaces_at_issue=ruling.at_issue,
        propagation=_propagation(item, ruling),
        overcharge_minor=None if excess is None else currency.minor_units(excess),
        advisory=bool(raised),
        promotion=min((offer for offer in facts.in_force if offer.is_plain), default=None),
        flags=(*_flags(item, ruling, offers), *(code for code in held if ADVISORIES[code].flagged)),
        coded_reason=joined(ruling.reason, *(_sentence(code, **held[code]) for code in raised)),
        blamed=_blamed(item, ruling, held) if raised or ruling.status not in CLEARED else (),
        above_promotion=tuple(surface for surface in SURFACES if surface in above),
    )


def _sentence(advisory: str, /, **figures: Any) -> str:
    return coded(**{"code": advisory} | figures)


def _ruling(item: ItemPrices, rules: Rules) -> Ruling:
    facts = item.facts
    if item.units.differ:
        return of_different_units(item)
    if facts.announced:
        return through_gates(item, rules.tolerance_minor)
    agreed = by_agreement(item)
    if facts.basis is Basis.NONE or not facts.compared:
        return agreed
    gated = through_gates(item, rules.tolerance_minor)
    if facts.basis is Basis.BATCH and any(item.carries(surface, facts.previous) for surface in item.prices):
        # A promotion has ended and its price is still up, which agreement does not excuse.
        return agreed if facts.batch is None and agreed.status in EXCEPTIONS else gated
    # Surfaces that agree on some other price than an old or an inferred one are no exception.
    return agreed if facts.batch is None or (gated.status in EXCEPTIONS and agreed.status in CLEARED) else gated


def _with_offers(ruling: Ruling, offers: Offers) -> Ruling:
    if not offers.faults or ruling.status is Status.NOT_DETERMINABLE:
        return ruling
    at_issue = {*ruling.at_issue, *(surface for fault in offers.faults for surface in fault.at_issue)}
    status, reason = (Status.DIVERGED, "") if ruling.status in CLEARED else (ruling.status, ruling.reason)
    reason = joined(reason, *(fault.reason for fault in offers.faults))
    return Ruling(status, tuple(surface for surface in SURFACES if surface in at_issue), reason)


def _worst_gap(item: ItemPrices, offers: Offers) -> int | None:
    if not (prices := item.prices.values()) or item.missing or item.units.differ:
        return None
    of_offers = (max(fault.costs.values()) - min(fault.costs.values()) for fault in offers.faults)
    return max([item.gap(max(prices), min(prices)), *of_offers])


def _till_less_tag(item: ItemPrices, offers: Offers) -> int | None:
    """For one item, unless the till is dearer by more on an offer."""
    single = item.till_less_tag
    if single is None and not item.units.differ and {Surface.SHELF, Surface.POS} <= item.units.of_surface.keys():
        single = 0  # Both state the same deal, and one of them nothing else.
    return None if single is None else max([single, *(excess for excess in offers.till_less_tag if excess > 0)])


def _doubted(item: ItemPrices, ruling: Ruling) -> Ruling:
    """Doubt puts an item on a list, and takes none off."""
    facts, at_issue = item.facts, item.missing or item.suspect
    if Flag.MISREAD in facts.marks:
        return Ruling(Status.NOT_DETERMINABLE, at_issue, coded("rows_conflict" if facts.conflicting else "misread"))
    if ruling.status in CLEARED and item.suspect:
        return Ruling(Status.NOT_DETERMINABLE, at_issue, coded("suspect", surfaces=item.suspect))
    if ruling.status in CLEARED and Flag.READING_UNCONFIRMED in facts.marks:
        return Ruling(Status.NOT_DETERMINABLE, at_issue, coded("reading_unconfirmed"))
    return ruling


def _propagation(item: ItemPrices, ruling: Ruling) -> Propagation | None:
    if item.facts.batch is None or ruling.status in (Status.NOT_DETERMINABLE, Status.NOT_COMPARED):
        return None
    if not item.off_price:
        return Propagation.COMPLETE
    return Propagation.NONE if len(item.off_price) == len(item.prices) else Propagation.PARTIAL


def _flags(item: ItemPrices, ruling: Ruling, offers: Offers) -> list[Flag]:
    facts, off_price = item.facts, item.off_price
    wrong = item.prices if facts.batch is None and ruling.status in EXCEPTIONS else off_price
    holds = {
        Flag.TAG_UNCONFIRMED: Surface.SHELF in item.units.of_surface and not facts.tag_confirmed,
        Flag.PROMOTION_EXPIRED: any(item.carries(s, price) for s in wrong for price in item.offers(facts.ended, s)),
        Flag.UNEXPLAINED_PRICE: ruling.status is Status.NOT_PROPAGATED
        and any(not item.carries(s, facts.batch) and not item.carries(s, facts.previous) for s in off_price),
        Flag.CONFLICTING_ROWS: facts.conflicting,
        Flag.SUSPECT_CAPTURE: bool(item.suspect),
        Flag.NO_BATCH: facts.basis is Basis.NONE,
        Flag.UNITS_DIFFER: item.units.differ,
        Flag.OFFER_UNCHECKED: offers.unchecked,
        **{fault.flag: True for fault in offers.faults},
    }
    return [flag for flag in Flag if holds.get(flag) or flag in facts.marks]


def _blamed(item: ItemPrices, ruling: Ruling, advisories: Mapping[str, Mapping[str, Any]]) -> tuple[Surface, ...]:
    blamed = {*ruling.at_issue, *item.off_price}
    unpromoted = item.prices.keys() - item.authorised.keys()
    # An unreadable price on one surface must not hide that the other two differ.
    if item.facts.no_batch and item.missing and not item.agree(unpromoted):
        blamed |= unpromoted
    for code, figures in advisories.items():
        if blamed.isdisjoint(blames := ADVISORIES[code].blames or figures.get("surfaces", ())):
            blamed.update(blames)
    return tuple(surface for surface in SURFACES if surface in blamed)

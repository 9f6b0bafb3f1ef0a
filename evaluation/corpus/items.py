"""Build one item of a given kind."""

from datetime import date, timedelta

from rulebooks.money import Currency, Money
from rulebooks.promotions import Offer
from rulebooks.terms import SURFACES

from .built import BuiltItem, Shown
from .chance import Chance
from .kinds import BatchPrice, CaseKind, Shows
from .words import PRODUCTS, RANGES

_CENT = Currency().minor_unit


def build_item(kind: CaseKind, item_ref: str, effective_from: date, chance: Chance) -> BuiltItem:
    cents = _distinct_cents(chance)
    new = cents[Shows.NEW] * _CENT
    batch_prices = {BatchPrice.WHOLE_UNITS: new, BatchPrice.HALF_UNIT: new + _CENT // 2, BatchPrice.NOT_STATED: None}
    shown_cents = [cents[shows] for shows in kind.shows if shows in cents]
    cost, margin = _cost_and_margin(new, chance)
    return BuiltItem(
        item_ref=item_ref,
        description=f"{chance.pick(RANGES)} {chance.pick(PRODUCTS)}",
        previous_price=cents[Shows.OLD] * _CENT,
        batch_price=batch_prices[kind.batch_price],
        lines={
            surface: Shown(cents[shows] * _CENT if shows in cents else None, _stamp(shows, effective_from, chance))
            for surface, shows in zip(SURFACES, kind.shows, strict=True)
            if shows is not Shows.NO_LINE
        },
        promotion=Offer(cents[Shows.SALE] * _CENT, kind.promotion) if kind.promotion else None,
        cost=cost,
        margin=margin,
        status=kind.status,
        worst_gap_minor=max(shown_cents) - min(shown_cents) if len(shown_cents) == len(SURFACES) else None,
        surfaces_at_issue=kind.at_issue,
    )


def _distinct_cents(chance: Chance) -> dict[Shows, int]:
    """No two are equal, or an item could turn out to be of another kind."""
    new = 10 * chance.between(12, 139) + chance.pick((0, 0, 5, 9, 9))
    old = new + chance.pick((-50, -30, -20, -10, -10, 10, 20, 40))
    cents = {Shows.NEW: new, Shows.OLD: old, Shows.UNIT_UP: new + 1, Shows.SALE: min(new, old) * 8 // 100 * 10}
    digits_swapped = new // 100 * 100 + new % 10 * 10 + new // 10 % 10
    return {**cents, Shows.MISTYPED: new + 100 if digits_swapped in cents.values() else digits_swapped}


def _stamp(shows: Shows, effective_from: date, chance: Chance) -> date:
    """Dates mislead both ways: some old prices have a fresh date, and some right ones came late."""
    if shows is Shows.OLD and not chance.one_in(4):
        return effective_from - timedelta(days=chance.between(10, 90))
    return effective_from + timedelta(days=chance.between(1, 6) if chance.one_in(8) else 0)


def _cost_and_margin(price: Money, chance: Chance) -> tuple[str, str]:
    """A cost has four decimals and a margin is a percentage, so neither can be any price, or part of one."""
    per_mille = chance.between(180, 450)
    cost = price * (1000 - per_mille) // 1000 // 1000 * 1000 + 100 * chance.between(1, 9)
    return Currency().format(cost), f"{per_mille // 10}.{per_mille % 10}%"

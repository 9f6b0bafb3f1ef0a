"""Which promotions hold on a day."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from .money import Money
from .terms import Scope


class Offer(NamedTuple):
    """A promotion's price and scope, once its dates have been settled."""

    price: Money
    scope: Scope


class PromotionTerms(NamedTuple):
    price: Money
    scope: Scope
    starts_on: date | None = None
    ends_on: date | None = None


def in_force_and_ended(promotions: Iterable[PromotionTerms], day: date) -> tuple[tuple[Offer, ...], tuple[Offer, ...]]:
    """Split promotions as of a local day, lowest price first. Both their first and last days count."""
    in_force: set[Offer] = set()
    ended: set[Offer] = set()
    for price, scope, starts_on, ends_on in promotions:
        if scope is Scope.NONE or (starts_on and day < starts_on):
            continue
        (ended if ends_on and ends_on < day else in_force).add(Offer(price, scope))
    return tuple(sorted(in_force)), tuple(sorted(ended))

"""Which promotions hold on a day."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple, Self

from .money import Money
from .prices import Deal
from .terms import Audience, Scope


class Offer(NamedTuple):
    """A promotion, once its dates have been settled."""

    price: Money
    scope: Scope
    unit: str = ""
    # Above 1 it is a multi-buy: `price` is the total, unless `paid_for` says how many of the items are paid for.
    # It is 0 where the terms could not be read.
    quantity: int = 1
    paid_for: int = 0
    audience: Audience = Audience.ALL

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> Self:
        offer = cls(*fields)
        return offer._replace(scope=Scope(offer.scope), audience=Audience(offer.audience))

    @property
    def is_plain(self) -> bool:
        """Whether it is everyone's price for one item."""
        return self.quantity == 1 and self.audience is Audience.ALL

    @property
    def deal(self) -> Deal:
        return Deal(self.quantity, self.price, self.paid_for)


class PromotionTerms(NamedTuple):
    price: Money
    scope: Scope
    starts_on: date | None = None
    ends_on: date | None = None
    unit: str = ""
    quantity: int = 1
    paid_for: int = 0
    audience: Audience = Audience.ALL

    @property
    def offer(self) -> Offer:
        return Offer(self.price, self.scope, self.unit, self.quantity, self.paid_for, self.audience)


def in_force_and_ended(promotions: Iterable[PromotionTerms], day: date) -> tuple[tuple[Offer, ...], tuple[Offer, ...]]:
    """Split promotions as of a local day, lowest price first. Both their first and last days count."""
    in_force: set[Offer] = set()
    ended: set[Offer] = set()
    for terms in promotions:
        if terms.scope is not Scope.NONE and (terms.starts_on or day) <= day:
            (ended if (terms.ends_on or day) < day else in_force).add(terms.offer)
    return tuple(sorted(in_force)), tuple(sorted(ended))

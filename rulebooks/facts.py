"""What the rules are told about one item, and the rulebook's terms worked out from that."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .money import Currency, Money, Rounding
from .promotions import Offer
from .terms import SURFACES, Basis, Flag, Scope, Status, Surface


class Facts(NamedTuple):
    """A price of None is missing. Unless it is `announced`, `compared` holds only surfaces that list the item."""

    previous: Money | None
    batch: Money | None
    shelf: Money | None
    pos: Money | None
    digital: Money | None
    compared: tuple[Surface, ...] = SURFACES
    tag_confirmed: bool = False
    conflicting: bool = False
    in_force: tuple[Offer, ...] = ()
    ended: tuple[Offer, ...] = ()
    # Any of READING_MARKS. Or NO_BATCH, in a promotion's own batch, where the regular price is only inferred.
    marks: tuple[Flag, ...] = ()
    # Surfaces whose price is from a suspect capture. It can put an item on a list, and never take one off.
    suspect: tuple[Surface, ...] = ()
    basis: Basis = Basis.BATCH
    # The regular price on each surface whose own file has the item on sale.
    regular: tuple[tuple[Surface, Money], ...] = ()
    # By name, the columns that advisories need.
    given: tuple[tuple[str, object], ...] = ()

    @property
    def no_batch(self) -> bool:
        return self.basis is Basis.NONE or Flag.NO_BATCH in self.marks

    @property
    def announced(self) -> bool:
        """Whether a batch has just said what every surface must show."""
        return self.basis is Basis.BATCH and not self.no_batch


class Ruling(NamedTuple):
    status: Status
    at_issue: tuple[Surface, ...]
    # Coded: see rulebooks.sentences.
    reason: str


class ItemPrices:
    def __init__(
        self, facts: Facts, currency: Currency, rounding: Rounding, named_by: Callable[[Scope], tuple[Surface, ...]]
    ) -> None:
        self.facts, self.currency, self.rounding, self._named_by = facts, currency, rounding, named_by
        self.given = dict(facts.given)
        stated = {
            s: p for s, p in zip(SURFACES, (facts.shelf, facts.pos, facts.digital), strict=True) if s in facts.compared
        }
        self.missing = tuple(surface for surface, price in stated.items() if price is None)
        self.prices = {
            surface: currency.round(price, rounding) if facts.basis is Basis.NONE else price
            for surface, price in stated.items()
            if price is not None
        }
        self.suspect = tuple(surface for surface in stated if surface in facts.suspect)
        self.promoted = {s: min(offers) for s in stated if (offers := self.offers(facts.in_force, s))}
        self.has_web_sale = not facts.announced and self._web_sale_agrees()
        # Where a surface may differ from the others.
        self.authorised = ({Surface.DIGITAL: self.prices[Surface.DIGITAL]} if self.has_web_sale else {}) | self.promoted
        self.off_price = tuple(
            s for s in self.prices if self.expected(s) is not None and not self.carries(s, self.expected(s))
        )

    def offers(self, offers: Iterable[Offer], surface: Surface) -> list[Money]:
        return [offer.price for offer in offers if surface in self._named_by(offer.scope)]

    def expected(self, surface: Surface) -> Money | None:
        return self.authorised.get(surface, self.facts.batch)

    def carries(self, surface: Surface, price: Money | None) -> bool:
        return price is not None and self.prices[surface] in (price, self.currency.round(price, self.rounding))

    def agree(self, surfaces: Iterable[Surface]) -> bool:
        return len({self.prices[surface] for surface in surfaces}) <= 1

    def shown(self, surface: Surface) -> str:
        return self.currency.format(self.prices[surface])

    @property
    def till_less_tag(self) -> Money | None:
        known = Surface.SHELF in self.prices and Surface.POS in self.prices
        return self.prices[Surface.POS] - self.prices[Surface.SHELF] if known else None

    def _web_sale_agrees(self) -> bool:
        """Whether the web shop's own sale is a cut from a price that the store has too."""
        regular = dict(self.facts.regular)
        usual = regular.pop(Surface.DIGITAL, None)
        if usual is None or self.prices.get(Surface.DIGITAL, usual) >= usual:
            return False
        in_store = [surface for surface in self.prices if surface is not Surface.DIGITAL]
        if in_store and self.agree(self.prices):
            return False
        return usual == self.facts.batch or any(self.carries(s, usual) or regular.get(s) == usual for s in in_store)

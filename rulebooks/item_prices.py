"""The rulebook's terms, worked out for one item. Its `facts` and `prices` are all of one unit."""

from collections.abc import Callable, Iterable

from .common_unit import CommonUnit
from .facts import Facts
from .measures import EACH, per
from .money import Currency, Money, Rounding
from .promotions import Offer
from .terms import Basis, Scope, Surface


class ItemPrices:
    def __init__(
        self, facts: Facts, currency: Currency, rounding: Rounding, named_by: Callable[[Scope], tuple[Surface, ...]]
    ) -> None:
        self.as_stated, self.units = facts, CommonUnit(facts, currency, rounding)
        self.facts = facts = self.units.facts()
        self.currency, self.rounding, self.named_by = currency, rounding, named_by
        self.given = dict(facts.given)
        stated = self._single_prices()
        self.missing = tuple(surface for surface, price in stated.items() if price is None)
        self.prices = {
            surface: currency.round(price, rounding) if facts.basis is Basis.NONE else price
            for surface, price in stated.items()
            if price is not None
        }
        self.suspect = tuple(surface for surface in facts.stated if surface in facts.suspect)
        self.promoted = {s: min(offers) for s in stated if (offers := self.offers(facts.in_force, s))}
        self.has_web_sale = not facts.announced and self._web_sale_agrees()
        # Where a surface may differ from the others.
        self.authorised = ({Surface.DIGITAL: self.prices[Surface.DIGITAL]} if self.has_web_sale else {}) | self.promoted
        self.off_price = tuple(
            s for s in self.prices if self.expected(s) is not None and not self.carries(s, self.expected(s))
        )

    def offers(self, offers: Iterable[Offer], surface: Surface) -> list[Money]:
        return [offer.price for offer in offers if offer.is_plain and surface in self.named_by(offer.scope)]

    def expected(self, surface: Surface) -> Money | None:
        return self.authorised.get(surface, self.facts.batch)

    def carries(self, surface: Surface, price: Money | None) -> bool:
        return price is not None and self.prices[surface] in (price, self.currency.round(price, self.rounding))

    def agree(self, surfaces: Iterable[Surface]) -> bool:
        return len({self.prices[surface] for surface in surfaces}) <= 1

    def shown(self, surface: Surface) -> str:
        """In the surface's own unit."""
        unit = self.units.of_surface[surface]
        price = self.prices[surface] if unit == self.units.unit else self.as_stated.stated[surface]
        return f"{self.currency.format(price)}{self._per(unit)}"

    def in_words(self, price: Money | None) -> str:
        """A price of the common unit."""
        return f"{self.currency.format(price)}{self._per(self.units.unit)}"

    def expected_on(self, surface: Surface) -> str | None:
        """The figure that the surface should show, in its own unit."""
        price, unit = self.expected(surface), self.units.of_surface.get(surface, self.units.unit)
        return self.currency.format(
            price if price is None or unit == self.units.unit else self.units.rounded_in(unit, price)
        )

    def expected_in_words(self, surface: Surface) -> str:
        return f"{self.expected_on(surface)}{self._per(self.units.of_surface[surface])}"

    def gap(self, higher: Money, lower: Money) -> Money:
        """In the till's unit, else the batch's."""
        return self.units.rounded_in(self.units.of_gaps, higher) - self.units.rounded_in(self.units.of_gaps, lower)

    @property
    def till_less_tag(self) -> Money | None:
        if not {Surface.SHELF, Surface.POS} <= self.prices.keys():
            return None
        if self.units.differ and self.units.of_surface[Surface.SHELF] != self.units.of_surface[Surface.POS]:
            return None
        return self.gap(self.prices[Surface.POS], self.prices[Surface.SHELF])

    def _per(self, unit: str) -> str:
        return per(unit) if unit != EACH or self.units.differ else ""

    def _single_prices(self) -> dict[Surface, Money | None]:
        """A cell that holds only a deal says nothing of the single price, if another surface states that deal too."""
        stated, terms_on = self.facts.stated, self.facts.terms_on
        deals = {s: terms_on(s).deal for s, price in stated.items() if price is not None and terms_on(s).deal}
        totals = {s: (deal.quantity, deal.cost(stated[s] or 0)) for s, deal in deals.items() if deal}
        silent = [s for s in totals if terms_on(s).deal_only and list(totals.values()).count(totals[s]) > 1]
        if len(silent) < len(stated):
            return {surface: price for surface, price in stated.items() if surface not in silent}
        return {s: None if self.facts.announced and price != self.facts.batch else price for s, price in stated.items()}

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

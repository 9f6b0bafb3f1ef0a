"""Bring one item's prices to one unit, so that the rules compare like with like."""

from collections.abc import Iterable, Mapping

from .facts import Facts
from .measures import converted, kind_of, size_of
from .money import Currency, Money, Rounding
from .promotions import Offer
from .terms import Surface

# Whose unit a price takes if it states none.
_PREFERRED = (Surface.POS, Surface.SHELF, Surface.DIGITAL)


class CommonUnit:
    def __init__(self, facts: Facts, currency: Currency, rounding: Rounding) -> None:
        self._facts, self._currency, self._rounding = facts, currency, rounding
        stated = facts.stated
        self._prices = {s: price for s in _PREFERRED if (price := stated.get(s)) is not None}
        self._stated = {s: unit for s in self._prices if (unit := facts.terms_on(s).unit)}
        # An old batch says nothing of how an item is sold today.
        fits = facts.announced or {kind_of(facts.batch_unit)} >= set(map(kind_of, self._stated.values()))
        of_batch = facts.batch_unit if fits and facts.batch is not None else ""
        of_offers = [offer.unit for offer in facts.in_force if offer.is_plain]
        units = list(filter(None, (of_batch, *self._stated.values(), *of_offers)))

        self.differ = len(set(map(kind_of, units))) > 1
        self._converts = len(set(units)) > 1 and not self.differ
        self._usual = units[0] if units else ""
        self.of_surface = {s: self._stated.get(s) or of_batch or self._unit_of(p) for s, p in self._prices.items()}
        # With no batch, the largest unit: its price has lost the least by rounding.
        largest = max(units, key=size_of, default="")
        self.unit = largest if facts.batch is None else of_batch or self._unit_of(facts.batch, facts.previous)
        self.of_gaps = self.of_surface.get(Surface.POS, self.unit)

    def odd_ones(self) -> tuple[Surface, ...]:
        """Where units differ: the surfaces that are at odds with the batch, or else all that state one."""
        wanted = self._facts.batch_unit and kind_of(self._facts.batch_unit)
        return tuple(s for s in Surface if s in self._stated and kind_of(self._stated[s]) != wanted) or tuple(
            s for s in Surface if s in self._prices
        )

    def facts(self) -> Facts:
        facts = self._facts
        if not self._converts:
            return facts
        in_force, ended = (tuple(map(self._offer, offers)) for offers in (facts.in_force, facts.ended))
        known = [facts.batch, *(offer.price for offer in in_force if offer.is_plain), facts.previous]
        prices = self.in_common(self._prices, [*known, *(offer.price for offer in ended if offer.is_plain)])
        regular = self.in_common({s: p for s, p in facts.regular if s in prices}, [*known, *prices.values()])
        shelf, pos, digital = map(prices.get, Surface)
        return facts._replace(
            shelf=shelf, pos=pos, digital=digital, in_force=in_force, ended=ended, regular=tuple(regular.items())
        )

    def in_common(self, prices: Mapping[Surface, Money], known: Iterable[Money | None] = ()) -> dict[Surface, Money]:
        """A surface that carries a known price, or another's, once that is converted and rounded, gets that one."""
        common = dict(prices)
        carried = [price for price in known if price is not None]
        for surface in sorted(prices, key=lambda s: -size_of(self.of_surface[s])) if self._converts else ():
            if (unit := self.of_surface[surface]) != self.unit:
                alike = (price for price in carried if self.rounded_in(unit, price) == prices[surface])
                common[surface] = next(alike, converted(prices[surface], unit, self.unit))
            carried.append(common[surface])
        return common

    def rounded_in(self, unit: str, price: Money) -> Money:
        """A price of the common unit, as a surface with another would show it."""
        if not self._converts:
            return price
        return self._currency.round(converted(price, self.unit, unit), self._rounding)

    def offer_price(self, offer: Offer) -> Money:
        unit = offer.unit or self._unit_of(offer.price, otherwise=self.unit if self._facts.batch is not None else "")
        is_convertible = self._converts and kind_of(unit) == kind_of(self.unit)
        return converted(offer.price, unit, self.unit) if is_convertible else offer.price

    def _offer(self, offer: Offer) -> Offer:
        return offer._replace(price=self.offer_price(offer)) if offer.is_plain else offer

    def _unit_of(self, *prices: Money | None, otherwise: str = "") -> str:
        """A price that states none is compared as printed, so it has that of a surface which prints the same."""
        printing = (unit for price in prices for s, unit in self._stated.items() if self._prices[s] == price)
        return next(printing, otherwise or self._usual)

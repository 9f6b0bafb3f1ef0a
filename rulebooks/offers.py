"""Deals and members' prices, compared among the surfaces whose files can state them, and with promotions."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .item_prices import ItemPrices
from .money import Money
from .prices import Deal
from .promotions import Offer
from .sentences import coded, joined
from .terms import Audience, Flag, Surface


class _Terms(NamedTuple):
    """A members' price is a deal for one. Two are the same if their quantity and total are."""

    quantity: int
    total: Money


class OfferFault(NamedTuple):
    flag: Flag
    at_issue: tuple[Surface, ...]
    reason: str
    # What the offer's quantity costs on each surface that was compared, in the unit of gaps.
    costs: Mapping[Surface, Money]
    above_promotion: tuple[Surface, ...]


class Offers:
    def __init__(self, item: ItemPrices) -> None:
        self._item, self._priced = item, [s for s in Surface if s in item.units.of_surface]
        self._terms = {surface: item.facts.terms_on(surface) for surface in self._priced}
        self.faults: list[OfferFault] = []
        self.unchecked = any(terms.unread_offer for terms in self._terms.values())
        conditional = [offer for offer in item.facts.in_force if not offer.is_plain]
        if conditional or item.facts.terms:
            self._compare_deals([offer for offer in conditional if offer.quantity != 1])
            self._compare_member_prices([offer for offer in conditional if offer.quantity == 1])

    @property
    def till_less_tag(self) -> list[Money]:
        costs = (fault.costs for fault in self.faults if {Surface.POS, Surface.SHELF} <= fault.costs.keys())
        return [cost[Surface.POS] - cost[Surface.SHELF] for cost in costs]

    def _compare_deals(self, promotions: Sequence[Offer]) -> None:
        singles = self._item.prices
        single = self._in_gap_unit(singles.get(Surface.POS, max(singles.values(), default=0)))

        def terms_of(deal: Deal | None) -> _Terms | None:
            return _Terms(deal.quantity, deal.cost(single)) if deal else None

        stated = {s: terms_of(terms.deal) for s, terms in self._terms.items() if terms.can_state_deal}
        self._compare(Flag.DEAL_DIFFERS, stated, {offer: terms_of(offer.deal) for offer in promotions}, Audience.ALL)

    def _compare_member_prices(self, promotions: Sequence[Offer]) -> None:
        units, able = self._item.units, [s for s, terms in self._terms.items() if terms.can_state_member_price]
        promised = {offer: units.offer_price(offer) for offer in promotions}
        prices = units.in_common({s: self._terms[s].member_price for s in able}, promised.values())

        def terms_of(price: Money, single: Money | None) -> _Terms | None:
            # Some systems fill the column with the usual price, and a sale can undercut it.
            return _Terms(1, self._in_gap_unit(price)) if 0 < price < (single or price + 1) else None

        singles = self._item.prices
        dearest = max(singles.values(), default=None)
        # One with no price, such as a percentage off, stays to be named as unchecked.
        offers = {offer: terms_of(price, dearest) if price else _Terms(1, 0) for offer, price in promised.items()}
        stated = {surface: terms_of(prices[surface], singles.get(surface)) for surface in able}
        self._compare(Flag.MEMBER_PRICE_DIFFERS, stated, offers, Audience.MEMBERS)

    def _compare(
        self,
        flag: Flag,
        stated: Mapping[Surface, _Terms | None],
        promotions: Mapping[Offer, _Terms | None],
        audience: Audience,
    ) -> None:
        """A promotion for the `audience` must be carried. One for any other may be."""
        due: dict[Surface, list[_Terms]] = {}
        settled = set()
        for offer, terms in promotions.items():
            named = [surface for surface in self._item.named_by(offer.scope) if surface in self._priced]
            carrying = [surface for surface in named if terms and stated.get(surface) == terms]
            settled.update(carrying)
            binds = terms and terms.total and offer.quantity and offer.audience is audience
            if terms and binds and (able := [surface for surface in named if surface in stated]):
                due |= {surface: [*due.get(surface, ()), terms] for surface in able}
            elif terms and named and not carrying:
                self.unchecked = True
        missed = [surface for surface in due if surface not in settled]
        others = {s: terms for s, terms in stated.items() if s not in due and s not in settled}
        offered = list(others.values())
        # One surface states an offer, and nothing can be held against it.
        self.unchecked |= len(stated) == 1 < len(self._priced) and any(offered)
        odd = [s for s in others if offered.count(others[s]) == 1] if len(others) > 1 else []
        if not (at_issue := tuple(surface for surface in Surface if surface in missed + odd)):
            return
        promised = min((terms for surface in missed for terms in due[surface]), default=None)
        quantity = next(filter(None, (stated.get(Surface.SHELF), promised, *stated.values()))).quantity
        costs = {surface: self._cost(surface, terms, quantity) for surface, terms in stated.items()}
        above = tuple(
            s
            for s in missed
            if s is not Surface.SHELF and any(self._cost(s, stated[s], due_.quantity) > due_.total for due_ in due[s])
        )
        self.faults.append(OfferFault(flag, at_issue, joined(*self._sentences(flag, stated, promised)), costs, above))

    def _cost(self, surface: Surface, terms: _Terms | None, quantity: int) -> Money:
        single = self._in_gap_unit(self._item.prices.get(surface, self._item.facts.stated[surface] or 0))
        deals, rest = divmod(quantity, terms.quantity) if terms else (0, quantity)
        return deals * (terms.total if terms else 0) + rest * single

    def _in_gap_unit(self, price: Money) -> Money:
        return self._item.units.rounded_in(self._item.units.of_gaps, price)

    def _sentences(self, flag: Flag, stated: Mapping[Surface, _Terms | None], promised: _Terms | None) -> Iterator[str]:
        kind, money = "deal" if flag is Flag.DEAL_DIFFERS else "member_price", self._item.currency
        if promised:
            yield coded(f"{kind}_promised", quantity=promised.quantity, price=money.format(promised.total))
        for terms in dict.fromkeys(stated.values()):
            surfaces = [surface for surface in stated if stated[surface] == terms]
            if terms:
                yield coded(f"{kind}_on", surfaces=surfaces, quantity=terms.quantity, price=money.format(terms.total))
            else:
                yield coded(f"no_{kind}_on", surfaces=surfaces)

"""The rules for an item with no expected price, whose surfaces are held against each other."""

from .facts import Ruling
from .gates import authorisations, off_expected, undeterminable
from .item_prices import ItemPrices
from .sentences import coded, joined
from .terms import Basis, Status, Surface


def by_agreement(item: ItemPrices) -> Ruling:
    listed_on, prices = item.facts.compared, item.prices
    if not listed_on:
        return Ruling(Status.NOT_COMPARED, (), coded("sold_nowhere"))
    has_yardstick = item.promoted or item.facts.basis is Basis.SETTLED
    if len(listed_on) == 1 and (item.missing or not has_yardstick):
        return Ruling(Status.NOT_COMPARED, (), coded("alone", surfaces=listed_on))
    if item.missing:
        return undeterminable(item)

    missed = [surface for surface in item.promoted if surface in item.off_price]
    others = [surface for surface in prices if surface not in item.authorised]
    promotion_holds = item.promoted and not missed and item.agree(others)
    if promotion_holds or (item.has_web_sale and item.agree(prices.keys() - {Surface.DIGITAL})):
        return Ruling(Status.AUTHORISED_CHANNEL_PRICE, (), joined(*authorisations(item)))
    if len(missed) < len(item.authorised):
        # Some surface has good cause for its price, so being the odd one out does not put it at issue.
        differing = [] if item.agree(others) else others
        reason = joined(*off_expected(item, missed), _differences(item, differing) if differing else "")
        return Ruling(Status.DIVERGED, tuple(s for s in prices if s in missed + differing), reason)
    if item.agree(prices):
        return Ruling(Status.ALIGNED, (), coded("agreed", price=item.shown(next(iter(prices))), surfaces=list(prices)))
    return Ruling(Status.DIVERGED, tuple(_alone_in_price(item, list(prices))), _differences(item, list(prices)))


def _alone_in_price(item: ItemPrices, surfaces: list[Surface]) -> list[Surface]:
    """The odd one of three, or else all."""
    prices = [item.prices[surface] for surface in surfaces]
    return [surface for surface in surfaces if prices.count(item.prices[surface]) == 1]


def _differences(item: ItemPrices, surfaces: list[Surface]) -> str:
    odd, *more = _alone_in_price(item, surfaces)
    if len(more) == 2:
        return coded("three_prices", **{str(surface): item.shown(surface) for surface in surfaces})
    rest = [surface for surface in surfaces if surface is not odd]
    return coded("two_prices", price=item.shown(odd), surfaces=[odd], other_price=item.shown(rest[0]), others=rest)

"""The gates, for an item that a batch has given a price. The first that holds gives the status."""

from collections.abc import Iterable, Iterator

from .facts import Ruling
from .item_prices import ItemPrices
from .sentences import coded, joined
from .terms import Status, Surface


def through_gates(item: ItemPrices, tolerance_minor: int) -> Ruling:
    facts, money, prices = item.facts, item.currency, item.prices
    if facts.batch is None or item.missing or not prices:
        return undeterminable(item, batch_lacks_price=facts.batch is None)
    if item.authorised and not item.off_price:
        return Ruling(Status.AUTHORISED_CHANNEL_PRICE, (), joined(*authorisations(item), coded("as_expected")))

    batch = item.in_words(facts.batch)
    if stale := [s for s in prices if item.carries(s, facts.previous) and not item.carries(s, facts.batch)]:
        cause = coded("stale", surfaces=stale, previous=item.in_words(facts.previous), batch=batch)
        others = off_expected(item, (surface for surface in item.off_price if surface not in stale))
        return Ruling(Status.NOT_PROPAGATED, item.off_price, joined(cause, *others))

    within_tolerance = all(abs(price - facts.batch) <= tolerance_minor * money.minor_unit for price in prices.values())
    if facts.batch % money.minor_unit and not item.agree(prices) and within_tolerance:
        lowest, highest = (money.format(extreme(prices.values())) for extreme in (min, max))
        return Ruling(Status.ROUNDING_DIFFERENCE, (), coded("rounding", batch=batch, lowest=lowest, highest=highest))
    if not item.agree(prices) or not all(item.carries(surface, facts.batch) for surface in prices):
        return Ruling(Status.DIVERGED, item.off_price, joined(*off_expected(item, item.off_price)))
    return Ruling(Status.ALIGNED, (), coded("aligned", batch=batch))


def undeterminable(item: ItemPrices, *, batch_lacks_price: bool = False) -> Ruling:
    causes = joined(
        coded("no_batch_price") if batch_lacks_price else "",
        coded("no_price", surfaces=item.missing) if item.missing else "",
        coded("rows_conflict") if item.facts.conflicting else "",
    )
    return Ruling(Status.NOT_DETERMINABLE, item.missing or item.suspect, causes or coded("sold_nowhere"))


def of_different_units(item: ItemPrices) -> Ruling:
    facts, shown = item.facts, {surface: item.shown(surface) for surface in item.prices}
    if facts.units_in_doubt and not (item.missing or item.off_price) and item.agree(item.prices):
        return Ruling(Status.NOT_COMPARED, (), coded("units_in_doubt"))
    alike = ((price, [s for s in shown if shown[s] == price]) for price in dict.fromkeys(shown.values()))
    reason = joined(
        coded("units_differ"),
        coded("batch_unit", batch=item.in_words(facts.batch)) if facts.announced and facts.batch_unit else "",
        *(coded("agreed", price=price, surfaces=surfaces) for price, surfaces in alike),
    )
    return Ruling(
        Status.NOT_DETERMINABLE, tuple(s for s in Surface if s in (*item.units.odd_ones(), *item.missing)), reason
    )


def authorisations(item: ItemPrices) -> Iterator[str]:
    carried = [s for s in item.promoted if s not in item.off_price]
    for price in dict.fromkeys(map(item.shown, carried)):
        yield coded("promotion", price=price, surfaces=[s for s in carried if item.shown(s) == price])
    if item.has_web_sale and Surface.DIGITAL not in carried:
        yield coded("web_sale", price=item.shown(Surface.DIGITAL))


def off_expected(item: ItemPrices, surfaces: Iterable[Surface]) -> Iterator[str]:
    for surface in surfaces:
        code = "off_promotion" if surface in item.promoted else "off_batch"
        yield coded(code, surfaces=[surface], price=item.shown(surface), expected=item.expected_in_words(surface))

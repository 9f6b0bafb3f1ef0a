"""Hold what a customer paid against the tag that stood at the time. Whatever is in doubt is given to the till."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from batches.readers.tables.history import BY_WEIGHT, HistoryRow, Reduction
from rulebooks.measures import EACH, kind_of, size_of
from rulebooks.money import SCALE, Currency, Money
from rulebooks.prices import PriceTerms


class Tag(NamedTuple):
    """It stands until the next. It has no price where the item had no tag that could be read."""

    since: datetime
    price: Money | None
    terms: PriceTerms = PriceTerms()


class Charge(NamedTuple):
    sale: HistoryRow
    at: datetime | None
    # Both for the tag's unit.
    price: Money
    tag_price: Money
    excess_minor: int


def charges(
    sales: Iterable[HistoryRow], reductions: Iterable[Reduction], tags: Sequence[Tag], zone: tzinfo, currency: Currency
) -> list[Charge]:
    """Of one item's lines, those that can be judged. `tags` are oldest first."""
    given_back, found = Counter[object](), []
    for each in reductions:
        given_back[each.day, each.purchase] += currency.minor_units(each.amount)
    for sale in sales:
        at = sale.at and sale.at.replace(tzinfo=sale.at.tzinfo or zone)
        judged = [_held_against(sale, at, tag, currency) for tag in _standing(tags, sale.day, at, zone)]
        if judged and all(judged):
            charge, purchase = min(filter(None, judged), key=lambda c: c.excess_minor), (sale.day, sale.purchase)
            offset = min(charge.excess_minor, given_back[purchase])
            given_back[purchase] -= offset
            found.append(charge._replace(excess_minor=charge.excess_minor - offset))
    return found


def _standing(tags: Sequence[Tag], day: date, at: datetime | None, zone: tzinfo) -> list[Tag]:
    start = at or datetime.combine(day, time.min, zone)
    during = [] if at else [tag for tag in tags if start < tag.since < start + timedelta(days=1)]
    return [tag for tag in [each for each in tags if each.since <= start][-1:] + during if tag.price is not None]


def _held_against(sale: HistoryRow, at: datetime | None, tag: Tag, currency: Currency) -> Charge | None:
    terms, price = tag.terms, tag.price or 0
    if not (sale.paid and (scale := _tag_units_in_one(sale.unit, terms.unit))):
        return None
    sold = Fraction(sale.quantity or 0, SCALE)
    quantity = sold * scale
    cost = quantity * price
    if sold.denominator > 1:
        # A scale weighs more finely than a receipt prints.
        cost += price * scale / (200 if (sold * 100).denominator == 1 else 2000)
    elif deal := terms.deal:
        lots, singles = divmod(quantity, deal.quantity)
        if terms.deal_only and singles:
            return None  # The tag does not say what one costs.
        cost = min(cost, lots * deal.cost(price) + singles * price)
    deposits = terms.deposit * ceil(sold)
    is_over = sale.paid > ceil((cost + deposits) / currency.minor_unit) * currency.minor_unit
    # The leeway decides whether it is a fault. What is owed is counted from the tag itself.
    owed = sale.paid - deposits - currency.round(round(cost if sold.denominator == 1 else quantity * price))
    rang = currency.round(round((sale.paid - deposits) / quantity))
    tag_price = price if rang > price else currency.round(round(cost / quantity))
    return Charge(sale, at, rang, tag_price, currency.minor_units(owed) if is_over else 0)


def _tag_units_in_one(sold_in: str, priced_by: str) -> Fraction | None:
    """None where the line does not say how much of the tag's unit it is for."""
    if not priced_by or sold_in == priced_by:
        return Fraction(1)
    if sold_in == BY_WEIGHT:
        return Fraction(1) if priced_by in ("kg", "lb", "l", "m") else None
    if sold_in == EACH or kind_of(sold_in) != kind_of(priced_by):
        return None
    return size_of(sold_in) / size_of(priced_by)


class Sold(NamedTuple):
    """How much of an item one file has for one day, from its first line to its last."""

    first_at: time
    last_at: time
    quantity: int


def sold_in_a_day(files: Iterable[Sold]) -> int:
    """Files whose hours overlap are taken to hold the same sales."""
    quantities, until = list[int](), time.min
    for each in sorted(files):
        if quantities and each.first_at <= until:
            quantities[-1] = max(quantities[-1], each.quantity)
        else:
            quantities.append(each.quantity)
        until = max(until, each.last_at)
    return sum(quantities)

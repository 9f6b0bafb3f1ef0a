"""One item's prices in one store and unit, from a table's rows or from stored changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby, zip_longest
from operator import attrgetter
from statistics import median_high
from typing import NamedTuple

from batches.readers.tables.history import HistoryRow
from rulebooks.money import Money

WEEK_DAYS = 7


class Point(NamedTuple):
    day: date
    price: Money
    # None where nobody recorded promotions. False vouches that this was the regular price.
    on_promotion: bool | None = None


class Span(NamedTuple):
    """A price that held on every day from the first to the last."""

    first_day: date
    last_day: date
    price: Money
    on_promotion: bool | None = None


class SeriesKey(NamedTuple):
    store: str
    item_ref: str
    unit: str


def week_of(day: date) -> int:
    """Weeks start on Monday, as day 1 of the calendar did."""
    return (day.toordinal() - 1) // WEEK_DAYS


def series_of(rows: Iterable[HistoryRow]) -> dict[SeriesKey, list[Point]]:
    series = defaultdict(list)
    for row in rows:
        series[SeriesKey(row.store, row.item_ref, row.unit)].append(Point(row.day, row.price, row.on_promotion))
    return dict(series)


def one_a_day(points: Iterable[Point]) -> Iterator[Point]:
    """Oldest first. A day's price is the middle one of its lines, less promoted lines where it has others."""
    by_day = attrgetter("day")
    for day, group in groupby(sorted((point for point in points if point.price > 0), key=by_day), by_day):
        lines = list(group)
        if len(lines) == 1:
            yield lines[0]
            continue
        lines = [line for line in lines if not line.on_promotion] or lines
        flags = {line.on_promotion for line in lines}
        yield Point(day, median_high(line.price for line in lines), flags.pop() if len(flags) == 1 else None)


def points_of(spans: Iterable[Span]) -> list[Point]:
    """Each span's first day and its Mondays, which tell the rule all that every day would.

    A span ends where the next one starts, so of two changes on one day the later counts.
    """
    ordered = sorted(spans, key=attrgetter("first_day"))
    points = []
    for span, following in zip_longest(ordered, ordered[1:]):
        first, end = span.first_day.toordinal(), span.last_day.toordinal() + 1
        if following:
            end = min(end, following.first_day.toordinal())
        if first < end:
            mondays = range(first + WEEK_DAYS - span.first_day.weekday(), end, WEEK_DAYS)
            points += [Point(date.fromordinal(day), span.price, span.on_promotion) for day in (first, *mondays)]
    return points

"""The watcher of prices that are present and wrong. It judges the whole feed, since some row is odd most days."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from rulebooks.money import Money
from rulebooks.terms import SURFACES

from .baseline import Context, Past
from .blanks import NEARLY_ALL
from .markdowns import returns_among
from .measure import Measure, worst
from .moves import Moves, is_wild, moves_between
from .snapshot import Snapshot
from .terms import Signal
from .thresholds import WatcherThresholds


class _Count(NamedTuple):
    """Odd prices, the share of them that is allowed, and the code and figures that say how they are odd."""

    odd: int
    out_of: int
    limit: float
    code: str
    figures: dict[str, Any]

    def measure(self, thresholds: WatcherThresholds) -> Measure:
        share = self.odd / self.out_of
        figures = {"odd": self.odd, "out_of": self.out_of, "share": share, **self.figures}
        fired = share > self.limit and self.odd >= thresholds.min_items
        return Measure(Signal.PLAUSIBILITY, self.code, fired, share, None, self.limit, "share", figures)


def plausibility(
    snapshot: Snapshot, past: Past, moves: Moves, thresholds: WatcherThresholds, context: Context
) -> Measure:
    measures = []
    if moves.compared:
        measures += [count.measure(thresholds) for count in _against_past(snapshot, past, moves, thresholds, context)]
    # Where its own past knows most of the items, a broken peer gets no say.
    if 2 * moves.compared < moves.priced:
        measures += _against_peers(snapshot, thresholds, context)
        measures.append(_one_price(snapshot, moves, context).measure(thresholds))
    return worst(measures) if measures else Measure(Signal.PLAUSIBILITY, "no_prices")


def _against_past(
    snapshot: Snapshot, past: Past, moves: Moves, thresholds: WatcherThresholds, context: Context
) -> Iterator[_Count]:
    unexplained, old, new = context.unexplained(moves.changed), pl.col("old"), pl.col("new")
    # A partial capture may hold just the items that changed, so "widespread" is out of the whole feed.
    feed = moves.compared if snapshot.full else max(moves.compared, len(past.prices))
    widespread, factor, steep = thresholds.widespread_pct / 100, thresholds.wild_factor, 100 + thresholds.steep_rise_pct

    rises, falls = unexplained.filter(100 * new > steep * old), unexplained.filter(100 * old > steep * new).height
    # Promotions that take turns move prices both ways. So do prices on the wrong rows, hence no more than half.
    discounted = max(returns_among(rises, snapshot, past, thresholds), min(falls, len(rises) // 2))
    yield _Count(len(rises) - discounted, feed, widespread, "steep_rises", {"rise_pct": thresholds.steep_rise_pct})

    wild = unexplained.filter(is_wild(factor))
    if past.cold:
        # An early fall is more likely the cure of a first capture in cents than a break.
        wild = wild.filter((new > old) | (new == 0))
    yield _Count(len(wild), moves.compared, thresholds.wild_pct / 100, "wild_moves", {"factor": factor})

    if unexplained.height:
        price = _commonest(unexplained["new"])
        yield _Count(len(unexplained.filter(new == price)), feed, widespread, "moved_to_one_price", {"price": price})


def _against_peers(snapshot: Snapshot, thresholds: WatcherThresholds, context: Context) -> list[Measure]:
    """Only wild differences count: stores price differently, and a surface that missed a batch is a finding."""
    measures, factor, widespread = [], thresholds.wild_factor, thresholds.widespread_pct / 100
    for peer, prices in context.peers().items():
        moves = moves_between(prices, snapshot.prices)
        if moves.compared >= thresholds.min_items:
            wild = context.unexplained(moves.changed.filter(is_wild(factor))).height
            code, whose = ("wild_beside_surface", {"surface": peer}) if peer in SURFACES else ("wild_beside_store", {})
            count = _Count(wild, moves.compared, widespread, code, {"factor": factor, **whose})
            measures.append(count.measure(thresholds))
    # The middle peer speaks for all, so it takes a majority to fire.
    measures.sort(key=lambda measure: (measure.fired, measure.value))
    return [measures[(len(measures) - 1) // 2]] if measures else []


def _one_price(snapshot: Snapshot, moves: Moves, context: Context) -> _Count:
    priced = snapshot.prices.rename({"price": "new"}).filter(pl.col("new") > 0)
    price = _commonest(priced["new"])
    items = context.unexplained(priced.filter(pl.col("new") == price)).height
    return _Count(items, moves.priced, NEARLY_ALL, "one_price", {"price": price})


def _commonest(prices: pl.Series) -> Money:
    return int(prices.mode().sort()[0])

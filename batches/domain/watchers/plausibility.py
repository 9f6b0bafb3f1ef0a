"""The watcher of prices that are present and wrong. It judges the whole feed, since some row is odd most days."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress, islice, repeat
from operator import eq
from typing import NamedTuple

from rulebooks.money import Currency

from .baseline import Context, Past
from .blanks import NEARLY_ALL
from .markdowns import returns_among
from .measure import Measure, percent, worst
from .moves import Moves, moves_between
from .snapshot import Snapshot
from .terms import Signal
from .thresholds import WatcherThresholds

_PEER_SAMPLE = 10_000


class _Count(NamedTuple):
    """Odd prices, the share of them that is allowed, and the end of a sentence that says how they are odd."""

    odd: int
    out_of: int
    limit: float
    how: str

    def measure(self, thresholds: WatcherThresholds) -> Measure:
        share = self.odd / self.out_of
        sentence = f"{self.odd:,} of {self.out_of:,} prices ({percent(share)}) {self.how}."
        fired = share > self.limit and self.odd >= thresholds.min_items
        return Measure(Signal.PLAUSIBILITY, sentence, fired, share, None, self.limit, "share")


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
    return worst(measures) if measures else Measure(Signal.PLAUSIBILITY, "Not measured: there are no prices.")


def _against_past(
    snapshot: Snapshot, past: Past, moves: Moves, thresholds: WatcherThresholds, context: Context
) -> Iterator[_Count]:
    unexplained = [move for move in moves.changed if not context.explains(move.key, move.new)]
    # A partial capture may hold just the items that changed, so "widespread" is out of the whole feed.
    feed = moves.compared if snapshot.full else max(moves.compared, len(past.prices))
    widespread, factor, steep = thresholds.widespread_pct / 100, thresholds.wild_factor, 100 + thresholds.steep_rise_pct

    rises = [move for move in unexplained if 100 * move.new > steep * move.old]
    falls = sum(100 * move.old > steep * move.new for move in unexplained)
    # Promotions that take turns move prices both ways. So do prices on the wrong rows, hence no more than half.
    discounted = max(returns_among(rises, snapshot, past, thresholds), min(falls, len(rises) // 2))
    how = f"rose by over {thresholds.steep_rise_pct}% with no batch or ended promotion to account for it"
    yield _Count(len(rises) - discounted, feed, widespread, how)

    wild = [move for move in unexplained if move.is_wild(factor)]
    if past.cold:
        # An early fall is more likely the cure of a first capture in cents than a break.
        wild = [move for move in wild if move.new > move.old or not move.new]
    how = f"are over {factor} times higher or lower than in the last healthy capture"
    yield _Count(len(wild), moves.compared, thresholds.wild_pct / 100, how)

    for price, items in Counter(move.new for move in unexplained).most_common(1):
        yield _Count(items, feed, widespread, f"changed to the same price, {Currency().format(price)}")


def _against_peers(snapshot: Snapshot, thresholds: WatcherThresholds, context: Context) -> list[Measure]:
    """Only wild differences count: stores price differently, and a surface that missed a batch is a finding."""
    measures = []
    # Only a share is wanted, so an even sample of a very large file will do.
    sample = dict(islice(snapshot.prices.items(), 0, None, max(1, len(snapshot.prices) // _PEER_SAMPLE)))
    for label, prices in context.peers.items():
        moves = moves_between(prices, sample)
        if moves.compared >= thresholds.min_items:
            factor = thresholds.wild_factor
            wild = sum(move.is_wild(factor) and not context.explains(move.key, move.new) for move in moves.changed)
            how = f"are over {factor} times higher or lower than those of {label}"
            measures.append(_Count(wild, moves.compared, thresholds.widespread_pct / 100, how).measure(thresholds))
    # The middle peer speaks for all, so it takes a majority to fire.
    measures.sort(key=lambda measure: (measure.fired, measure.value))
    return [measures[(len(measures) - 1) // 2]] if measures else []


def _one_price(snapshot: Snapshot, moves: Moves, context: Context) -> _Count:
    [(commonest, _)] = Counter(filter(None, snapshot.prices.values())).most_common(1)
    priced_so = compress(snapshot.prices, map(eq, snapshot.prices.values(), repeat(commonest)))
    items = sum(not context.explains(key, commonest) for key in priced_so)
    return _Count(items, moves.priced, NEARLY_ALL, f"are the same price, {Currency().format(commonest)}")

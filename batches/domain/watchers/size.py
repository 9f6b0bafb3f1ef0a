"""The watchers of which items a capture holds."""

from statistics import median_high

from .baseline import Past
from .measure import Measure, percent
from .moves import Moves
from .snapshot import Snapshot
from .terms import Signal
from .thresholds import WatcherThresholds

_PARTIAL = "Not measured: a partial capture may hold any items."
_NO_BASELINE = "Not measured: there is no healthy full capture to compare with."


def row_drift(snapshot: Snapshot, past: Past, thresholds: WatcherThresholds) -> Measure:
    """Counts distinct codes, since a row given twice does no harm."""
    sizes = [figures.items for figures in past.full_figures]
    if not snapshot.full or not sizes:
        return Measure(Signal.ROW_DRIFT, _NO_BASELINE if snapshot.full else _PARTIAL)
    items, usual, largest = len(snapshot.prices), median_high(sizes), max(sizes)
    sentence = f"The capture has {items:,} items, against a usual {usual:,}."
    # Early growth is more likely the cure of a first capture that was cut short than a break.
    if items > largest and not past.cold:
        most = largest + max(largest * thresholds.row_growth_pct // 100, thresholds.min_items - 1)
        return Measure(Signal.ROW_DRIFT, sentence, items > most, items, usual, most)
    fewest = max(usual - max(usual * thresholds.row_drop_pct // 100, thresholds.min_items - 1), 0)
    return Measure(Signal.ROW_DRIFT, sentence, items < fewest, items, usual, fewest)


def key_overlap(snapshot: Snapshot, past: Past, moves: Moves, thresholds: WatcherThresholds) -> Measure:
    if not snapshot.full or not past.full_figures or not past.prices:
        return Measure(Signal.KEY_OVERLAP, _NO_BASELINE if snapshot.full else _PARTIAL)
    # Out of the smaller capture, so that a change of size alone is left to row_drift.
    possible = min(len(snapshot.prices), len(past.prices))
    share, limit = moves.known / possible, thresholds.key_overlap_pct / 100
    fired = share < limit and possible - moves.known >= thresholds.min_items
    sentence = f"{moves.known:,} of a possible {possible:,} codes ({percent(share)}) were in the last healthy capture."
    return Measure(Signal.KEY_OVERLAP, sentence, fired, share, None, limit, "share")

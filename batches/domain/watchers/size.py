"""The watchers of which items a capture holds."""

from statistics import median_high

from .baseline import Past
from .measure import Measure
from .moves import Moves
from .snapshot import Snapshot
from .terms import Signal
from .thresholds import WatcherThresholds


def row_drift(snapshot: Snapshot, past: Past, thresholds: WatcherThresholds) -> Measure:
    """Counts distinct codes, since a row given twice does no harm."""
    sizes = [figures.items for figures in past.full_figures]
    if not snapshot.full or not sizes:
        return Measure(Signal.ROW_DRIFT, "no_baseline" if snapshot.full else "partial")
    items, usual, largest = len(snapshot.prices), median_high(sizes), max(sizes)
    figures = {"items": items, "usual_items": usual}
    if snapshot.at_cut and items < sizes[-1]:
        figures = {"items": items, "usual_items": sizes[-1]}
        return Measure(Signal.ROW_DRIFT, "cut_in_its_rows", True, items, usual, sizes[-1], figures=figures)
    # Early growth is more likely the cure of a first capture that was cut short than a break.
    if items > largest and not past.cold:
        most = largest + max(largest * thresholds.row_growth_pct // 100, thresholds.min_items - 1)
        return Measure(Signal.ROW_DRIFT, "size", items > most, items, usual, most, figures=figures)
    fewest = max(usual - max(usual * thresholds.row_drop_pct // 100, thresholds.min_items - 1), 0)
    return Measure(Signal.ROW_DRIFT, "size", items < fewest, items, usual, fewest, figures=figures)


def key_overlap(snapshot: Snapshot, past: Past, moves: Moves, thresholds: WatcherThresholds) -> Measure:
    if not snapshot.full or not past.full_figures or past.prices.is_empty():
        return Measure(Signal.KEY_OVERLAP, "no_baseline" if snapshot.full else "partial")
    # Out of the smaller capture, so that a change of size alone is left to row_drift.
    possible = min(len(snapshot.prices), len(past.prices))
    share, limit = moves.known / possible, thresholds.key_overlap_pct / 100
    fired = share < limit and possible - moves.known >= thresholds.min_items
    figures = {"known": moves.known, "possible": possible, "share": share}
    return Measure(Signal.KEY_OVERLAP, "known_codes", fired, share, None, limit, "share", figures)

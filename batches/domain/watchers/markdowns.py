"""Remember what marked-down items used to cost, so that the end of a sale is not taken for a rise.

Only a sample is remembered, which keeps a capture's figures small however large the feed and long the sale.
"""

from collections.abc import Mapping, Sequence
from zlib import crc32

from rulebooks.money import Money

from .baseline import Past
from .moves import Move
from .snapshot import Snapshot
from .thresholds import WatcherThresholds

SAMPLED_ITEMS = 200


def marked_down_from(
    snapshot: Snapshot, past: Past, changed: Sequence[Move], thresholds: WatcherThresholds
) -> dict[str, Money]:
    former = dict(_remembered(past))
    for move in _sampled(changed, past):
        if not move.is_wild(thresholds.wild_factor):
            former[move.key] = max(move.old, former.get(move.key, 0))
    now = snapshot.prices
    return {key: was for key, was in former.items() if (key in now or not snapshot.full) and (now.get(key) or 0) < was}


def returns_among(rises: Sequence[Move], snapshot: Snapshot, past: Past, thresholds: WatcherThresholds) -> int:
    """About how many of these rises only undo a markdown, or follow from a sale price that has gone."""
    former, sample = _remembered(past), _sampled(rises, past)
    undone = sum(100 * move.new <= former.get(move.key, 0) * (100 + thresholds.steep_rise_pct) for move in sample)
    ended_sales = 0
    if snapshot.full and snapshot.on_sale is not None and past.full_figures:
        ended_sales = (past.full_figures[-1].on_sale or 0) - snapshot.on_sale
    return min(len(rises), max(len(rises) * undone // max(len(sample), 1), ended_sales))


def _remembered(past: Past) -> Mapping[str, Money]:
    return past.figures[-1].marked_down_from if past.figures else {}


def _sampled(moves: Sequence[Move], past: Past) -> list[Move]:
    """By a hash of the code, so that the same items are chosen every day."""
    below = 2**32 * SAMPLED_ITEMS // max(len(past.prices), 1)
    return [move for move in moves if crc32(move.key.encode()) < below]

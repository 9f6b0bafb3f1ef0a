"""Remember what marked-down items used to cost, so that the end of a sale is not taken for a rise.

Only a sample is remembered, which keeps a capture's figures small however large the feed and long the sale.
"""

from collections.abc import Mapping
from zlib import crc32

import polars as pl

from rulebooks.money import Money

from .baseline import Past
from .moves import is_wild
from .snapshot import Snapshot
from .thresholds import WatcherThresholds

SAMPLED_ITEMS = 200


def marked_down_from(
    snapshot: Snapshot, past: Past, changed: pl.DataFrame, thresholds: WatcherThresholds
) -> dict[str, Money]:
    former = dict(_remembered(past))
    for key, old, _ in _sampled(changed.filter(~is_wild(thresholds.wild_factor)), past):
        former[key] = max(old, former.get(key, 0))
    now = dict(snapshot.prices.filter(pl.col("key").is_in(list(former))).iter_rows()) if former else {}
    return {key: was for key, was in former.items() if (key in now or not snapshot.full) and (now.get(key) or 0) < was}


def returns_among(rises: pl.DataFrame, snapshot: Snapshot, past: Past, thresholds: WatcherThresholds) -> int:
    """About how many of these rises only undo a markdown, or follow from a sale price that has gone."""
    former, sample = _remembered(past), _sampled(rises, past)
    undone = sum(100 * new <= former.get(key, 0) * (100 + thresholds.steep_rise_pct) for key, _, new in sample)
    ended_sales = 0
    if snapshot.full and snapshot.on_sale is not None and past.full_figures:
        ended_sales = (past.full_figures[-1].on_sale or 0) - snapshot.on_sale
    return min(len(rises), max(len(rises) * undone // max(len(sample), 1), ended_sales))


def _remembered(past: Past) -> Mapping[str, Money]:
    return past.figures[-1].marked_down_from if past.figures else {}


def _sampled(moves: pl.DataFrame, past: Past) -> list[tuple[str, Money, Money]]:
    """By a hash of the code that never changes, so that the same items are chosen every day."""
    below = 2**32 * SAMPLED_ITEMS // max(len(past.prices), 1)
    return [move for move in moves.select("key", "old", "new").iter_rows() if crc32(move[0].encode()) < below]

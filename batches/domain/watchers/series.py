"""Judge a feed's captures in order, carrying the past from each to the next."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from .baseline import BASELINE_CAPTURES, Figures, Past
from .judge import Judgement, judge
from .snapshot import Snapshot, overlaid
from .terms import HEALTHY, Health
from .thresholds import DEFAULTS, WatcherThresholds


def watch(
    snapshots: Iterable[Snapshot], thresholds: WatcherThresholds = DEFAULTS, accepted: Collection[int] = ()
) -> Iterator[Judgement]:
    """`accepted` holds the positions, from 0, of captures that a person took as the new normal."""
    past = Past()
    for at, snapshot in enumerate(snapshots):
        judgement = judge(snapshot, past, thresholds)
        if at in accepted and snapshot.prices.height:
            past = Past([judgement.figures], snapshot.prices, snapshot.digest, Health.COLD_START)
        else:
            past = after(past, snapshot, judgement)
        yield judgement


def after(past: Past, snapshot: Snapshot, judgement: Judgement) -> Past:
    past = replace(past, digest=snapshot.digest, verdict=judgement.verdict, repeats=judgement.repeats)
    return admitted(past, snapshot, judgement.figures) if judgement.verdict in HEALTHY else past


def admitted(past: Past, snapshot: Snapshot, figures: Figures) -> Past:
    prices = snapshot.prices if snapshot.full else overlaid(past.prices, snapshot.prices)
    return replace(past, figures=(*past.figures, figures)[-BASELINE_CAPTURES:], prices=prices)

from batches.domain.watchers.baseline import Past
from batches.domain.watchers.judge import judge
from batches.domain.watchers.series import after
from batches.domain.watchers.snapshot import Snapshot, digest_of, prices_of

CENT = 10_000


def prices(day=0, items=200):
    """All different, and one of them changes each day."""
    return {f"A{n}": (100 + 7 * n + (day if n == 0 else 0)) * CENT for n in range(items)}


def times(values, factor, first=None):
    return values | {key: round(price * factor) for key, price in list(values.items())[:first]}


def snapshot(values, full=True, on_sale=None, **blanks):
    frame = prices_of(values.items())
    return Snapshot(frame, digest_of(frame), blanks, full, on_sale)


def past_of(*snapshots):
    past = Past()
    for each in snapshots:
        past = after(past, each, judge(each, past))
    return past


def week(items=200, **options):
    return [snapshot(prices(day, items), **options) for day in range(1, 8)]

"""How long exceptions took to be verified. Each is in one bucket, so that slow and missing fixes cannot hide."""

from bisect import bisect_left
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import Any

from django.db.models import Count

from batches.domain.lifecycle import UNSETTLED, State
from batches.lib import clock
from batches.models import Finding

DAYS = 14
_HOURS = (1, 4, 12, 24, 48)
BUCKETS = (
    *(f"{least}–{most} h" for least, most in pairwise((0, *_HOURS))),
    f"Over {_HOURS[-1]} h",
    "Not verified yet",
    "Ended with no fix",
)


def first_day() -> date:
    """Of the period, in UTC."""
    return clock.local_day(clock.now(), UTC) - timedelta(days=DAYS - 1)


def fix_times(store_ids: list[int], since: date, *, chain_wide: bool = False) -> list[int]:
    """How many are in each bucket, of the stores' own or else of the chain-wide ones that affect them."""
    counts = [0] * len(BUCKETS)
    for state, opened, closed, count in _alike(store_ids, clock.local_moment(since, UTC), chain_wide=chain_wide):
        counts[_bucket(state, opened, closed)] += count
    return counts


def _bucket(state: str, opened: datetime, closed: datetime | None) -> int:
    if state == State.VERIFIED and closed:
        return bisect_left(_HOURS, (closed - opened) / timedelta(hours=1))
    return len(BUCKETS) - (2 if state in UNSETTLED else 1)


def _alike(store_ids: list[int], since: datetime, *, chain_wide: bool) -> list[Any]:
    findings = Finding.objects.chain_wide_in(store_ids) if chain_wide else Finding.objects.filter(store__in=store_ids)
    recent = findings.filter(kind=Finding.Kind.EXCEPTION, opened_at__gte=since)
    return list(recent.values_list("state", "opened_at", "closed_at").annotate(Count("pk")))

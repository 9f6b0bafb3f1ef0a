"""How long exceptions took to be verified. Each is in one bucket, so that slow and missing fixes cannot hide."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from django.db.models import Count, QuerySet

from batches.domain.lifecycle import UNSETTLED, State
from batches.lib import clock
from batches.models import Finding

DAYS = 14
_HOURS = (1, 4, 12, 24, 48)
# Each bucket's column in a Tally, and its label.
BUCKETS = {
    **{f"fixed_in_{most}h": f"{least}–{most} h" for least, most in pairwise((0, *_HOURS))},
    "fixed_later": f"Over {_HOURS[-1]} h",
    "not_verified": "Not verified yet",
    "ended_unfixed": "Ended with no fix",
}


def period(now: datetime) -> tuple[datetime, datetime]:
    """Whole days in UTC, ending with today."""
    end = clock.local_moment(clock.local_day(now, UTC) + timedelta(days=1), UTC)
    return end - timedelta(days=DAYS), end


def count(findings: QuerySet[Finding], now: datetime) -> dict[str, int]:
    """By bucket, the exceptions among these that were opened in the period."""
    recent = findings.filter(kind=Finding.Kind.EXCEPTION, void=False, opened_at__gte=period(now)[0])
    counts: Counter[str] = Counter()
    for state, opened, closed, alike in recent.values_list("state", "opened_at", "closed_at").annotate(Count("pk")):
        counts[_bucket(state, opened, closed)] += alike
    return {bucket: counts[bucket] for bucket in BUCKETS}


def _bucket(state: str, opened: datetime, closed: datetime | None) -> str:
    if state == State.VERIFIED and closed:
        return next((f"fixed_in_{most}h" for most in _HOURS if closed - opened <= timedelta(hours=most)), "fixed_later")
    return "not_verified" if state in UNSETTLED else "ended_unfixed"

"""The last two weeks in figures, each with its denominator."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import QuerySet, Sum

from rulebooks.terms import EXCEPTIONS, SURFACES, Surface

from . import clock
from .intake.routing import zone_of
from .lifecycle import UNSETTLED, State
from .models import Check, Finding, Result, Store

DAYS = 14
_HOURS = (1, 4, 12, 24, 48)


class Day(NamedTuple):
    day: date
    items_checked: int
    exceptions: dict[Surface, int]


class Bucket(NamedTuple):
    label: str
    findings: int
    out_of: int


def exceptions_by_day(stores: QuerySet[Store]) -> list[Day]:
    """By effective day, the items that were ever an exception on each surface, of the items judged in all stores."""
    today = clock.local_day(clock.now(), zone_of(list(stores)))
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    checks = Check.objects.filter(store__in=stores, replaced_at=None, batch__effective_on__range=(days[0], today))
    checks = checks.filter(watched_until__isnull=False).order_by()
    checked = dict(checks.values_list("batch__effective_on").annotate(Sum("batch__item_count")))
    faults = Result.objects.filter(batch_check__in=checks, status__in=sorted(EXCEPTIONS))
    items = defaultdict(set)
    for day, *item, surfaces in faults.values_list(
        "batch_check__batch__effective_on", "batch_check", "item", "surfaces_at_issue"
    ):
        for surface in surfaces:
            items[day, surface].add(tuple(item))
    return [Day(day, checked.get(day, 0), {s: len(items[day, s]) for s in SURFACES}) for day in days]


def time_to_fix(stores: QuerySet[Store]) -> list[Bucket]:
    """Every exception opened in the period is in one bucket, so that slow and missing fixes cannot hide."""
    opened = Finding.objects.of_stores(list(stores)).filter(
        kind=Finding.Kind.EXCEPTION, opened_at__gte=clock.now() - timedelta(days=DAYS)
    )
    within = {most: f"{least}–{most} h" for least, most in pairwise((0, *_HOURS))}
    slow, unsettled, other = f"Over {_HOURS[-1]} h", "Not verified yet", "Ended with no fix"
    counts: Counter[str] = Counter()
    for state, opened_at, closed_at in opened.values_list("state", "opened_at", "closed_at"):
        if state == State.VERIFIED and closed_at:
            counts[next((within[h] for h in _HOURS if closed_at - opened_at <= timedelta(hours=h)), slow)] += 1
        else:
            counts[unsettled if state in UNSETTLED else other] += 1
    return [Bucket(label, counts[label], counts.total()) for label in (*within.values(), slow, unsettled, other)]

"""The last two weeks in figures, each with its denominator."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import chain, pairwise
from typing import NamedTuple

from django.db.models import QuerySet, Sum

from rulebooks.terms import SURFACES, Surface

from . import clock
from .intake.routing import zone_of
from .lifecycle import UNSETTLED, State
from .models import Check, Finding, Store
from .tallies import FIXES_FOR, Totals, recent_fixes, totals_of

DAYS = FIXES_FOR.days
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
    sums = checks.values_list("batch__effective_on").annotate(
        Sum("batch__item_count"), *(Sum(f"{s}_faults") for s in SURFACES)
    )
    known = {day: Day(day, items, dict(zip(SURFACES, faults, strict=True))) for day, items, *faults in sums}
    return [known.get(day) or Day(day, 0, dict.fromkeys(SURFACES, 0)) for day in days]


def time_to_fix(stores: QuerySet[Store], totals: Iterable[Totals] | None = None) -> list[Bucket]:
    """Every exception opened in the period is in one bucket, so that slow and missing fixes cannot hide."""
    own = (fix for each in totals or totals_of(stores).values() for fix in each.fixes)
    shared = (fix for _, fix in recent_fixes(Finding.objects.filter(store=None).of_stores(stores)))
    within = {most: f"{least}–{most} h" for least, most in pairwise((0, *_HOURS))}
    slow, unsettled, other = f"Over {_HOURS[-1]} h", "Not verified yet", "Ended with no fix"
    since = (clock.now() - FIXES_FOR).timestamp()
    counts: Counter[str] = Counter()
    for opened, state, seconds, count in chain(own, shared):
        if opened < since:
            continue
        if state == State.VERIFIED and seconds is not None:
            counts[next((within[hours] for hours in _HOURS if seconds <= 3600 * hours), slow)] += count
        else:
            counts[unsettled if state in UNSETTLED else other] += count
    return [Bucket(label, counts[label], counts.total()) for label in (*within.values(), slow, unsettled, other)]

"""The last two weeks in figures, each with its denominator."""

from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import QuerySet, Sum

from rulebooks.terms import SURFACES, Surface

from . import clock
from .fix_times import BUCKETS, DAYS, first_day, fix_times
from .intake.routing import zone_of
from .models import Check, Finding, Store
from .tallies import fix_times_of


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


def time_to_fix(stores: QuerySet[Store]) -> list[Bucket]:
    since = first_day()
    parts = [fix_times(Finding.objects.chain_wide_in(stores), since), *fix_times_of(stores, since)]
    counts = list(map(sum, zip(*parts, strict=True)))
    return [Bucket(label, count, sum(counts)) for label, count in zip(BUCKETS, counts, strict=True)]

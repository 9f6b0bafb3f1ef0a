"""The last two weeks in figures, each with its denominator."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Sum

from batches.captures.routing import zone_of
from batches.findings.fix_times import BUCKETS, DAYS
from batches.findings.tallies import fix_times_of
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Check, Store
from rulebooks.terms import SURFACES, Surface


class Day(NamedTuple):
    day: date
    items_checked: int
    exceptions: dict[Surface, int]


class Bucket(NamedTuple):
    label: str
    findings: int
    out_of: int


def exceptions_by_day(stores: Sequence[Store]) -> list[Day]:
    """By effective day, the items that were ever an exception on each surface, of the items judged in all stores."""
    today = clock.local_day(clock.now(), zone_of(stores))
    days = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    checks = Check.objects.filter(
        store__in=among(store.pk for store in stores),
        replaced_at=None,
        watched_until__isnull=False,
        batch__effective_on__range=(days[0], today),
    )
    added = (Sum(name) for name in ("batch__item_count", *(f"{surface}_faults" for surface in SURFACES)))
    sums = checks.order_by().values_list("batch__effective_on").annotate(*added)
    known = {day: Day(day, items, dict(zip(SURFACES, faults, strict=True))) for day, items, *faults in sums}
    return [known.get(day) or Day(day, 0, dict.fromkeys(SURFACES, 0)) for day in days]


def time_to_fix(stores: Sequence[Store]) -> list[Bucket]:
    counts = fix_times_of([store.pk for store in stores])
    return [Bucket(label, counts[bucket], counts.total()) for bucket, label in BUCKETS.items()]

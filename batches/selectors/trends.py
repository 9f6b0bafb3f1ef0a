"""The last two weeks in figures, each with its denominator."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Sum

from batches.captures.routing import zone_of
from batches.findings.fix_times import BUCKETS, DAYS, first_day, fix_times
from batches.findings.tallies import Totals
from batches.lib import clock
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
    sums = _sums_by_day([store.id for store in stores], days[0], today)
    known = {day: Day(day, items, dict(zip(SURFACES, faults, strict=True))) for day, items, *faults in sums}
    return [known.get(day) or Day(day, 0, dict.fromkeys(SURFACES, 0)) for day in days]


def time_to_fix(totals: Mapping[int, Totals]) -> list[Bucket]:
    since = first_day()
    parts = [each.fix_times for each in totals.values() if each.fix_times]
    if uncounted := [store for store, each in totals.items() if not each.fix_times]:
        parts.append(fix_times(uncounted, since))
    counts = list(map(sum, zip(fix_times(list(totals), since, chain_wide=True), *parts, strict=True)))
    return [Bucket(label, count, sum(counts)) for label, count in zip(BUCKETS, counts, strict=True)]


def _sums_by_day(store_ids: list[int], first: date, last: date) -> list[Any]:
    checks = Check.objects.filter(store__in=store_ids, replaced_at=None, watched_until__isnull=False).order_by()
    checks = checks.filter(batch__effective_on__gte=first, batch__effective_on__lte=last)
    sums = (Sum(name) for name in ("batch__item_count", *(f"{surface}_faults" for surface in SURFACES)))
    return list(checks.values_list("batch__effective_on").annotate(*sums))

"""A scorecard's totals of findings, kept for each store and day. They go stale and are renewed with its Tally."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, F, Min, Q, Sum

from batches.domain.lifecycle import State
from batches.lib.bulk import among
from batches.models import DayTally, Finding
from batches.models.findings import FindingQuerySet

_VERIFIED = Q(state=State.VERIFIED)
_COUNTS = {
    "wrong_prices": Count("*"),
    "overcharges": Count("pk", filter=Q(direction=Finding.Direction.OVER)),
    "undercharges": Count("pk", filter=Q(direction=Finding.Direction.UNDER)),
    "repeats": Count("pk", filter=Q(is_repeat=True)),
    "verified": Count("pk", filter=_VERIFIED),
}
_FIXING = Sum(F("closed_at") - F("opened_at"), filter=_VERIFIED, default=timedelta())
_FIGURES = (*_COUNTS, "seconds_fixing")


class DayTotals:
    """Over some stores and a span of days. A store with a stale day in it is counted afresh."""

    def __init__(self, store_ids: Collection[int], days: tuple[date, date]) -> None:
        tallies = DayTally.objects.filter(store__in=among(store_ids), day__range=days)
        stale = sorted(set(tallies.filter(stale=True).values_list("store", flat=True)))
        self._kept = tallies.exclude(store__in=stale).filter(wrong_prices__gt=0)
        self._afresh = list(_counted(Finding.objects.filter(store__in=stale, opened_on__range=days)))

    def by_store(self) -> Iterator[tuple[int, date, dict[str, int]]]:
        """With the first of the days that the figures are of. A store may come more than once."""
        summed = self._kept.values_list("store").annotate(Min("day"), *(Sum(name) for name in _FIGURES))
        for store, first, *sums in summed:
            yield store, first, dict(zip(_FIGURES, map(int, sums), strict=True))
        yield from self._afresh

    def wrong_prices_by_day(self) -> Counter[date]:
        wrong = Counter(dict(self._kept.values_list("day").annotate(Sum("wrong_prices"))))
        for _, day, figures in self._afresh:
            wrong[day] += figures["wrong_prices"]
        return wrong


def mark_changed(findings: Collection[Finding]) -> None:
    days = sorted({(each.store_id, each.opened_on) for each in findings if each.store_id and each.opened_on})
    marks = [DayTally(store_id=store, day=day) for store, day in days]
    DayTally.objects.bulk_create(
        marks, 100, update_conflicts=True, unique_fields=["store", "day"], update_fields=["stale"]
    )


def refresh(store_id: int) -> None:
    """The caller holds the store's Tally."""
    stale = DayTally.objects.filter(store=store_id, stale=True)
    if days := list(stale.values_list("day", flat=True)):
        counted = list(_counted(Finding.objects.filter(store=store_id, opened_on__in=days)))
        stale.delete()
        DayTally.objects.bulk_create(
            DayTally(store_id=store_id, day=day, stale=False, **figures) for _, day, figures in counted
        )


def _counted(findings: FindingQuerySet) -> Iterator[tuple[int, date, dict[str, int]]]:
    rows: Any = findings.scored().order_by().values("store", "opened_on").annotate(**_COUNTS, fixing=_FIXING)
    for row in rows:
        figures = {name: row[name] for name in _COUNTS} | {"seconds_fixing": round(row["fixing"].total_seconds())}
        yield row["store"], row["opened_on"], figures

"""Each store's totals of findings, kept so that a page over 500 stores need not count a million rows.

Whatever changes a finding marks its store's tally as stale, in the same transaction. A stale or expired tally is never
used: its store is counted afresh. So a page is always right, and is quick while the worker keeps up.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, Q

from batches.domain.lifecycle import CLAIMED, UNSETTLED, State
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import AffectedStore, Finding, Tally

from . import day_totals, fix_times


def _conditions(now: datetime) -> dict[str, Q]:
    """Which live findings each column of a Tally counts. A new total is a line here and a column there."""
    is_open, unsettled, claimed = Q(state=State.OPEN), Q(state__in=sorted(UNSETTLED)), Q(state__in=sorted(CLAIMED))
    return {
        "exceptions": is_open & Q(kind=Finding.Kind.EXCEPTION),
        "records": is_open & Q(kind=Finding.Kind.RECORD),
        "advisories": is_open & Q(kind=Finding.Kind.ADVISORY),
        "advised_overcharges": is_open & Q(kind=Finding.Kind.ADVISORY, overcharging=True),
        "unmet_promotions": is_open & Q(kind=Finding.Kind.ADVISORY, above_promotion=True),
        "overcharges": unsettled & Q(overcharging=True),
        "claimed": claimed,
        "doubted": claimed & Q(looks_right=False, coded_awaiting__gt=""),
        "accepted": Q(state=State.ACCEPTED),
        "overdue": unsettled & Q(due_at__lt=now),
    }


def _current(now: datetime) -> Q:
    return Q(stale=False, counted_at__lte=now, expires_at__gt=now)


def totals_of(store_ids: Collection[int]) -> dict[int, dict[str, int]]:
    """By store and name: its own findings, and the chain-wide ones that affect it. An item with both counts once."""
    now = clock.now()
    tallies = Tally.objects.filter(_current(now), store__in=among(store_ids))
    kept = {row.pop("store"): row for row in tallies.values("store", *_conditions(now))}
    return kept | _counted([store for store in store_ids if store not in kept], now)


def fix_times_of(store_ids: list[int]) -> Counter[str]:
    """By bucket, over all of these stores. A chain-wide finding counts once."""
    now = clock.now()
    tallies = Tally.objects.filter(_current(now), store__in=among(store_ids))
    kept = {row.pop("store"): row for row in tallies.values("store", *fix_times.BUCKETS)}
    others = Finding.objects.filter(store__in=[store for store in store_ids if store not in kept])
    parts = [
        *kept.values(),
        fix_times.count(others, now),
        fix_times.count(Finding.objects.chain_wide_in(store_ids), now),
    ]
    return Counter({bucket: sum(part[bucket] for part in parts) for bucket in fix_times.BUCKETS})


def mark_changed(findings: Collection[Finding], stores: Iterable[int] = ()) -> None:
    """Call it once in a transaction, after its last change to a finding, so that locks are taken in one order."""
    touched = {*stores, *(finding.store_id for finding in findings if finding.store_id)}
    if shared := [finding.pk for finding in findings if not finding.store_id]:
        affected = AffectedStore.objects.filter(finding__in=among(shared))
        touched.update(affected.values_list("store", flat=True).distinct())
    marks = [Tally(store_id=store, stale=True) for store in sorted(touched)]
    Tally.objects.bulk_create(marks, 200, update_conflicts=True, unique_fields=["store"], update_fields=["stale"])
    day_totals.mark_changed(findings)


def refresh(limit: int | None = None) -> None:
    for store in Tally.objects.exclude(_current(clock.now())).values_list("store", flat=True)[:limit]:
        refresh_store(store)


@transaction.atomic
def refresh_store(store_id: int) -> None:
    now, tally = clock.now(), Tally.objects.filter(store=store_id)
    # Counted under the lock, so that a change is either in this count or marks it stale afterwards.
    if not tally.exclude(_current(now)).select_for_update(skip_locked=True).exists():
        return
    day_totals.refresh(store_id)
    midnight = fix_times.period(now)[1]
    due_today = Finding.objects.of_store_ids([store_id]).unsettled().filter(due_at__range=(now, midnight))
    tally.update(
        stale=False,
        counted_at=now,
        expires_at=due_today.aggregate(first=Min("due_at"))["first"] or midnight,
        **_counted([store_id], now)[store_id],
        **fix_times.count(Finding.objects.filter(store=store_id), now),
    )


def _counted(store_ids: list[int], now: datetime) -> dict[int, dict[str, int]]:
    counts = {name: Count("pk", filter=condition) for name, condition in _conditions(now).items()}
    totals = {store: dict.fromkeys(counts, 0) for store in store_ids}
    live = Finding.objects.live()
    own = live.filter(store__in=store_ids).values_list("store")
    twin = live.filter(
        store=OuterRef("affected__store"), **{name: OuterRef(name) for name in ("product", "kind", "state")}
    )
    shared = live.filter(~Exists(twin), affected__store__in=store_ids, affected__ended_at=None).values_list(
        "affected__store"
    )
    for store, *figures in (*own.annotate(**counts), *shared.annotate(**counts)):
        for name, figure in zip(counts, figures, strict=True):
            totals[store][name] += figure
    return totals

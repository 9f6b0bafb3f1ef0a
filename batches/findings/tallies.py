"""Each store's totals of findings, kept so that a page over 500 stores need not count a million rows.

Whatever changes a finding marks its store's tally as stale, in the same transaction. A stale tally is never used:
its store is counted afresh. So a page is always right, and is quick while the worker keeps up.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

import msgpack
from django.db import transaction
from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet

from batches.domain.lifecycle import CLAIMED, UNSETTLED, State
from batches.lib.bulk import among
from batches.models import AffectedStore, Finding, Incident, Tally

from .fix_times import first_day, fix_times


@dataclass
class Totals:
    # By name: see _names. Its own findings, and the chain-wide ones that affect it.
    own: dict[str, int] = field(default_factory=dict)
    shared: dict[str, int] = field(default_factory=dict)
    # For unsettled findings: when they are due, as a timestamp, and how many.
    due: Sequence[tuple[float, int]] = ()
    # Its own unsettled findings: their batch, and how many.
    by_batch: Sequence[tuple[int, int]] = ()
    # The checks that its live findings come from.
    checks: Sequence[int] = ()
    # Of its own findings, where these have been counted for today's period.
    fix_times: Sequence[int] | None = None

    def counts(self, now: datetime) -> dict[str, int]:
        moment = now.timestamp()
        both = {name: count + self.own.get(name, 0) for name, count in self.shared.items()}
        return self.own | both | {"overdue": sum(count for at, count in self.due if at < moment)}


class _Group(NamedTuple):
    store: int
    check: int
    batch: int
    state: str
    kind: str
    overcharging: bool
    due_at: datetime
    doubted: bool
    findings: int


def totals_of(store_ids: Collection[int]) -> dict[int, Totals]:
    fresh = {}
    for store, packed, current in _kept(store_ids, first_day()):
        totals = fresh[store] = Totals(**msgpack.unpackb(packed, use_list=False))
        totals.fix_times = totals.fix_times if current else None
    return fresh | _counted([store for store in store_ids if store not in fresh])


def _kept(store_ids: Collection[int], since: date) -> list[Any]:
    current = ExpressionWrapper(Q(fixes_since=since), BooleanField())
    return list(Tally.objects.filter(store__in=store_ids, stale=False).values_list("store", "totals", current))


def mark_changed(
    findings: Collection[Finding], stores: Iterable[int] = (), incidents: Iterable[int | None] = ()
) -> None:
    """Call it once in a transaction, after its last change to a finding, so that locks are taken in one order."""
    if ids := {pk for pk in (*incidents, *(finding.incident_id for finding in findings)) if pk}:
        causes = Incident.objects.filter(pk__in=among(ids))
        list(causes.select_for_update(no_key=True).order_by("pk").values_list("pk"))
        causes.update(stale=True)
    if wanted := sorted({*stores, *_stores_of(findings)}):
        marks = [Tally(store_id=store, stale=True) for store in wanted]
        Tally.objects.bulk_create(marks, 200, update_conflicts=True, unique_fields=["store"], update_fields=["stale"])


def _stores_of(findings: Collection[Finding]) -> set[int]:
    stores = {finding.store_id for finding in findings if finding.store_id}
    if shared := [finding.pk for finding in findings if not finding.store_id]:
        stores.update(
            AffectedStore.objects.filter(finding__in=among(shared)).values_list("store", flat=True).distinct()
        )
    return stores


def refresh(limit: int | None = None) -> None:
    for store in _outdated(first_day()).values_list("store", flat=True)[:limit]:
        refresh_store(store)


@transaction.atomic
def refresh_store(store_id: int) -> None:
    since = first_day()
    # Counted under the lock, so that a change is either in this count or marks it stale afterwards.
    if _lock_if_outdated(store_id, since):
        totals = _counted([store_id])[store_id]
        totals.fix_times = fix_times([store_id], since)
        Tally.objects.filter(store=store_id).update(totals=msgpack.packb(vars(totals)), stale=False, fixes_since=since)


def _outdated(since: date) -> QuerySet[Tally]:
    return Tally.objects.filter(Q(stale=True) | Q(fixes_since=None) | ~Q(fixes_since=since))


def _lock_if_outdated(store_id: int, since: date) -> list[Any]:
    return list(_outdated(since).select_for_update(skip_locked=True).filter(store=store_id).values("store"))


def _counted(store_ids: list[int]) -> dict[int, Totals]:
    totals = {store: Totals() for store in store_ids}
    if not totals:
        return totals
    due: dict[int, Counter[float]] = defaultdict(Counter)
    by_batch: dict[int, Counter[int]] = defaultdict(Counter)
    checks: dict[int, set[int]] = defaultdict(set)
    for shared in (False, True):
        for group in map(_Group._make, _groups(store_ids, shared=shared)):
            counts = totals[group.store].shared if shared else totals[group.store].own
            counts.update({name: counts.get(name, 0) + group.findings for name in _names(group)})
            checks[group.store].add(group.check)
            if group.state in UNSETTLED:
                due[group.store][group.due_at.timestamp()] += group.findings
                if not shared:
                    by_batch[group.store][group.batch] += group.findings
    for store, each in totals.items():
        each.due, each.by_batch = sorted(due[store].items()), sorted(by_batch[store].items())
        each.checks = sorted(filter(None, checks[store]))
    return totals


def _groups(store_ids: list[int], *, shared: bool) -> list[Any]:
    links = AffectedStore.objects.filter(ended_at=None, finding__closed_at=None)
    rows, via = (links, "finding__") if shared else (Finding.objects.live(), "")
    doubted = ExpressionWrapper(Q(**{f"{via}looks_right": False, f"{via}awaiting__gt": ""}), BooleanField())
    of_finding = (f"{via}{name}" for name in ("batch", "state", "kind", "overcharging", "due_at"))
    groups = rows.filter(store__in=store_ids).values_list("store", "result__batch_check", *of_finding, doubted)
    return list(groups.annotate(Count("pk")))


def _names(group: _Group) -> list[str]:
    is_open, unsettled, claimed = group.state == State.OPEN, group.state in UNSETTLED, group.state in CLAIMED
    counted_as = {
        "exceptions": is_open and group.kind == Finding.Kind.EXCEPTION,
        "records": is_open and group.kind == Finding.Kind.RECORD,
        "advisories": is_open and group.kind == Finding.Kind.ADVISORY,
        "advised_overcharges": is_open and group.kind == Finding.Kind.ADVISORY and group.overcharging,
        "overcharges": unsettled and group.overcharging,
        "claimed": claimed,
        "doubted": claimed and group.doubted,
        "accepted": group.state == State.ACCEPTED,
        f"unsettled_{group.kind}": unsettled,
    }
    return [name for name, holds in counted_as.items() if holds]

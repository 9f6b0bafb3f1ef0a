"""Each store's totals of findings, kept so that a page over 500 stores need not count a million rows.

Whatever changes a finding marks its store's tally as stale, in the same transaction. A stale tally is never used:
its store is counted afresh. So a page is always right, and is quick while the worker keeps up.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import BooleanField, Count, ExpressionWrapper, Q, QuerySet

from .bulk import among
from .fix_times import first_day, fix_times
from .lifecycle import CLAIMED, UNSETTLED, State
from .models import AffectedStore, Finding, Incident, Store, Tally


@dataclass
class Totals:
    # By name: see _names. Its own findings, and the chain-wide ones that affect it.
    own: dict[str, int] = field(default_factory=dict)
    shared: dict[str, int] = field(default_factory=dict)
    # For unsettled findings: when they are due, as a timestamp, and how many.
    due: list[tuple[float, int]] = field(default_factory=list)
    # Its own unsettled findings: their batch, and how many.
    by_batch: list[tuple[int, int]] = field(default_factory=list)
    # The checks that its live findings come from.
    checks: list[int] = field(default_factory=list)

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


def totals_of(stores: QuerySet[Store]) -> dict[int, Totals]:
    kept = stores.order_by().values_list("pk", "tally__stale", "tally__totals")
    fresh = {pk: Totals(**totals) for pk, stale, totals in kept if stale is False}
    return fresh | _counted([pk for pk, _, _ in kept if pk not in fresh])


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


def refresh(limit: int | None = None, **only: Any) -> None:
    since = first_day()
    outdated = Tally.objects.filter(Q(stale=True) | ~Q(fixes_since=since), **only)
    for store in outdated.values_list("store", flat=True)[:limit]:
        with transaction.atomic():
            # Counted under the lock, so that a change is either in this count or marks it stale afterwards.
            if tally := outdated.select_for_update(skip_locked=True).filter(store=store).first():
                tally.totals, tally.stale = vars(_counted([store])[store]), False
                tally.fix_times, tally.fixes_since = fix_times(Finding.objects.filter(store=store), since), since
                tally.save()


def fix_times_of(stores: QuerySet[Store], since: date) -> list[list[int]]:
    """Those of the stores' own findings, in parts."""
    kept = dict(
        Tally.objects.filter(store__in=stores, stale=False, fixes_since=since).values_list("store", "fix_times")
    )
    uncounted = [store.pk for store in stores if store.pk not in kept]
    return [*kept.values(), fix_times(Finding.objects.filter(store__in=among(uncounted)), since)]


def _counted(store_ids: list[int]) -> dict[int, Totals]:
    totals = {store: Totals() for store in store_ids}
    if not totals:
        return totals
    stores = among(store_ids)
    due: dict[int, Counter[float]] = defaultdict(Counter)
    by_batch: dict[int, Counter[int]] = defaultdict(Counter)
    checks: dict[int, set[int]] = defaultdict(set)
    own = Finding.objects.live().filter(store__in=stores)
    shared = AffectedStore.objects.filter(store__in=stores, ended_at=None, finding__closed_at=None)
    for rows, via in ((own, ""), (shared, "finding__")):
        doubted = ExpressionWrapper(Q(**{f"{via}looks_right": False, f"{via}awaiting__gt": ""}), BooleanField())
        of_finding = (f"{via}{name}" for name in ("batch", "state", "kind", "overcharging", "due_at"))
        groups = rows.order_by().values_list("store", "result__batch_check", *of_finding, doubted)
        for group in map(_Group._make, groups.annotate(Count("pk"))):
            counts = totals[group.store].shared if via else totals[group.store].own
            counts.update({name: counts.get(name, 0) + group.findings for name in _names(group)})
            checks[group.store].add(group.check)
            if group.state in UNSETTLED:
                due[group.store][group.due_at.timestamp()] += group.findings
                if not via:
                    by_batch[group.store][group.batch] += group.findings
    for store, each in totals.items():
        each.due, each.by_batch = sorted(due[store].items()), sorted(by_batch[store].items())
        each.checks = sorted(filter(None, checks[store]))
    return totals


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

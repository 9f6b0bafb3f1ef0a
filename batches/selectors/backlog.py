"""Each store's work that is not done: files that are not read, and checks that have not finished."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Value

from batches.intake.pending import unattended
from batches.models import Check, Job, PendingFile, Result, Store, Upload
from batches.models.jobs import alive_since, any_worker_alive
from batches.models.uploads import LATELY, has_unread_files
from batches.readers.roles import SURFACE_ROLES

UNFINISHED = {
    Check.State.QUEUED: "running",
    Check.State.RUNNING: "running",
    Check.State.WAITING: "waiting",
    Check.State.FAILED: "failed",
}
# None stands for all.
StoreIds = list[int] | None
_UNREAD = (Upload.State.QUEUED, Upload.State.RUNNING)


def count_backlog(store_ids: list[int], now: datetime) -> dict[int, dict[str, int]]:
    """By store and name. Each query has an index, since work that is long done would soon outnumber all else."""
    counts: dict[int, dict[str, int]] = {store: defaultdict(int) for store in store_ids}
    for store, name, count in _backlog(store_ids, now):
        if store in counts:
            counts[store][name] += count
    return counts


def has_files_to_read(store_ids: list[int]) -> bool:
    return not set(_seen_by_no_worker()).isdisjoint(store_ids) or bool(_any_with_unread_files(store_ids, alive_since()))


def unfinished_checks(store_ids: list[int]) -> int:
    return sum(count for _, _, count in _unfinished(store_ids))


def waiting_overcharges(stores: "QuerySet[Store] | StoreIds") -> QuerySet[Result]:
    """Overcharges already known on items that still wait for another surface, and so have no finding yet."""
    unfinished = Check.objects.standing().filter(_of(stores), state__in=UNFINISHED)
    return Result.objects.filter(batch_check__in=unfinished, stage=Result.Stage.WAITING, replaced_at=None)


def _backlog(store_ids: StoreIds, now: datetime) -> Iterator[tuple[int, str, int]]:
    """In the order that work moves in."""
    yield from _landing(store_ids, alive_since()) or ((store, "landing", 1) for store in _seen_by_no_worker())
    if _any_upload_not_done(now - LATELY):
        for store, *counts in _uploads(store_ids, now - LATELY):
            yield from ((store, *pair) for pair in zip(("reading", "rejected", "unconfirmed"), counts, strict=True))
    yield from _never_checked(store_ids)
    unfinished = _unfinished(store_ids)
    yield from ((store, UNFINISHED[state], count) for store, state, count in unfinished)
    yield from _with_unread_lines(store_ids, now)
    yield from _fallen_due(store_ids, now)
    yield from _early_overcharges(store_ids) if unfinished else ()


def _seen_by_no_worker() -> Iterable[int]:
    return () if any_worker_alive() else unattended(settings.INBOX)


def _of(stores: Any, field: str = "store") -> Q:
    return Q() if stores is None else Q((f"{field}__in", stores))


def _counts(rows: QuerySet[Any], name: str, store: str = "store") -> QuerySet[Any, Any]:
    return rows.order_by().values_list(store, Value(name)).annotate(Count("pk"))


def _landing(store_ids: StoreIds, since: datetime) -> list[Any]:
    return list(_counts(PendingFile.objects.current(since).filter(_of(store_ids)), "landing"))


def _any_upload_not_done(since: datetime) -> list[Any]:
    unfinished = Upload.objects.filter(state__in=(*_UNREAD, Upload.State.UNCONFIRMED))
    return list((Upload.objects.rejected_lately(since) | unfinished).order_by().values("pk")[:1])


def _uploads(store_ids: StoreIds, since: datetime) -> list[Any]:
    lately = Upload.objects.rejected_lately(since)
    # A surface feed's file for several stores counts through its alerts, which end store by store.
    shared = lately.filter(feed__role__in=SURFACE_ROLES).annotate(count=Count("stores")).filter(count__gt=1)
    rejected = Q(upload__in=lately.exclude(pk__in=shared.values("pk")))
    unread, unconfirmed = Q(upload__state__in=_UNREAD), Q(upload__state=Upload.State.UNCONFIRMED)
    sent = Upload.stores.through.objects.filter(unread | rejected | unconfirmed, _of(store_ids))
    kinds = {"reading": unread, "rejected": rejected, "unconfirmed": unconfirmed}
    return list(sent.values_list("store").annotate(**{name: Count("pk", filter=kind) for name, kind in kinds.items()}))


def _any_with_unread_files(store_ids: list[int], since: datetime) -> list[Any]:
    return list(Store.objects.filter(has_unread_files("pk", since), pk__in=store_ids).order_by().values("pk")[:1])


def _never_checked(store_ids: StoreIds) -> list[Any]:
    # With its limit, each store is one look in an index. PostgreSQL would turn EXISTS into a pass over every check.
    any_check = Subquery(Check.objects.filter(store=OuterRef("pk")).order_by().values("store")[:1])
    return list(_counts(Store.objects.alias(seen=any_check).filter(_of(store_ids, "pk"), seen=None), "no_check", "pk"))


def _unfinished(store_ids: StoreIds) -> list[Any]:
    checks = Check.objects.standing().filter(_of(store_ids), state__in=UNFINISHED)
    return list(checks.order_by().values_list("store", "state").annotate(Count("pk")))


def _with_unread_lines(store_ids: StoreIds, now: datetime) -> list[Any]:
    watched = Check.objects.standing().filter(Q(watched_until=None) | Q(watched_until__gt=now), _of(store_ids))
    return list(_counts(watched.filter(batch__unread_rows__gt=0), "unread"))


def _fallen_due(store_ids: StoreIds, now: datetime) -> list[Any]:
    """With no worker, a batch can fall due and still be stored as not yet due."""
    behind = Job.objects.filter(_of(store_ids, "target"), kind=Job.Kind.CHECK_STORE, run_at__lte=now)
    return list(_counts(behind, "running", "target"))


def _early_overcharges(store_ids: StoreIds) -> list[Any]:
    return list(_counts(waiting_overcharges(store_ids), "waiting_overcharges", "batch_check__store"))

"""Each store's work that is not done: files that are not read, and checks that have not finished."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from batches.intake.pending import unattended
from batches.lib.bulk import among
from batches.models import Check, Job, PendingFile, Result, Store, Upload
from batches.models.jobs import any_worker_alive
from batches.models.uploads import has_unread_files
from batches.readers.roles import SURFACE_ROLES

UNFINISHED = (Check.State.QUEUED, Check.State.RUNNING, Check.State.WAITING, Check.State.FAILED)


def count_backlog(store_ids: list[int], now: datetime) -> dict[int, Counter[str]]:
    """By store and name."""
    counts: dict[int, Counter[str]] = {store: Counter() for store in store_ids}
    for store in _seen_by_no_worker():
        if store in counts:
            counts[store]["pending"] += 1
    for name, rows, field in _backlog(now):
        of_stores = rows.filter(**{f"{field}__in": among(store_ids)}).order_by()
        for store, count in of_stores.values_list(field).annotate(Count("pk")):
            counts[store][name] += count
    return counts


def has_files_to_read(store_ids: list[int]) -> bool:
    unread = Store.objects.filter(has_unread_files("pk"), pk__in=among(store_ids))
    return not set(_seen_by_no_worker()).isdisjoint(store_ids) or unread.exists()


def unfinished_checks(store_ids: list[int]) -> int:
    return Check.objects.standing().filter(store__in=among(store_ids), state__in=UNFINISHED).count()


def waiting_overcharges(stores: QuerySet[Store]) -> QuerySet[Result]:
    """Overcharges already known on items that still wait for another surface, and so have no finding yet."""
    unfinished = Check.objects.standing().filter(store__in=stores, state__in=UNFINISHED)
    return Result.objects.filter(batch_check__in=unfinished, stage=Result.Stage.WAITING, replaced_at=None)


def _backlog(now: datetime) -> Iterator[tuple[str, QuerySet[Any], str]]:
    """Each name, the rows that count under it, and their field that holds a store. In the order that work moves in."""
    yield "pending", PendingFile.objects.current(), "store"

    sent, rejected = Upload.stores.through.objects, Upload.objects.rejected_lately()
    # A surface feed's file for several stores counts through its alerts, which end store by store.
    shared = rejected.filter(feed__role__in=SURFACE_ROLES).annotate(count=Count("stores")).filter(count__gt=1)
    yield "reading", sent.filter(upload__state__in=(Upload.State.QUEUED, Upload.State.RUNNING)), "store"
    yield "unconfirmed", sent.filter(upload__state=Upload.State.UNCONFIRMED), "store"
    yield "rejected", sent.filter(upload__in=rejected.exclude(pk__in=shared.values("pk"))), "store"

    # With its limit, each store is one look in an index. PostgreSQL would turn EXISTS into a pass over every check.
    any_check = Subquery(Check.objects.filter(store=OuterRef("pk")).order_by().values("store")[:1])
    yield "no_check", Store.objects.alias(seen=any_check).filter(seen=None), "pk"

    # With no worker, a batch can fall due and still be stored as not yet due.
    yield "running", Job.objects.filter(kind=Job.Kind.CHECK_STORE, run_at__lte=now), "target"
    checks = Check.objects.standing()
    yield "running", checks.filter(state__in=(Check.State.QUEUED, Check.State.RUNNING)), "store"
    yield "waiting", checks.filter(state=Check.State.WAITING), "store"
    yield "failed", checks.filter(state=Check.State.FAILED), "store"
    yield "unread", checks.filter(Q(watched_until=None) | Q(watched_until__gt=now), batch__unread_rows__gt=0), "store"
    yield "waiting_overcharges", waiting_overcharges(Store.objects.all()), "batch_check__store"


def _seen_by_no_worker() -> Iterable[int]:
    return () if any_worker_alive() else unattended(settings.INBOX)

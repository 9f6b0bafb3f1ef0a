"""Each store's work that is not done: files that are not read, and checks that have not finished."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from batches.intake.pending import unattended
from batches.jobs.checks import due_to_run
from batches.lib.bulk import among
from batches.models import Check, Finding, PendingFile, Result, SalesFile, Store, Unread, Upload
from batches.models.jobs import any_worker_alive
from batches.models.uploads import has_unread_files
from batches.readers.roles import Role

UNFINISHED = (Check.State.QUEUED, Check.State.RUNNING, Check.State.WAITING, Check.State.FAILED)


def count_backlog(store_ids: list[int]) -> dict[int, Counter[str]]:
    """By store and name."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for store in _seen_by_no_worker():
        counts[store]["pending"] += 1
    for name, rows, field in _backlog():
        of_stores = rows.filter(**{f"{field}__in": among(store_ids)}).order_by()
        for store, count in of_stores.values_list(field).annotate(Count("pk")):
            counts[store][name] += count
    unread = (
        Unread.objects.standing()
        .filter(store__in=among(store_ids))
        .values_list("store", "kind", "role", "file__upload")
    )
    for store, name, _ in {(store, _unread_name(kind, role), upload) for store, kind, role, upload in unread}:
        counts[store][name] += 1
    return counts


def has_files_to_read(store_ids: list[int]) -> bool:
    unread = Store.objects.filter(has_unread_files("pk"), pk__in=among(store_ids))
    return not set(_seen_by_no_worker()).isdisjoint(store_ids) or unread.exists()


def unfinished_checks(store_ids: list[int]) -> int:
    """Those of batches, and those of stores' whole ranges."""
    checks = Check.objects.standing().filter(store__in=among(store_ids), state__in=UNFINISHED)
    behind = Q(pk__in=due_to_run().values("target")) | Q(run__waiting__gt=0) | Q(run__error__gt="")
    return (
        checks.count()
        + Store.objects.filter(behind, pk__in=among(store_ids)).exclude(pk__in=checks.values("store")).count()
    )


def waiting_overcharges() -> QuerySet[Result]:
    """Known already, on items that wait for another surface's file, and not yet counted as a finding's."""
    counted = Finding.objects.unsettled().filter(
        store=OuterRef("store"), product=OuterRef("product"), overcharging=True
    )
    return Result.objects.waiting().exclude(Exists(counted))


def _backlog() -> Iterator[tuple[str, QuerySet[Any], str]]:
    """Each name, the rows that count under it, and their field that holds a store. In the order that work moves in."""
    yield "pending", PendingFile.objects.current(), "store"

    sent = Upload.stores.through.objects
    yield "reading", sent.filter(upload__state__in=(Upload.State.QUEUED, Upload.State.RUNNING)), "store"
    yield "unconfirmed", sent.filter(upload__state=Upload.State.UNCONFIRMED), "store"

    yield "sales", SalesFile.objects.filter(judged=False), "store"
    yield "running", due_to_run(), "target"
    checks = Check.objects.standing()
    yield "running", checks.filter(state__in=(Check.State.QUEUED, Check.State.RUNNING)), "store"
    yield "failed", checks.filter(state=Check.State.FAILED), "store"
    yield "waiting", checks.filter(state=Check.State.WAITING), "store"
    yield "waiting_overcharges", waiting_overcharges(), "store"


def _unread_name(kind: str, role: str) -> str:
    if kind == Unread.Kind.ROWS:
        return "unread" if role == Role.BATCH else "unread_promotions"
    return "rejected" if kind in (Unread.Kind.REFUSED, Unread.Kind.STRAY) else kind


def _seen_by_no_worker() -> Iterable[int]:
    return () if any_worker_alive() else unattended(settings.INBOX)

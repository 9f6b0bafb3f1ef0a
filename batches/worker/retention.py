"""Remove the bulk of old data. Findings, actions, the results and files behind them, and price history all stay."""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Q

from batches import jobs
from batches.captures import extracts
from batches.domain.watchers.terms import HEALTHY
from batches.jobs.checks import watched_checks
from batches.lib import clock, storage
from batches.lib.bulk import among, chunked
from batches.models import (
    Action,
    AffectedStore,
    Capture,
    Check,
    Delivery,
    FileProblem,
    Finding,
    Job,
    Repair,
    Result,
    SourceFile,
    Store,
)
from batches.readers.roles import SURFACE_ROLES
from rulebooks.terms import CLEARED, SURFACES

LEAST_DAYS = 30
# A file is stored a moment before the row that names it.
_JUST_STORED = timedelta(days=1)


def prune(days: int, *, dry_run: bool = False) -> Counter[str]:
    """Returns how many of each thing were removed, or would be."""
    cutoff, removed = clock.now() - timedelta(days=max(days, LEAST_DAYS)), Counter[str]()
    cited: set[int] = set()
    for store in Store.objects.all():
        with transaction.atomic():
            jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
            removed["cleared results"] += _prune_results(store, cutoff)
            cited |= _cited_captures(store)
            transaction.set_rollback(dry_run)
    with transaction.atomic():
        sent = Delivery.objects.filter(created_at__lt=cutoff).exclude(state=Delivery.State.PENDING)
        removed["deliveries"] += sent.delete()[0]
        _release_extracts(cutoff)
        _release_originals(cutoff, cited)
        kept = {
            SourceFile.FOLDER: set(SourceFile.objects.filter(pruned=False).values_list("sha256", flat=True)),
            extracts.FOLDER: set(Capture.with_withdrawn.values_list("extract", flat=True)),
        }
        transaction.set_rollback(dry_run)
    for folder, needed in kept.items():
        for sha256, size in storage.unused(folder, needed, _JUST_STORED):
            removed.update({folder: 1, "bytes": size})
            if not dry_run:
                storage.remove(folder, sha256)
    return removed


def _prune_results(store: Store, cutoff: datetime) -> int:
    """Those of items that were never on a list, in checks that nothing watches any more."""
    idle = store.checks.filter(checked_at__lt=cutoff, pruned=False).exclude(
        pk__in=watched_checks([store.pk]).values("pk")
    )
    if not (checks := list(idle.values_list("pk", flat=True))):
        return 0
    findings = Finding.objects.filter(store=store)
    named = {
        *findings.values_list("result", flat=True),
        *Action.objects.filter(finding__in=findings).values_list("result", flat=True),
        *AffectedStore.objects.filter(store=store).values_list("result", flat=True),
    }
    count = 0
    for check in checks:
        results = Result.objects.filter(batch_check=check)
        cleared = Q(status__in=sorted(CLEARED), advisory=False, observation=None) | Q(stage=Result.Stage.SUPERSEDED)
        listed = set(results.exclude(cleared).values_list("item", flat=True))
        unneeded = results.filter(cleared).exclude(item__in=among(listed)).exclude(pk__in=among(filter(None, named)))
        count += unneeded.delete()[0]
    Check.objects.filter(pk__in=among(checks)).update(pruned=True)
    return count


def _cited_captures(store: Store) -> set[int]:
    cited = Result.objects.filter(store=store).values_list(*(f"{surface}_capture" for surface in SURFACES)).distinct()
    return {pk for row in cited for pk in row if pk}


def _release_extracts(cutoff: datetime) -> None:
    """Each feed keeps its last healthy full capture before the cut-off, which later ones are built on."""
    sound = Capture.objects.filter(full=True, health__in=sorted(HEALTHY), in_history=True, holds_from__lt=cutoff)
    anchors = sound.order_by().values_list("feed", "store", "surface").annotate(Max("holds_from"))
    for feed, store, surface, anchor in anchors:
        series = Capture.objects.readable().filter(feed=feed, store=store, surface=surface)
        series.filter(holds_from__lt=anchor, in_history=True).update(extract="")


def _release_originals(cutoff: datetime, cited: set[int]) -> None:
    """Surfaces' files alone: the others are few, and say what the prices should have been."""
    needed = Capture.with_withdrawn.filter(Q(pk__in=among(cited)) | ~Q(extract="")).values("file")
    old = SourceFile.objects.filter(role__in=SURFACE_ROLES, upload__finished_at__lt=cutoff, pruned=False)
    old = old.exclude(pk__in=needed).exclude(pk__in=Repair.objects.values("file"))
    for ids in chunked(list(old.values_list("pk", flat=True)), 10_000):
        FileProblem.objects.filter(file__in=among(ids)).delete()
        SourceFile.objects.filter(pk__in=among(ids)).update(pruned=True)

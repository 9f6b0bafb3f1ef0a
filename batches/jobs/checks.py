"""Ask for stores to be checked again."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet

from batches.lib import clock
from batches.lib.bulk import among
from batches.models import AffectedStore, Batch, Check, Finding, Job, Store
from batches.models.checks import CheckQuerySet
from rulebooks import services
from rulebooks.models import RulebookVersion

from . import queue

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

WATCHED_FOR = timedelta(days=7)
# Spelled out, so that an index can find them.
_NOT_DONE = sorted(set(Check.State) - {Check.State.DONE, Check.State.SUPERSEDED, Check.State.WITHDRAWN})


class NothingToRecheck(Exception):
    pass


def watched_checks(store_ids: list[int], now: datetime | None = None) -> CheckQuerySet:
    """Checks whose batch is under a week old, and older ones while an item of theirs has a live finding."""
    own = Finding.objects.live().filter(store__in=among(store_ids)).values("result__batch_check")
    shared = AffectedStore.objects.filter(store__in=among(store_ids), ended_at=None).values("result__batch_check")
    young = Q(watched_until=None) | Q(watched_until__gt=now or clock.now())
    watched = young | Q(state__in=_NOT_DONE) | Q(pk__in=own) | Q(pk__in=shared)
    return Check.objects.standing().filter(watched, store__in=among(store_ids))


@transaction.atomic(savepoint=False)
def request_checks(store_ids: Iterable[int]) -> list[Check]:
    """Queue each store once. Until it has run, its checks' routes are unknown. Returns those checks."""
    if not (stores := sorted(store_ids)):
        return []
    queue.request(Job.Kind.CHECK_STORE, stores)
    watched = list(watched_checks(stores).only("state").order_by())
    if idle := [check.pk for check in watched if check.state != Check.State.QUEUED]:
        Check.objects.filter(pk__in=among(idle)).update(state=Check.State.QUEUED, error="")
    return watched


@transaction.atomic
def recheck(check: Check, user: "User") -> Check:
    """Judge a batch again under the current version of its rulebook. The old check keeps its results."""
    if not user.is_head_office:
        raise PermissionDenied("Only head office may re-check under another rulebook version.")
    queue.lock(Job.Kind.CHECK_STORE, [check.store_id])
    rulebook = outdated([check]).get(check)
    if rulebook is None or not Check.objects.standing().filter(pk=check.pk).update(replaced_at=clock.now()):
        raise NothingToRecheck("This check has been replaced or superseded, or has the current version already.")
    # Nothing will run it again.
    unfinished = Check.objects.filter(pk=check.pk).exclude(state__in=(Check.State.DONE, Check.State.FAILED))
    unfinished.update(state=Check.State.SUPERSEDED)
    replacement = Check.objects.create(
        batch=check.batch,
        store=check.store,
        rulebook=rulebook,
        revision=check.revision,
        record=check.record,
        sent_with=check.sent_with,
        received_at=check.received_at,
        replaces=check,
        requested_by=user,
    )
    request_checks([check.store_id])
    return replacement


def outdated(checks: Iterable[Check]) -> dict[Check, RulebookVersion]:
    """The checks for which a newer version has been published, each with that version."""
    published = list(RulebookVersion.objects.published())
    ids = {version.pk: version.rulebook_id for version in published}
    newer = {}
    for check in checks:
        # A record names its rulebook; a table takes whichever is current.
        newest = next(v for v in published if not check.record_id or v.rulebook_id == ids[check.rulebook_id])
        if newest.pk != check.rulebook_id and check.state not in (Check.State.SUPERSEDED, Check.State.WITHDRAWN):
            newer[check] = newest
    return newer


def recheck_batch(batch: Batch, user: "User") -> int:
    """Re-check it in every store where a newer version applies. Returns how many."""
    count = 0
    for check in outdated(Check.objects.standing().filter(batch=batch)):
        with suppress(NothingToRecheck):
            recheck(check, user)
            count += 1
    return count


@transaction.atomic
def publish_rulebook(draft: RulebookVersion, user: "User | None", replaces: int | None = None) -> RulebookVersion:
    """The items that no open batch holds are judged by the current version, so every store is checked again."""
    version = services.publish(draft, user, clock.now(), replaces)
    request_checks(Store.objects.values_list("pk", flat=True))
    return version


def due_to_run() -> QuerySet[Job]:
    """The jobs of the stores whose last run is out of date. With no worker, its time may have come unnoticed."""
    return Job.objects.filter(
        Q(wanted=True) | Q(claim__isnull=False) | Q(run_at__lte=clock.now()), kind=Job.Kind.CHECK_STORE
    )

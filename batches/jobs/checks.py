"""Ask for stores to be checked again."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from batches.lib import bulk, clock
from batches.models import AffectedStore, Batch, Check, Finding, Job
from batches.models.checks import CheckQuerySet
from rulebooks.models import RulebookVersion

from . import queue

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# Spelled out, so that an index can find them.
_NOT_DONE = sorted(set(Check.State) - {Check.State.DONE, Check.State.SUPERSEDED})


class NothingToRecheck(Exception):
    pass


def watched_checks(store_ids: "list[int] | QuerySet[Any, Any] | RawSQL", now: datetime | None = None) -> CheckQuerySet:
    """Checks in their first seven days, and older ones while they have a live finding."""
    own = Finding.objects.live().filter(store__in=store_ids).values("result__batch_check")
    shared = AffectedStore.objects.filter(store__in=store_ids, ended_at=None).values("result__batch_check")
    return _young_or(Q(pk__in=own) | Q(pk__in=shared), now or clock.now()).filter(store__in=store_ids)


def _young_or(held: Q, now: datetime) -> CheckQuerySet:
    recent = Q(watched_until=None) | Q(watched_until__gt=now)
    return Check.objects.standing().filter(recent | Q(state__in=_NOT_DONE) | held)


@transaction.atomic(savepoint=False)
def request_checks(store_ids: Iterable[int], held: Iterable[Job] = ()) -> list[Check]:
    """Queue each store once. Until it has run, its checks' routes are unknown. Returns those checks."""
    if not (stores := sorted(store_ids)):
        return []
    queue.request(Job.Kind.CHECK_STORE, stores, held)
    watched = _watched_states(stores, clock.now())
    if idle := [check.pk for check in watched if check.state != Check.State.QUEUED]:
        Check.objects.filter(pk__in=bulk.among(idle)).update(state=Check.State.QUEUED, error="")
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
        if newest.pk != check.rulebook_id and check.state != Check.State.SUPERSEDED:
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


def _watched_states(store_ids: list[int], now: datetime) -> list[Check]:
    return list(watched_checks(store_ids, now).only("state").order_by())

"""The job that writes price history from captures, as changes, and then looks for rises."""

import logging
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Min

from batches import bulk, extracts, jobs
from batches.checking.requests import request_checks
from batches.models import Capture, Check, Feed, Job, Store, SurfaceState

from . import alerts
from .ahead import prepared_change
from .changes import Change, Shown
from .timelines import selling_surface

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    target = claim.job.target
    chain_wide = claim.job.kind == Job.Kind.CHAIN_HISTORY
    owner = {"store_id": None, "feed_id": target} if chain_wide else {"store_id": target}
    stores = list(Feed.objects.get(pk=target).served_stores() if chain_wide else Store.objects.filter(pk=target))
    pending = Capture.objects.filter(**owner, in_history=False).order_by()
    surfaces = dict(pending.values_list("surface").annotate(Min("holds_from")))
    for surface, since in surfaces.items():
        _replay(claim, owner | {"surface": surface}, since, [s.pk for s in stores if selling_surface(s) == surface])
    if surfaces:
        # A promotion's batch may have lacked a regular price that history now holds.
        system = Check.objects.standing().filter(store__in=stores, batch__file=None)
        lacking = system.filter(batch__items__isnull=False, batch__items__batch_price=None)
        request_checks(set(lacking.values_list("store", flat=True)))
    if not chain_wide:
        alerts.judge_waiting(claim, stores[0])


def fail(job: Job, message: str) -> None:
    """Its captures stay marked as not in history, and the next run takes them."""
    logger.error("Price history is behind for %s: %s", job, message)


def _replay(claim: jobs.Claim, series: dict[str, Any], since: datetime, selling_in: list[int]) -> None:
    """Go forward from the oldest new capture, so that a late file lands in its place."""
    captures = Capture.objects.filter(**series).defer("measures", "figures").newest_first()
    if pruned := captures.filter(extract="").first():
        # What came before the first capture that retention kept can no longer be replayed.
        anchor = captures.trusted().filter(full=True, holds_from__gt=pruned.holds_from).last()
        if anchor and since <= anchor.holds_from:
            captures.filter(holds_from__lte=anchor.holds_from).update(in_history=True)
            if (following := captures.filter(in_history=False).last()) is None:
                return
            since = following.holds_from
    later = list(captures.filter(holds_from__gte=since))[::-1]
    earlier = captures.trusted().filter(holds_from__lt=since).back_to_full()[::-1]
    rewinds = any(capture.in_history and not capture.suspect for capture in later)

    states = SurfaceState.objects.filter(**series)
    changes = _changes(earlier, [capture for capture in later if not capture.suspect])
    with claim.publishing():
        if rewinds:
            states.filter(valid_from__gte=since).delete()
            states.filter(valid_to__gte=since).update(valid_to=None)
        for capture, change in changes.items():
            _write(capture, change, states, series)
        # One that was accepted meanwhile is not marked, and is taken by the next run.
        for health in {capture.health for capture in later}:
            Capture.objects.filter(pk__in=bulk.among(c.pk for c in later if c.health == health), health=health).update(
                in_history=True, prepared_change=None
            )
        risen: Sequence[str] = sorted({key for change in changes.values() for key in change.may_have_risen})
        # A changed past, or a first capture after an imported one, can bear on any item.
        alerts.request_judging(selling_in, [""] if rewinds or not earlier else risen, wake=series["store_id"] is None)


def _changes(earlier: list[Capture], later: list[Capture]) -> dict[Capture, Change]:
    """Both are oldest first."""
    if earlier and len(later) == 1 and (prepared := prepared_change(later[0], earlier[-1])) is not None:
        return {later[0]: prepared}
    shown = Shown()
    for capture in earlier if later else ():
        shown.put(extracts.load(capture.extract), full=capture.full)
    return {capture: shown.change_to(extracts.load(capture.extract), full=capture.full) for capture in later}


def _write(capture: Capture, change: Change, states: Any, series: dict[str, Any]) -> None:
    for is_barcode, keys in ((False, change.ended_codes), (True, change.ended_barcodes)):
        for some in bulk.chunked(keys):
            states.filter(code__in=some, is_barcode=is_barcode, valid_to=None).update(valid_to=capture.holds_from)
    shared = {"is_barcode": change.is_barcode, "valid_from": capture.holds_from, "capture_id": capture.pk}
    bulk.insert_columns(SurfaceState, change.begun, **shared, **series)

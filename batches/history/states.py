"""The job that writes price history from captures, as changes."""

import logging
from datetime import datetime
from typing import Any

from django.db.models import Min, Q

from batches import bulk, extracts, jobs
from batches.checking.requests import request_checks
from batches.models import Capture, Check, Feed, Job, SurfaceState

logger = logging.getLogger(__name__)

Key = tuple[str, bool]


def run(claim: jobs.Claim) -> None:
    target = claim.job.target
    chain_wide = claim.job.kind == Job.Kind.CHAIN_HISTORY
    owner = {"store_id": None, "feed_id": target} if chain_wide else {"store_id": target}
    pending = Capture.objects.filter(**owner, in_history=False).order_by()
    surfaces = dict(pending.values_list("surface").annotate(Min("holds_from")))
    for surface, since in surfaces.items():
        _replay(claim, owner | {"surface": surface}, since)

    if surfaces:
        # A promotion's batch may have lacked a regular price that history now holds.
        stores = Feed.objects.get(pk=target).served_stores() if chain_wide else [target]
        lacking = Check.objects.standing().filter(
            store__in=stores, batch__file=None, batch__items__isnull=False, batch__items__batch_price=None
        )
        request_checks(set(lacking.values_list("store", flat=True)))


def fail(job: Job, message: str) -> None:
    """Its captures stay marked as not in history, and the next run takes them."""
    logger.error("Price history is behind for %s: %s", job, message)


def _replay(claim: jobs.Claim, series: dict[str, Any], since: datetime) -> None:
    """Rewind to the oldest new capture and go forward, so that a late file lands in its place."""
    states = SurfaceState.objects.filter(**series)
    captures = list(Capture.objects.filter(**series, holds_from__gte=since).newest_first())[::-1]
    held = states.filter(Q(valid_to=None) | Q(valid_to__gte=since), valid_from__lt=since)
    current: dict[Key, dict[str, Any]] = {
        (code, is_barcode): {"pk": pk, "price": price}
        for pk, code, is_barcode, price in held.values_list("pk", "code", "is_barcode", "price")
    }
    stored, added = list(current.values()), []
    for capture in captures:
        added += _apply(capture, current)

    with claim.publishing():
        states.filter(valid_from__gte=since).delete()
        states.filter(valid_to__gte=since).update(valid_to=None)
        ended = (SurfaceState(pk=state["pk"], valid_to=state["valid_to"]) for state in stored if "valid_to" in state)
        bulk.update(SurfaceState, ended, ["valid_to"])
        bulk.insert(SurfaceState, added, **series)
        for chunk in bulk.chunked(capture.pk for capture in captures):
            Capture.objects.filter(pk__in=chunk).update(in_history=True)


def _apply(capture: Capture, current: dict[Key, dict[str, Any]]) -> list[dict[str, Any]]:
    prices, moment = extracts.load(capture.extract), capture.holds_from
    is_barcode = prices.key == "gtin"
    if capture.full:
        for key in [key for key in current if key[1] != is_barcode or key[0] not in prices]:
            current.pop(key)["valid_to"] = moment
    added = []
    for code, reading in prices.items():
        state = current.get((code, is_barcode))
        if state and state["price"] == reading.price:
            continue
        if state:
            state["valid_to"] = moment
        current[code, is_barcode] = state = {"code": code, "is_barcode": is_barcode, "price": reading.price}
        state |= {"valid_from": moment, "capture_id": capture.pk, "line": reading.line}
        added.append(state)
    return added

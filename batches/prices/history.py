"""Write price history from captures, as changes."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Min, Q

from batches import jobs
from batches.captures import extracts
from batches.domain.history.changes import PriceChanges, SurfacePrices
from batches.jobs.checks import request_checks
from batches.jobs.rises import forget_cycling, request_judging
from batches.lib import bulk, clock
from batches.models import Capture, Check, Feed, Job, Store, SurfaceState
from rulebooks.prices import PriceTerms
from rulebooks.terms import Surface

from .promotions import REPRICED_FOR
from .queries import selling_surface, states_of
from .zones import request_comparison


def write_history(claim: jobs.Claim) -> None:
    target = claim.job.target
    chain_wide = claim.job.kind == Job.Kind.CHAIN_HISTORY
    owner = {"store_id": None, "feed_id": target} if chain_wide else {"store_id": target}
    stores = list(Feed.objects.get(pk=target).served_stores() if chain_wide else Store.objects.filter(pk=target))
    unwritten = Capture.with_withdrawn.filter(**owner, in_history=False)
    surfaces = dict(unwritten.values_list("surface").annotate(Min("holds_from")))
    for surface in sorted(surfaces):
        _replay(claim, owner | {"surface": surface}, surfaces[surface], stores)
    if Surface.POS in surfaces and not chain_wide:
        request_comparison(stores[0])
    if surfaces:
        # A promotion's batch may lack a regular price that history now holds, or have one that it no longer does.
        lately = clock.now() - REPRICED_FOR
        lacking = Q(received_at__gt=lately, batch__items__isnull=False, batch__items__batch_price=None)
        system = Check.objects.standing().filter(store__in=stores, batch__file=None)
        stale = system.filter(lacking), system.filter(store__withdrawals__at__gt=lately)
        request_checks({store for checks in stale for store in checks.values_list("store", flat=True)})


def _replay(claim: jobs.Claim, series: dict[str, Any], since: datetime, stores: list[Store]) -> None:
    """Go forward from the oldest new capture, so that a late file lands in its place."""
    captures = Capture.objects.filter(**series).defer("measures", "figures").newest_first()
    withdrawn = list(Capture.with_withdrawn.filter(**series, in_history=False).exclude(withdrawn_at=None).only("pk"))
    if pruned := captures.filter(extract="").first():
        # What came before the first capture that retention kept can no longer be replayed.
        anchor = captures.trusted().filter(full=True, holds_from__gt=pruned.holds_from).last()
        if anchor and since <= anchor.holds_from:
            captures.filter(holds_from__lte=anchor.holds_from).update(in_history=True)
            following = Capture.with_withdrawn.filter(**series, in_history=False).newest_first().last()
            if following is None:
                return
            since = max(following.holds_from, anchor.holds_from + timedelta.resolution)
    later = list(captures.filter(holds_from__gte=since))[::-1]
    earlier = captures.trusted().filter(holds_from__lt=since).back_to_full()[::-1]
    # A suspect capture may have been sound when it was last written.
    rewinds = bool(withdrawn) or any(capture.in_history != capture.suspect for capture in later)

    chain = Feed.objects.serving(stores).filter(chain_wide=True, role=series["surface"])
    shared = bool(series["store_id"]) and not all(capture.full for capture in later) and chain.exists()
    changes = _changes(earlier, [capture for capture in later if not capture.suspect], shared=shared)
    with claim.publishing():
        if rewinds:
            SurfaceState.objects.filter(**series, valid_from__gte=since).delete()
        for capture, change in changes.items():
            alike = series | {"valid_from": capture.holds_from, "capture_id": capture.pk}
            columns = change.rows.to_dict(as_series=False)
            columns["terms"] = [terms and PriceTerms.of(terms).to_json() for terms in columns["terms"]]
            bulk.insert_columns(SurfaceState, columns, **alike)
        if rewinds or any(change.rows["unit_price_stayed"].any() for change in changes.values()):
            request_checks(store.pk for store in stores if states_of(store, terms__isnull=False).exists())
        _mark_as_written(later)
        Capture.with_withdrawn.filter(pk__in=bulk.among(each.pk for each in withdrawn)).update(in_history=True)
        risen = sorted({key for change in changes.values() for key in change.may_have_risen})
        selling_there = [store.pk for store in stores if selling_surface(store) == series["surface"]]
        if withdrawn:
            forget_cycling(selling_there)
        # A changed past, or a first capture after an imported one, can bear on any item.
        request_judging(selling_there, [""] if rewinds or not earlier else risen, wake=series["store_id"] is None)


def _mark_as_written(captures: Collection[Capture]) -> None:
    """One that was accepted meanwhile is not marked, and is taken by the next run."""
    for health in {capture.health for capture in captures}:
        alike = bulk.among(capture.pk for capture in captures if capture.health == health)
        Capture.objects.filter(pk__in=alike, health=health).update(in_history=True)


def _changes(earlier: list[Capture], later: list[Capture], *, shared: bool) -> dict[Capture, PriceChanges]:
    """Both are oldest first."""
    shown = SurfacePrices()
    for capture in earlier if later else ():
        shown.put(extracts.load(capture.extract), full=capture.full)
    return {each: shown.change_to(extracts.load(each.extract), full=each.full, shared=shared) for each in later}

"""The job that checks one store."""

import logging
from datetime import datetime, timedelta
from typing import Any

from batches import jobs
from batches.captures.products import load_catalogue
from batches.findings import tallies
from batches.jobs.checks import watched_checks
from batches.lib import clock
from batches.models import Capture, Check, Job, Store
from batches.prices.batches import save_batch
from batches.prices.promotions import PromotionBook
from batches.rises.alerts import explain

from .assess import StoreView
from .findings import update_findings
from .incidents import group_across_stores
from .results import result_rows, save_results
from .system_batches import draft_system_batches
from .totals import save_checks

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    store, now = Store.objects.get(pk=claim.job.target), clock.now()
    today = clock.local_day(now, store.zone)
    watched = _watched([store.pk], now)
    earliest = min([today, *(check.batch.effective_on for check in watched)])
    catalogue, book = load_catalogue(store), PromotionBook(store, since=earliest)
    system_batches = draft_system_batches(store, book, catalogue, today)
    with claim.publishing() as job:
        if [begun for draft in system_batches for begun in save_batch(draft, catalogue)[0]]:
            watched = _watched([store.pk], now)
        Check.objects.standing().filter(pk__in=[check.pk for check in watched]).update(state=Check.State.RUNNING)

    view = StoreView(store, catalogue, book, now, job.checked_up_to)
    assessments = view.assess(watched)
    rows = [result_rows(assessment, store) for assessment in assessments]
    arrived = [each.check.batch.effective_on for each in assessments if not each.check.checked_at]
    next_run, chain_surfaces = view.next_run(assessments), view.chain_surfaces
    stops_short, checked_up_to = view.stops_short, view.checked_up_to
    del view  # It holds every row of the store's files.

    with claim.publishing() as job:
        # The moment of writing, so that a client asking what has changed since a time misses nothing.
        written_at = clock.now()
        if _replaced([each.check.pk for each in assessments]):
            return  # Re-checked under another version meanwhile, which has asked for a new run.
        checked = [
            (each, save_results(each, new, store, written_at)) for each, new in zip(assessments, rows, strict=True)
        ]
        ungrouped = update_findings(store, chain_surfaces, checked, written_at)
        if again := stops_short or any(assessment.run_again for assessment in assessments):
            jobs.request(Job.Kind.CHECK_STORE, [store.pk])
        save_checks(assessments, written_at, queued_again=job.wanted or again)
        Job.objects.filter(pk=job.pk).update(run_at=next_run, checked_up_to=checked_up_to)
        if _any_not_in_history(store):
            jobs.request(Job.Kind.STORE_HISTORY, [store.pk])
    group_across_stores(ungrouped)
    tallies.refresh_store(store.pk)
    if arrived:
        explain(store, since=min(arrived) - timedelta(days=1))
    for check in (assessment.check for assessment in assessments):
        logger.info("check=%s store=%s state=%s route=%s", check.pk, store.code, check.state, check.route)


def fail(job: Job, message: str) -> None:
    for check in watched_checks([job.target]).values_list("pk", flat=True):
        logger.error("check=%s state=failed: %s", check, message)
    watched_checks([job.target]).update(state=Check.State.FAILED, error=message)


def _watched(store_ids: list[int], now: datetime) -> list[Check]:
    return list(watched_checks(store_ids, now).select_related("batch", "rulebook"))


def _replaced(check_ids: list[int]) -> list[Any]:
    return list(Check.objects.filter(pk__in=check_ids, replaced_at__isnull=False).values("pk"))


def _any_not_in_history(store: Store) -> list[Any]:
    return list(Capture.objects.filter(store=store, in_history=False).values("pk")[:1])

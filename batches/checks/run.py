"""The job that checks one store, over its whole range."""

import logging
from datetime import datetime, timedelta

from batches import jobs
from batches.captures.products import load_catalogue
from batches.findings import tallies
from batches.findings.across_stores import group_across_stores
from batches.findings.updating import StoreVerdicts, update_findings
from batches.jobs.checks import watched_checks
from batches.lib import bulk, clock
from batches.models import Capture, Check, Job, Reprint, Result, Store, StoreRun
from batches.prices.batches import save_batch
from batches.prices.promotions import CATCH_UP, PromotionBook
from batches.rises.alerts import explain
from rulebooks.terms import Surface

from .assessment import Assessment, ResultKey
from .system_batches import draft_system_batches
from .totals import save_checks
from .view import StoreView

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    store, now = Store.objects.get(pk=claim.job.target), clock.now()
    if not (Capture.objects.of_store(store).exists() or store.checks.exists() or store.promotion_lists.exists()):
        return
    today, catalogue = clock.local_day(now, store.zone), load_catalogue()
    book = PromotionBook(store, today - CATCH_UP)
    system_batches = draft_system_batches(store, book, catalogue, today)
    with claim.publishing() as job:
        for draft in system_batches:
            save_batch(draft, catalogue)
        watched_checks([store.pk], now).update(state=Check.State.RUNNING)

    view = StoreView(store, now, job.checked_up_to, book)
    arrived = [check.batch.effective_on for check in view.checks if not check.checked_at]
    assessment = Assessment(view)
    coverage, next_run = assessment.comparison.coverage, assessment.next_run

    with claim.publishing() as job:
        # The moment of writing, so that a client asking what has changed since a time misses nothing.
        written_at = clock.now()
        if Check.objects.filter(pk__in=view.timeline.open, replaced_at__isnull=False).exists():
            return  # Re-checked under another version meanwhile, which has asked for a new run.
        _save_results(assessment, written_at)
        reprints = assessment.comparison.rows.select(observation_id="outranked", capture_id="outranked_by").drop_nulls()
        bulk.insert(Reprint, reprints.iter_rows(named=True))
        ungrouped = update_findings(_verdicts(assessment), written_at)
        if again := view.stops_short or any(progress.run_again for progress in assessment.batches):
            jobs.request(Job.Kind.CHECK_STORE, [store.pk])
        save_checks(assessment.batches, store, written_at, queued_again=job.wanted or again)
        unjoined = {each.surface: each.coded_reason for each in assessment.comparison.unjoined}
        StoreRun(
            store=store,
            finished_at=written_at,
            **coverage._asdict(),
            waiting=len(assessment.waiting),
            till_unjoined=unjoined.get(Surface.POS, ""),
            web_unjoined=unjoined.get(Surface.DIGITAL, ""),
        ).save()
        Job.objects.filter(pk=job.pk).update(run_at=next_run, checked_up_to=view.checked_up_to)
        if Capture.objects.filter(store=store, in_history=False).exists():
            jobs.request(Job.Kind.STORE_HISTORY, [store.pk])

    group_across_stores(ungrouped)
    tallies.refresh_store(store.pk)
    if arrived:
        explain(store, since=min(arrived) - timedelta(days=1))
    logger.info("store=%s items=%s compared=%s", store.code, *coverage)
    for check in view.checks:
        logger.info("check=%s store=%s state=%s route=%s", check.pk, store.code, check.state, check.route)


def fail(job: Job, message: str) -> None:
    logger.error("store=%s state=failed: %s", job.target, message)
    for check in watched_checks([job.target]).values_list("pk", flat=True):
        logger.error("check=%s state=failed: %s", check, message)
    watched_checks([job.target]).update(state=Check.State.FAILED, error=message)
    StoreRun.objects.update_or_create(store_id=job.target, defaults={"error": message})


def _save_results(assessment: Assessment, now: datetime) -> None:
    """Only what has changed is written. Each judged item is given its result's id."""
    stored, new = assessment.stored, assessment.results
    current = Result.objects.current().filter(store=assessment.view.store)
    if ended := [result.pk for key, result in stored.items() if key not in assessment.unchanged]:
        Result.objects.filter(pk__in=bulk.among(ended)).update(replaced_at=now)
    ids = {key: stored[key].pk for key in assessment.unchanged}
    if new:
        of_new = current.filter(product__in=bulk.among({fields["product_id"] for fields in new.values()}))
        # An item's last word from an earlier finding was not loaded, since nothing hung on it.
        of_new.filter(batch_check=None).exclude(pk__in=bulk.among(ids.values())).update(replaced_at=now)
        bulk.insert(Result, new.values(), store_id=assessment.view.store.pk, created_at=now)
        written = of_new.values_list("pk", "batch_check", "item", "product")
        ids |= {ResultKey(check, item if check else product): pk for pk, check, item, product in written}
    for key, item in assessment.judged.items():
        item.result_id = ids[key]


def _verdicts(assessment: Assessment) -> StoreVerdicts:
    view, judged = assessment.view, {item.product_id: item for item in assessment.judged.values()}
    merged = set(view.products_with_findings.values()) - judged.keys() - assessment.waiting_products
    revised = {progress.check.batch_id for progress in assessment.batches if progress.revision}
    return StoreVerdicts(view.store, view.chain_surfaces, judged, merged, revised)

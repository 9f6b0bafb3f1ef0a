"""The job that checks one store, over its whole range."""

import logging
from datetime import timedelta

from batches import jobs
from batches.captures.products import load_catalogue
from batches.findings import tallies
from batches.findings.across_stores import group_across_stores
from batches.findings.updating import update_findings
from batches.jobs.checks import watched_checks
from batches.lib import bulk, clock
from batches.models import Capture, Check, Job, Reprint, Store, StoreDay, StoreRun
from batches.prices.batches import save_batch
from batches.prices.promotions import CATCH_UP, PromotionBook
from batches.rises.alerts import explain
from rulebooks.sentences import joined
from rulebooks.terms import Surface

from .assessment import Assessment
from .corrections import correct
from .overcharges import link_to_findings
from .system_batches import draft_system_batches
from .totals import save_checks
from .view import StoreView

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    store, now = Store.objects.get(pk=claim.job.target), clock.now()
    # Asked first: one that comes during this run is left for the next, which sees all of the store without it.
    withdrawals = list(store.withdrawals_to_correct.all())
    if not (Capture.with_withdrawn.of_store(store).exists() or store.checks.exists() or store.promotion_lists.exists()):
        return
    today, catalogue = clock.local_day(now, store.zone), load_catalogue()
    book = PromotionBook(store, today - CATCH_UP)
    system_batches = draft_system_batches(store, book, catalogue, today)
    with claim.publishing():
        for draft in system_batches:
            save_batch(draft, catalogue)
        watched_checks([store.pk], now).update(state=Check.State.RUNNING)

    if withdrawals:
        correct(claim, store, withdrawals, clock.now())
    view = StoreView(store, now, book)
    arrived = [check.batch.effective_on for check in view.checks if not check.checked_at]
    assessment = Assessment(view)
    coverage, next_run = assessment.comparison.coverage, assessment.next_run

    with claim.publishing() as job:
        # The moment of writing, so that a client asking what has changed since a time misses nothing.
        written_at = clock.now()
        if Check.objects.filter(pk__in=view.timeline.open, replaced_at__isnull=False).exists():
            return  # Re-checked or withdrawn meanwhile, which has asked for a new run.
        ids = assessment.results.save(store, written_at)
        for key, item in assessment.judged.items():
            item.result_id = ids[key]
        bulk.insert(Reprint, assessment.reprints)
        ungrouped = update_findings(assessment.verdicts, written_at)
        link_to_findings(store, view.scene, assessment.judged.values())
        if again := any(progress.run_again for progress in assessment.batches):
            jobs.request(Job.Kind.CHECK_STORE, [store.pk])
        save_checks(assessment.batches, store, written_at, queued_again=job.wanted or again)
        unjoined = assessment.comparison.unjoined
        StoreRun(
            store=store,
            finished_at=written_at,
            **coverage._asdict(),
            offers_unchecked=len(assessment.comparison.with_unchecked_offers),
            waiting=len(assessment.waiting),
            till_unjoined=joined(*(each.coded_reason for each in unjoined if each.surface is Surface.POS)),
            web_unjoined=joined(*(each.coded_reason for each in unjoined if each.surface is Surface.DIGITAL)),
        ).save()
        counted = StoreDay(store=store, day=clock.local_day(written_at, store.zone), compared=coverage.compared)
        StoreDay.objects.bulk_create(
            [counted], update_conflicts=True, update_fields=["compared"], unique_fields=["store", "day"]
        )
        Job.objects.filter(pk=job.pk).update(run_at=next_run)
        if Capture.with_withdrawn.filter(store=store, in_history=False).exists():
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

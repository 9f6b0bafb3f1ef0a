"""The job that brings price history up to date, and then looks for rises in it."""

import logging

from batches import jobs
from batches.models import Job, Store
from batches.prices.history import write_history

from .alerts import judge_waiting

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    write_history(claim)
    if claim.job.kind == Job.Kind.STORE_HISTORY:
        judge_waiting(claim, Store.objects.get(pk=claim.job.target))


def fail(job: Job, message: str) -> None:
    """Its captures stay marked as not in history, and the next run takes them."""
    logger.error("Price history is behind for %s: %s", job, message)

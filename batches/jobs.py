"""Run each job at least once, and let only one run of it publish.

django-q2 may deliver a task twice, and does not count a killed worker as an attempt. So a worker claims our own row
with a conditional UPDATE, computes outside any transaction, and publishes only if the claim is still its own.
"""

import logging
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Protocol, cast

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from . import clock
from .bulk import chunked
from .models import Job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# The worker's supervisor renews this while the claiming process lives.
LEASE = timedelta(seconds=60)
WORKER_NAME_VARIABLE = "PRICEDESK_WORKER_NAME"
_HANDLERS = {
    Job.Kind.READ_UPLOAD: "batches.intake.reading",
    Job.Kind.CHECK_STORE: "batches.checking.run",
    Job.Kind.STORE_HISTORY: "batches.history.states",
    Job.Kind.CHAIN_HISTORY: "batches.history.states",
}


class ClaimLost(Exception):
    """Another worker has taken the job over."""


@dataclass(frozen=True)
class Claim:
    job: Job

    @contextmanager
    def publishing(self) -> Iterator[Job]:
        """A transaction in which the job is certainly ours. It yields the job as it stands now."""
        with transaction.atomic():
            job = Job.objects.select_for_update().filter(pk=self.job.pk, claim=self.job.claim).first()
            if job is None:
                raise ClaimLost
            yield job


class Handler(Protocol):
    def run(self, claim: Claim) -> None: ...
    def fail(self, job: Job, message: str) -> None: ...


def lock(kind: Job.Kind, targets: Iterable[int]) -> list[Job]:
    """Hold these jobs' rows until the transaction ends, always in one order, so that nothing deadlocks."""
    jobs: list[Job] = []
    for chunk in chunked(sorted(set(targets))):
        Job.objects.bulk_create([Job(kind=kind, target=target) for target in chunk], ignore_conflicts=True)
        jobs += Job.objects.select_for_update().filter(kind=kind, target__in=chunk).order_by("target")
    return jobs


@transaction.atomic
def request(kind: Job.Kind, targets: Iterable[int]) -> None:
    """Ask for a run. The request commits or rolls back with the caller's transaction."""
    idle = [job for job in lock(kind, targets) if not job.wanted]
    for chunk in chunked(idle):
        Job.objects.filter(pk__in=[job.pk for job in chunk]).update(wanted=True, woken_at=timezone.now())
    for job in idle:
        if job.claim is None:  # A running job wakes itself again when it ends.
            _wake(job)


def run(job_id: int) -> None:
    """The django-q2 task."""
    claim = uuid.uuid4()
    claimed = Job.objects.filter(pk=job_id, wanted=True, claim=None).update(
        wanted=False,
        attempts=F("attempts") + 1,
        claim=claim,
        claimed_by=os.environ.get(WORKER_NAME_VARIABLE, ""),
        claimed_pid=os.getpid(),
        claimed_until=timezone.now() + LEASE,
    )
    if not claimed or (job := Job.objects.filter(pk=job_id, claim=claim).first()) is None:
        return
    try:
        _handler(job).run(Claim(job))
    except ClaimLost:
        logger.warning("Job %s was taken over by another worker", job)
    except Exception as error:
        logger.exception("Job %s failed on attempt %s", job, job.attempts)
        _release(job, failure=f"An internal error ({type(error).__name__}) stopped it")
    else:
        _release(job)


def run_pending() -> int:
    """Do every waiting job in this process, and return how many. For commands; a request never does this."""
    count = 0
    while job := Job.objects.filter(wanted=True, claim=None).order_by("woken_at", "pk").first():
        run(job.pk)
        count += 1
    return count


def sweep() -> None:
    """Start what time has made due, take back what dead workers held, and replace wake-ups that were lost."""
    now = timezone.now()
    for job in Job.objects.filter(claim__isnull=False, claimed_until__lt=now):
        _release(job, failure="The worker died or ran out of time")
    for job in Job.objects.filter(run_at__lte=clock.now(), wanted=False, claim=None):
        request(Job.Kind(job.kind), [job.target])
    # A task that a dead worker had fetched stays locked in django-q2's table until long after.
    if not OrmQ.objects.filter(Q(lock=None) | Q(lock__lte=now)).exists():
        for job in Job.objects.filter(wanted=True, claim=None, woken_at__lt=now - LEASE):
            Job.objects.filter(pk=job.pk).update(woken_at=now)
            _wake(job)


def _handler(job: Job) -> Handler:
    return cast(Handler, import_module(_HANDLERS[Job.Kind(job.kind)]))


def _wake(job: Job) -> None:
    async_task("batches.jobs.run", job.pk, task_name=str(job))


@transaction.atomic
def _release(claimed: Job, failure: str = "") -> None:
    job = Job.objects.select_for_update().filter(pk=claimed.pk, claim=claimed.claim).first()
    if job is None:
        return
    if failure and job.attempts < MAX_ATTEMPTS:
        job.wanted = True
    else:
        job.attempts = 0
        if failure:
            job.run_at = None
            _handler(job).fail(job, f"{failure} on each of {MAX_ATTEMPTS} tries. The worker's log has the details.")
    job.claim, job.claimed_until, job.woken_at = None, None, timezone.now()
    job.save()
    if job.wanted:
        _wake(job)

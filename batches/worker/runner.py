"""Run each job at least once, and let only one run of it publish.

django-q2 may deliver a task twice, and does not count a killed worker as an attempt. So a worker claims our own row
with a conditional UPDATE, computes outside any transaction, and publishes only if the claim is still its own.

A task names no job. It takes whichever is next, so a task that a busy cluster has fetched holds nothing up.
"""

import logging
import os
import time
import uuid
from datetime import timedelta
from typing import Protocol

import tenacity
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from batches.checks import run as checking
from batches.feeds import lateness
from batches.intake import reading, sales, undoing_imports
from batches.intake.pulls import pulling
from batches.jobs.queue import WAKE_UPS, Claim, ClaimLost, request, waiting, wake
from batches.lib import clock
from batches.lib.storage import is_disk_full
from batches.models import Job
from batches.models.uploads import has_unread_files
from batches.notices import announcing, delivering
from batches.prices import zones
from batches.rises import history_job

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# The worker's supervisor renews this while the claiming process lives.
LEASE = timedelta(seconds=60)
WORKER_NAME_VARIABLE = "PRICEDESK_WORKER_NAME"
# A task starts no job after this long, so each job has nearly all of the task's time.
TASK_STARTS_JOBS_FOR = 10
# So that files which never stop coming cannot keep a store from being checked.
CHECK_WAITS_FOR_FILES = timedelta(minutes=10)
_WAIT_FOR_DATABASE_SECONDS = 300


class Handler(Protocol):
    def run(self, claim: Claim) -> None: ...

    def fail(self, job: Job, message: str) -> None: ...


_HANDLERS: dict[str, Handler] = {
    Job.Kind.READ_UPLOAD: reading,
    Job.Kind.UNDO_IMPORT: undoing_imports,
    Job.Kind.WATCH_HOURS: lateness,
    Job.Kind.CHECK_STORE: checking,
    Job.Kind.STORE_HISTORY: history_job,
    Job.Kind.CHAIN_HISTORY: history_job,
    Job.Kind.COMPARE_ZONE: zones,
    Job.Kind.JUDGE_SALES: sales,
    Job.Kind.ANNOUNCE: announcing,
    Job.Kind.DELIVER: delivering,
    Job.Kind.PULL_FEED: pulling,
}


def work() -> None:
    """The django-q2 task."""
    until = time.monotonic() + TASK_STARTS_JOBS_FOR
    while run_next():
        if time.monotonic() > until:
            wake(1)
            return


def run_pending() -> int:
    """Do every waiting job but errands in this process, and return how many. A request never does this."""
    return sum(iter(run_next, False))


def run_next() -> bool:
    """Return whether any job was waiting."""
    while candidates := next_jobs():
        if any(map(run, candidates)):
            return True
    return False


def next_jobs() -> list[Job]:
    """A store's check waits for its unread files, or it would find them late and then have to run again."""
    patient = Q(kind=Job.Kind.CHECK_STORE, turn_at__gt=timezone.now() - CHECK_WAITS_FOR_FILES)
    taken = Job.objects.filter(claim__isnull=False, lane__isnull=False).values("lane")
    free = waiting().exclude(Q(kind__in=Job.ERRANDS) | Q(lane__in=taken) | (patient & has_unread_files("target")))
    return list(free.order_by("turn_at", "pk").only("kind", "target")[:WAKE_UPS])


def run(job: Job) -> bool:
    """Return whether it was ours to run."""
    job_id, claim, now = job.pk, uuid.uuid4(), timezone.now()
    claimed = (
        waiting()
        .filter(pk=job_id)
        .update(
            wanted=False,
            attempts=F("attempts") + 1,
            claim=claim,
            claimed_by=os.environ.get(WORKER_NAME_VARIABLE, ""),
            claimed_pid=os.getpid(),
            claimed_at=now,
            claimed_until=now + LEASE,
        )
    )
    if not claimed:
        return False
    failure, counted, job.claim = "", True, claim
    try:
        _HANDLERS[job.kind].run(Claim(job))
    except ClaimLost:
        logger.warning("Job %s was taken over by another worker", job_id)
    except Exception as error:
        logger.exception("Job %s failed", job)
        failure, counted = _cause(error), not _is_outage(error)
    # A claim that is never released would be renewed for as long as this process lives.
    for attempt in tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_outage),
        wait=tenacity.wait_fixed(1),
        stop=tenacity.stop_after_delay(_WAIT_FOR_DATABASE_SECONDS),
        before_sleep=lambda _: connection.close(),
        reraise=True,
    ):
        with attempt:
            _release(job_id, claim, failure, counted=counted)
    return True


def sweep() -> None:
    """Start what time has made due, take back what dead workers held, and replace wake-ups that were lost."""
    expired = Job.objects.filter(claim__isnull=False, claimed_until__lt=timezone.now())
    for pk in expired.values_list("pk", flat=True):
        with transaction.atomic():
            # A row that is locked is being published, so its worker lives.
            if job := expired.select_for_update(skip_locked=True).filter(pk=pk).first():
                _release(pk, job.claim, "The worker died or ran out of time")
    for job in Job.objects.filter(run_at__lte=clock.now(), wanted=False, claim=None):
        request(Job.Kind(job.kind), [job.target])
    if count := len(next_jobs()):
        wake(count)


def _is_outage(error: BaseException) -> bool:
    """The database has gone away, which is no fault of the job's."""
    if not isinstance(error, OperationalError | InterfaceError) or connection.vendor == "sqlite":
        return False
    # No state at all is a broken connection. Classes 08 and 57P are the server saying that it is going or gone.
    return (getattr(error.__cause__, "sqlstate", None) or "08").startswith(("08", "57P"))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not read or store a file ({error.strerror})"
    if is_disk_full(error):
        return "The database's disk was full or could not be written"
    return f"An internal error ({type(error).__name__}) stopped it"


@transaction.atomic
def _release(job_id: int, claim: uuid.UUID | None, failure: str, *, counted: bool = True) -> None:
    job = Job.objects.select_for_update().filter(pk=job_id, claim=claim).first()
    if job is None:
        return
    job.attempts -= not counted
    if failure and job.attempts < MAX_ATTEMPTS:
        job.wanted = True
    else:
        job.attempts = 0
        if failure:
            job.run_at = None
            _HANDLERS[job.kind].fail(
                job, f"{failure} on each of {MAX_ATTEMPTS} tries. The worker's log has the details."
            )
    job.claim = job.claimed_until = None
    job.save()
    if job.wanted and job.kind not in Job.ERRANDS:
        wake(1)

"""Run each job at least once, and let only one run of it publish.

django-q2 may deliver a task twice, and does not count a killed worker as an attempt. So a worker claims our own row
with a conditional UPDATE, computes outside any transaction, and publishes only if the claim is still its own.

A task names no job. It takes whichever is next, so a task that a busy cluster has fetched holds nothing up.
"""

import logging
import os
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib import import_module
from typing import Any, Protocol, cast

import tenacity
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django_q.models import OrmQ

from . import clock
from .bulk import among
from .models import Job
from .models.jobs import alive_since
from .models.uploads import has_unread_files
from .prepared import prepared
from .storage import is_disk_full

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# The worker's supervisor renews this while the claiming process lives.
LEASE = timedelta(seconds=60)
WORKER_NAME_VARIABLE = "PRICEDESK_WORKER_NAME"
# A task starts no job after this long, so each job has nearly all of the task's time.
TASK_STARTS_JOBS_FOR = 10
# So that files which never stop coming cannot keep a store from being checked.
CHECK_WAITS_FOR_FILES = timedelta(minutes=10)
_WAKE_UPS = 4
_WAIT_FOR_DATABASE_SECONDS = 300

# Each kind's module, and how long it lets later work go first. A store's three files then share one check.
_KINDS = {
    Job.Kind.READ_UPLOAD: ("batches.intake.reading", timedelta(0)),
    Job.Kind.WATCH_HOURS: ("batches.health.lateness", timedelta(0)),
    Job.Kind.CHECK_STORE: ("batches.checking.run", timedelta(seconds=4)),
    Job.Kind.STORE_HISTORY: ("batches.history.states", timedelta(minutes=10)),
    Job.Kind.CHAIN_HISTORY: ("batches.history.states", timedelta(minutes=10)),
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
            if not (held := _lock_claimed(self.job.pk, self.job.claim)):
                raise ClaimLost
            yield held[0]


class Handler(Protocol):
    def run(self, claim: Claim) -> None: ...
    def fail(self, job: Job, message: str) -> None: ...


def lock(kind: Job.Kind, targets: Iterable[int]) -> list[Job]:
    """Hold these jobs' rows until the transaction ends, always in one order, so that nothing deadlocks."""
    wanted = sorted(set(targets))
    if len(wanted) > 1 or not (held := _lock_targets(kind, wanted)):
        Job.objects.bulk_create([Job(kind=kind, target=target) for target in wanted], 100, ignore_conflicts=True)
        held = _lock_targets(kind, wanted)
    return held


def request(kind: Job.Kind, targets: Iterable[int], held: Iterable[Job] = ()) -> None:
    """Ask for a run. The request commits or rolls back with the caller's transaction, which has locked `held`."""
    wanted = set(targets)
    own = [job for job in held if job.target in wanted]
    with transaction.atomic(savepoint=False):
        if idle := [job for job in (own if len(own) == len(wanted) else lock(kind, wanted)) if not job.wanted]:
            turn_at = timezone.now() + _KINDS[kind][1]
            Job.objects.filter(pk__in=among(job.pk for job in idle)).update(wanted=True, turn_at=turn_at)
            _wake(len(idle))


def request_first(kind: Job.Kind, target: int, lane: int | None) -> None:
    """The same for a target that the caller's transaction has made, which nothing else can have asked for."""
    Job.objects.create(kind=kind, target=target, lane=lane, wanted=True, turn_at=timezone.now() + _KINDS[kind][1])
    _wake(1)


def hand_turn_to_check(reading: Job, checks: Iterable[Job]) -> None:
    """A check that has waited goes ahead of other stores' files, while its own are still in this worker's memory."""
    for check in (check for check in checks if check.target == reading.lane and check.wanted):
        if reading.turn_at and check.turn_at and reading.turn_at < check.turn_at <= timezone.now():
            Job.objects.filter(pk=check.pk).update(turn_at=reading.turn_at)


def work() -> None:
    """The django-q2 task."""
    until = time.monotonic() + TASK_STARTS_JOBS_FOR
    while run_next():
        if time.monotonic() > until:
            _wake(1)
            return


def run_pending() -> int:
    """Do every waiting job in this process, and return how many. For commands; a request never does this."""
    return sum(iter(run_next, False))


def run_next() -> bool:
    """Return whether any job was waiting."""
    while candidates := _next_jobs():
        if any(map(run, candidates)):
            return True
    return False


def waiting() -> QuerySet[Job]:
    return Job.objects.filter(wanted=True, claim=None)


def _next_jobs() -> list[Job]:
    return _runnable(timezone.now() - CHECK_WAITS_FOR_FILES, alive_since())


@prepared
def _runnable(patient_since: datetime, landing_since: datetime) -> QuerySet[Job]:
    """A store's check waits for its unread files, or it would find them late and then have to run again."""
    patient = Q(kind=Job.Kind.CHECK_STORE, turn_at__gt=patient_since)
    taken = Job.objects.filter(claim__isnull=False, lane__isnull=False).values("lane")
    free = waiting().exclude(Q(lane__in=taken) | (patient & has_unread_files("target", landing_since)))
    return free.order_by("turn_at", "pk").only("kind", "target")[:_WAKE_UPS]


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
        _handler(job).run(Claim(job))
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
    for kind, target in Job.objects.filter(run_at__lte=clock.now(), wanted=False, claim=None).values_list(
        "kind", "target"
    ):
        request(Job.Kind(kind), [target])
    if count := len(_next_jobs()):
        _wake(count)


def _handler(job: Job) -> Handler:
    return cast(Handler, import_module(_KINDS[Job.Kind(job.kind)][0]))


def _wake(workers: int) -> None:
    for _ in range(min(workers, _WAKE_UPS - len(_unfetched_tasks(timezone.now())))):
        import_module("django_q.tasks").async_task("batches.jobs.work", task_name="work")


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


def _release(job_id: int, claim: uuid.UUID | None, failure: str, *, counted: bool = True) -> None:
    done = Job.objects.filter(pk=job_id, claim=claim, wanted=False)
    if failure or not done.update(attempts=0, claim=None, claimed_until=None):
        _retry_or_fail(job_id, claim, failure, counted=counted)


@transaction.atomic
def _retry_or_fail(job_id: int, claim: uuid.UUID | None, failure: str, *, counted: bool) -> None:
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
            _handler(job).fail(job, f"{failure} on each of {MAX_ATTEMPTS} tries. The worker's log has the details.")
    job.claim = job.claimed_until = None
    job.save()
    if job.wanted:
        _wake(1)


@prepared
def _lock_claimed(job_id: int, claim: uuid.UUID | None) -> QuerySet[Job]:
    return Job.objects.select_for_update().filter(pk=job_id, claim=claim)


@prepared
def _lock_targets(kind: Job.Kind, targets: list[int]) -> QuerySet[Job]:
    return Job.objects.select_for_update().filter(kind=kind, target__in=targets).order_by("target")


@prepared
def _unfetched_tasks(now: datetime) -> QuerySet[Any, int]:
    """One that a cluster has fetched stays locked in django-q2's table, even long after its worker died."""
    return OrmQ.objects.filter(Q(lock=None) | Q(lock__lte=now)).values_list("pk", flat=True)[:_WAKE_UPS]

"""Ask for a job, and hold it while publishing. Our own row is the truth: django-q2 only wakes a worker."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from batches.lib.bulk import among
from batches.models import Job

WAKE_UPS = 4
# How long a kind lets later work go first. A store's three files then share one check.
_GIVES_WAY_FOR = {
    Job.Kind.READ_UPLOAD: timedelta(0),
    Job.Kind.WATCH_HOURS: timedelta(0),
    Job.Kind.UNDO_IMPORT: timedelta(0),
    **dict.fromkeys(Job.ERRANDS, timedelta(0)),
    Job.Kind.JUDGE_SALES: timedelta(seconds=2),
    Job.Kind.CHECK_STORE: timedelta(seconds=4),
    Job.Kind.STORE_HISTORY: timedelta(minutes=10),
    Job.Kind.CHAIN_HISTORY: timedelta(minutes=10),
    Job.Kind.COMPARE_ZONE: timedelta(minutes=20),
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
            if not (held := Job.objects.select_for_update().filter(pk=self.job.pk, claim=self.job.claim).first()):
                raise ClaimLost
            yield held


def lock(kind: Job.Kind, targets: Iterable[int]) -> list[Job]:
    """Hold these jobs' rows until the transaction ends, always in one order, so that nothing deadlocks."""
    wanted = sorted(set(targets))
    Job.objects.bulk_create([Job(kind=kind, target=target) for target in wanted], 100, ignore_conflicts=True)
    return list(Job.objects.select_for_update().filter(kind=kind, target__in=wanted).order_by("target"))


def request(kind: Job.Kind, targets: Iterable[int]) -> None:
    """Ask for a run. The request commits or rolls back with the caller's transaction."""
    with transaction.atomic(savepoint=False):
        if idle := [job for job in lock(kind, targets) if not job.wanted]:
            turn_at = timezone.now() + _GIVES_WAY_FOR[kind]
            Job.objects.filter(pk__in=among(job.pk for job in idle)).update(wanted=True, turn_at=turn_at)
            if kind not in Job.ERRANDS:
                wake(len(idle))


def request_first(kind: Job.Kind, target: int, lane: int | None) -> None:
    """The same for a target that the caller's transaction has made, which nothing else can have asked for."""
    Job.objects.create(kind=kind, target=target, lane=lane, wanted=True, turn_at=timezone.now() + _GIVES_WAY_FOR[kind])
    wake(1)


def hand_turn_to_check(reading: Job, checks: Iterable[Job]) -> None:
    """A check that has waited goes ahead of other stores' files, while its own are still in this worker's memory."""
    for check in (check for check in checks if check.target == reading.lane and check.wanted):
        if reading.turn_at and check.turn_at and reading.turn_at < check.turn_at <= timezone.now():
            Job.objects.filter(pk=check.pk).update(turn_at=reading.turn_at)


def waiting() -> QuerySet[Job]:
    return Job.objects.filter(wanted=True, claim=None)


def seconds_behind() -> dict[str, int]:
    """By kind, how long the oldest waiting job is past its turn."""
    oldest = waiting().values_list("kind").annotate(at=Min("turn_at"))
    return {kind: max(0, round((timezone.now() - at).total_seconds())) for kind, at in oldest if at}


def wake(workers: int) -> None:
    # A task that a cluster has fetched stays locked in django-q2's table, even long after its worker died.
    unfetched = OrmQ.objects.filter(Q(lock=None) | Q(lock__lte=timezone.now()))[:WAKE_UPS].count()
    for _ in range(min(workers, WAKE_UPS - unfetched)):
        async_task("batches.worker.runner.work", task_name="work")

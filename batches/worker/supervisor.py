"""The process beside a django-q2 cluster. It stays free while tasks run, so its heartbeat can be trusted.

Workers are forked from it, and polars hangs in the child of a process that has run a query. So it must run none,
and start no thread, before the cluster has started.
"""

import logging
import os
import signal
import socket
import uuid
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from django.conf import settings
from django.db import close_old_connections, connections, transaction
from django.utils import timezone
from django_q.cluster import Cluster

from batches.feeds import lateness
from batches.findings import tallies
from batches.intake.inbox import Inbox
from batches.models import Job, Worker
from batches.notices import announcing

from . import runner
from .couriers import Couriers
from .watchdog import Watchdog, start_afresh

logger = logging.getLogger(__name__)

TICK_SECONDS = 2
RECOUNTS_A_TICK = 100
RETURN_SECONDS = 3


def supervise(should_stop: Callable[[], bool]) -> None:
    """Run a cluster until SIGINT or SIGTERM, which let the task in hand finish."""
    name = os.environ[runner.WORKER_NAME_VARIABLE] = f"{socket.gethostname()[:80]}-{uuid.uuid4().hex[:8]}"
    inbox = Inbox(settings.INBOX, settings.INBOX_SETTLE_SECONDS)
    _attempt(inbox.scan)  # Files that came while no worker ran must be known before anything is called late.
    lateness.start()
    announcing.start()
    connections.close_all()  # The cluster forks, and must not share a connection.
    cluster, couriers, watchdog = Cluster(), Couriers(), Watchdog(name)
    # django-q2's handler waits for the workers on the spot, while they may be waiting for a lock that a chore holds.
    stops: SimpleQueue[int] = SimpleQueue()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda number, _: stops.put(number))
    cluster.start()
    try:
        while cluster.sentinel.is_alive() and not should_stop():
            for chore in (lambda: _beat(name), inbox.scan, runner.sweep, announcing.start_if_news, couriers.dispatch):
                _attempt(chore)
            _attempt(lambda: tallies.refresh(RECOUNTS_A_TICK))
            _attempt(watchdog.look)
            if watchdog.is_stuck:
                logger.error("Jobs are waiting and no worker process takes them, so all are started again")
                _attempt(Worker.objects.filter(name=name).delete)
                start_afresh()
            with suppress(Empty):
                stops.get(timeout=TICK_SECONDS)
                break
    finally:
        # First, since `serve` does not wait for a long task.
        _attempt(Worker.objects.filter(name=name).delete)
        cluster.stop()
        couriers.await_return(RETURN_SECONDS)


def _attempt(chore: Callable[[], object]) -> None:
    try:
        close_old_connections()
        chore()
    except Exception:
        logger.exception("The supervisor could not finish a round, and will try again")


def _beat(name: str) -> None:
    now = timezone.now()
    Worker.objects.update_or_create(name=name, defaults={"seen_at": now})
    for job in Job.objects.filter(claim__isnull=False, claimed_by=name):
        # Past the time that a task may take, a live process can only have lost track of its claim.
        in_time = job.claimed_at and (now - job.claimed_at).total_seconds() < settings.TASK_SECONDS + 60
        until = now + runner.LEASE if in_time and _is_running(job.claimed_pid) else now
        # A row that is locked is being published by its worker, and waiting for it would stop the heartbeat.
        with transaction.atomic():
            if Job.objects.select_for_update(skip_locked=True).filter(pk=job.pk, claim=job.claim).exists():
                Job.objects.filter(pk=job.pk).update(claimed_until=until)


def _is_running(pid: int | None) -> bool:
    try:
        os.kill(pid or 0, 0)
    except OSError:
        return False
    return True

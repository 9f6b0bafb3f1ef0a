"""Threads that run errands: the jobs that wait on other machines."""

import logging
import threading
import time

from django.db import connection

from batches import jobs
from batches.models import Job

from . import runner

logger = logging.getLogger(__name__)

# Each kind has its own, so that slow downloads hold up no message.
_THREADS = {Job.Kind.ANNOUNCE: 1, Job.Kind.DELIVER: 6, Job.Kind.PULL_FEED: 3}


class Couriers:
    def __init__(self) -> None:
        self._out: dict[threading.Thread, Job] = {}

    def dispatch(self) -> None:
        self._out = {thread: job for thread, job in self._out.items() if thread.is_alive()}
        for job in jobs.waiting().filter(kind__in=Job.ERRANDS).order_by("turn_at", "pk"):
            if sum(other.kind == job.kind for other in self._out.values()) < _THREADS[Job.Kind(job.kind)]:
                thread = threading.Thread(target=_run, args=[job], daemon=True)
                self._out[thread] = job
                thread.start()

    def await_return(self, seconds: float) -> None:
        """An errand that is cut off runs again, once its claim has lapsed."""
        until = time.monotonic() + seconds
        for thread in self._out:
            thread.join(max(0, until - time.monotonic()))


def _run(job: Job) -> None:
    try:
        runner.run(job)
    except Exception:
        logger.exception("Job %s could not be claimed or released", job)
    finally:
        connection.close()

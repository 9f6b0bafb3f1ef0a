"""Notice a cluster that lives and takes no work.

django-q2's workers wait for a task while they hold their queue's lock. One that is killed there, as by the kernel when
memory is short, never releases it, and every other worker and each replacement then waits for ever.
"""

import os
import sys
from contextlib import suppress
from typing import NoReturn

import psutil
from django.db.models import Q
from django.utils import timezone

from batches.models import Job

from . import runner

# Rounds are counted, not seconds, so that the time for which the database was away is not held against the workers.
_PATIENCE = 8


class Watchdog:
    def __init__(self, worker_name: str) -> None:
        self._ours = Job.objects.filter(claimed_by=worker_name).exclude(kind__in=Job.ERRANDS)
        self._looked_at, self._idle_rounds = timezone.now(), 0

    def look(self) -> None:
        since, self._looked_at = self._looked_at, timezone.now()
        at_work = self._ours.filter(Q(claim__isnull=False) | Q(claimed_at__gte=since))
        self._idle_rounds = self._idle_rounds + 1 if runner.next_jobs() and not at_work.exists() else 0

    @property
    def is_stuck(self) -> bool:
        return self._idle_rounds >= _PATIENCE


def start_afresh() -> NoReturn:
    """Become a new supervisor. A stuck cluster cannot be asked to stop, and our threads rule out forking another."""
    children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    psutil.wait_procs(children, timeout=1)
    os.execv(sys.executable, sys.orig_argv)

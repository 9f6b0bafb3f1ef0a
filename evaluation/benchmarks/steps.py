"""The parts of a benchmark that run inside an installation, each in a process of its own."""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import django

django.setup()

from django.core.files import File  # noqa: E402

from batches.intake.submit import Incoming, Submission, submit  # noqa: E402
from batches.models import Capture, Feed, Finding, Job  # noqa: E402
from batches.models.jobs import any_worker_alive  # noqa: E402
from batches.readers.roles import SURFACE_ROLES, Role  # noqa: E402
from batches.worker.runner import run_pending  # noqa: E402

from .estate import fill  # noqa: E402

POLL_SECONDS = 0.1


def findings() -> dict[str, dict[str, str]]:
    """By store and item, the status of each that is known to be wrong."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    wrong = Finding.objects.unsettled().filter(looks_right=False)
    for store, code, status in wrong.values_list("store__code", "product__code", "status"):
        found[store][code] = status
    return found


def night(folder: str, taken_at: str) -> dict[str, Any]:
    """Send a night's files to the workers that are running, and wait for them."""
    feeds = {
        role: Feed.objects.get_or_create(code=role, name=role, role=role, file_pattern=f"{{store}}_{role}.csv")[0]
        for role in SURFACE_ROLES
    }
    batches = Feed.objects.get_or_create(code="batch", name="batch", role=Role.BATCH)[0]
    moment = datetime.fromisoformat(taken_at)
    _wait(any_worker_alive)
    started = time.perf_counter()
    for path in sorted(Path(folder).iterdir(), key=lambda path: (path.name != "batch.csv", path.name)):
        feed = feeds.get(Role(path.stem.rpartition("_")[2]), batches)
        with path.open("rb") as file:
            submit(Submission([Incoming(Role(feed.role), File(file))], feed=feed, taken_at=moment), None)
    busy = Job.objects.exclude(wanted=False, claim=None).exclude(kind__in=Job.ERRANDS)
    _wait(lambda: not busy.filter(kind__in=(Job.Kind.READ_UPLOAD, Job.Kind.CHECK_STORE)).exists())
    checked = time.perf_counter() - started
    _wait(lambda: not busy.exists())
    figures = {"checked": checked, "finished": time.perf_counter() - started}
    verdicts = list(Capture.objects.filter(taken_at=taken_at).order_by().values_list("health", flat=True).distinct())
    return figures | {"verdicts": verdicts, "findings": findings()}


def _wait(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    steps: dict[str, Any] = {"findings": findings, "history": run_pending, "night": night, "fill": fill}
    json.dump(steps[sys.argv[1]](*sys.argv[2:]), sys.stdout)

"""Run and time whole processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from .data import Labels

PRICEDESK = (sys.executable, "-m", "pricedesk")
# `make bench` installs the peers there.
PEERS_PYTHON = ".bench/bin/python"
PEERS = {"datacompy": "datacompy on pandas", "duckdb": "DuckDB", "polars": "polars"}
# A child's peak memory starts at its parent's, so each is started by a small process that measures it.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class WrongAnswer(Exception):
    pass


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes

    def json(self) -> Any:
        return json.loads(self.output)


def timed(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Timed:
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as figures:
        measured = [sys.executable, "-S", "-c", _MEASURE, figures.name, *map(str, command)]
        subprocess.run(measured, stdout=output, env=environment, check=True)
        seconds, peak = figures.read().split()
        output.seek(0)
        return Timed(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 10**6, output.read())


def peer(tool: str, folder: Path, labels: Sequence[Labels], prefixes: Sequence[str] = ()) -> Timed:
    # Our own polars is the newer.
    run = timed(
        [
            sys.executable if tool == "polars" else PEERS_PYTHON,
            Path(__file__).with_name("peers.py"),
            tool,
            folder,
            *prefixes,
        ]
    )
    require_equal(PEERS[tool], run.json(), [sorted(each) for each in labels])
    return run._replace(output=b"")


def require_equal(who: str, answer: object, labels: object) -> None:
    if answer != labels:
        raise WrongAnswer(f"The answer of {who} is not that of the labels.")


def middle(runs: Sequence[Timed]) -> Timed:
    return Timed(median(run.seconds for run in runs), median(run.megabytes for run in runs), b"")


def installation(home: Path, database_url: str = "", **settings: str) -> dict[str, str]:
    """The environment of a new, migrated installation."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PRICEDESK_", "DATABASE_"))}
    environment = inherited | {"PRICEDESK_HOME": str(home), "DATABASE_URL": database_url} | settings
    environment["DJANGO_SETTINGS_MODULE"] = "pricedesk.settings"
    timed([*PRICEDESK, "migrate", "-v0"], environment)
    return environment


def step(name: str, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "evaluation.benchmarks.steps", name, *arguments]


@contextmanager
def running(arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[None]:
    process = subprocess.Popen([*PRICEDESK, *arguments], env=environment, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait()
        time.sleep(1)

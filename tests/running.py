"""Start the product as its own processes."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import psycopg
from django.apps import apps
from django.db import connection

ROOT = Path(__file__).parent.parent
# Multiplies the cases of the fuzz and property tests that run a whole comparison for each.
EFFORT = int(os.environ.get("PRICEDESK_TEST_EFFORT", "1"))
# CI points this at a copy installed from the wheel.
COMMAND = shlex.split(os.environ.get("PRICEDESK_COMMAND", "")) or [sys.executable, str(ROOT / "manage.py")]


def environment(**variables):
    hidden = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "POLARS_MAX_THREADS")
    return {name: value for name, value in os.environ.items() if name not in hidden} | {
        k: str(v) for k, v in variables.items()
    }


def database_url(name=None):
    db = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"sqlite:///{db['NAME']}"
    user, password, host = (quote(db[name], safe="") for name in ("USER", "PASSWORD", "HOST"))
    return f"postgres://{user}:{password}@{host}:{db['PORT'] or 5432}/{name or db['NAME']}"


@contextmanager
def empty_database(template="template1"):
    """The URL of a new one, of the kind under test. SQLite's is the one in the home folder."""
    if connection.vendor == "sqlite":
        yield ""
        return
    name = f"test_{uuid4().hex}"
    with psycopg.connect(database_url("postgres"), autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield database_url(name)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def run(*arguments, cwd=None, **variables):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=environment(**variables), cwd=cwd, check=False, timeout=300
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return answer


def settled():
    return not apps.get_model("batches.Job").objects.exclude(wanted=False, claim=None).exists()


def in_threads(work, arguments):
    def with_own_connection(argument):
        try:
            return work(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(with_own_connection, arguments))


@contextmanager
def cluster(log, command=(*COMMAND, "worker"), **variables):
    """`pricedesk worker`, in a process group of its own. It ends as in a power cut."""
    variables = {"PRICEDESK_WORKERS": 1, "PRICEDESK_LOG_LEVEL": "INFO"} | variables
    with log.open("a") as out:
        process = subprocess.Popen(
            command, stdout=out, stderr=out, env=environment(**variables), start_new_session=True
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def serving(folder, command="serve", *, quiet=True, **variables):
    """Yield the server's address, process and log. It is stopped as by Ctrl-C, and must end cleanly."""
    log = folder / "server.log"
    with log.open("w") as out:
        process = subprocess.Popen(
            [*COMMAND, command, "--port", "0"], stdout=out, stderr=out, env=environment(**variables), cwd=folder
        )
    try:
        found = wait_for(
            lambda: process.poll() is not None or re.search(r"http://[\d.:]+", log.read_text()), seconds=400
        )
        assert process.poll() is None, log.read_text()
        yield found[0], process, log
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert process.returncode == 0, log.read_text()
    assert not quiet or "Traceback" not in log.read_text(), log.read_text()


def submit(client, path, data, to=None, **options):
    client.get(path)
    return client.post(to or path, data=data | {"csrfmiddlewaretoken": client.cookies["csrftoken"]}, **options)


def make_first_account(client, log):
    link = wait_for(lambda: re.search(r"/first-account/\S+", log.read_text()))[0]
    submit(client, link, {"username": "first", "password1": "k3 long phrase", "password2": "k3 long phrase"})

import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from batches.findings import actions
from batches.models import Action, Capture, Check, Finding, Job, Worker
from batches.models.jobs import any_worker_alive
from pricedesk.accounts.models import ApiToken
from tests.running import ROOT, cluster, database_url, environment, in_threads, serving, settled, wait_for
from tests.world import batch, prices


def all_at(price, count):
    return " ".join(f"I{n}={price}" for n in range(count))


def parent_of(pid):
    return int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


def has_run_a_query(pid):
    """The first starts polars' pool of threads, which a forked child would wait on for ever."""
    for thread in Path(f"/proc/{pid}/task").glob("*/comm"):
        with suppress(OSError):  # It has ended.
            if thread.read_text().startswith(("polars-0", "async-executor", "tokio")):
                return True
    return False


def test_a_real_worker_takes_the_inbox_and_survives_being_killed(live_world, tmp_path):
    world, inbox = live_world, tmp_path / "inbox"
    world.feed("pos", "A")
    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_INBOX=inbox, PRICEDESK_INBOX_SETTLE_SECONDS=0):
        wait_for(any_worker_alive)
        wait_for((inbox / "pos").exists)
        (inbox / "pos/till.csv").write_text(prices(all_at(1, 5000)))
        wait_for((inbox / "pos/done/till.csv").exists)
        wait_for(settled)

        right = prices(all_at(2, 5000))
        world.send(batch=batch(all_at("1>2", 5000), effective=world.today), shelf=right, digital=right, run=False)
        running = wait_for(Job.objects.filter(kind=Job.Kind.CHECK_STORE, claim__isnull=False).first)
        sentinel = parent_of(running.claimed_pid)
        os.kill(running.claimed_pid, signal.SIGKILL)
        wait_for(Check.objects.filter(state="done").exists, seconds=120)
        wait_for(settled)
        if sys.platform == "linux":
            successor = Job.objects.get(pk=running.pk).claimed_pid
            assert list(map(has_run_a_query, (successor, sentinel, parent_of(sentinel)))) == [True, False, False]
    assert (Finding.objects.count(), Action.objects.count(), world.check().exceptions) == (5000, 5000, 5000)
    assert not Worker.objects.exists()


STOPPED_WHILE_WRITING = """
import os, signal, time, django
django.setup()
from unittest.mock import patch
from django.db import transaction
from batches.jobs.queue import wake
from batches.worker import supervisor

def chore():
    wake(1)
    with transaction.atomic():
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)

with patch("batches.worker.runner.sweep", chore):
    supervisor.supervise(should_stop=lambda: False)
"""


def test_a_worker_stops_cleanly_while_its_supervisor_holds_the_write_lock(live_world, tmp_path):
    variables = {"DATABASE_URL": database_url(), "DJANGO_SETTINGS_MODULE": "pricedesk.settings", "PYTHONPATH": ROOT}
    with cluster(tmp_path / "log", [sys.executable, "-c", STOPPED_WHILE_WRITING], **variables) as process:
        assert process.wait(60) == 0, (tmp_path / "log").read_text()
    assert not Worker.objects.exists()


@pytest.fixture
def other_copy(tmp_path):
    (package := tmp_path / "pricedesk").mkdir()
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text("print('the other copy')")
    return tmp_path


def test_serve_runs_its_own_worker_in_a_folder_with_another_copy(live_world, other_copy):
    with serving(other_copy, DATABASE_URL=database_url()) as (_, _, log):
        wait_for(lambda: any_worker_alive() or "the other copy" in log.read_text())
    assert "the other copy" not in log.read_text()


def test_a_checkout_gives_way_only_to_a_copy_that_pythonpath_names(other_copy):
    def version(path):
        command = [sys.executable, "-m", "pricedesk", "--version"]
        return subprocess.check_output(command, env=environment(PYTHONPATH=path), cwd=ROOT, text=True)

    assert version(other_copy) == "the other copy\n"
    assert version(other_copy / "unrelated").startswith("pricedesk ")


def test_people_and_stores_at_once_lose_and_repeat_nothing(live_world, tmp_path):
    world = live_world
    web, right = world.feed("digital", chain_wide=True), prices(all_at(2, 20))
    world.send_on(web, prices(all_at(1, 20)))
    for store in "ABC":
        world.send(store, shelf=right, pos=right)
    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_WORKERS=3):
        text = batch(all_at("1>2", 20), effective=world.today)
        uploads = in_threads(lambda _: world.send("ABC", batch=text, run=False), range(4))
        assert len(set(uploads)) == 1
        wait_for(settled)
        assert (Finding.objects.count(), [len(world.queue(store)) for store in "ABC"]) == (20, [20, 20, 20])

        world.send("A", pos=prices(all_at(2, 21)), run=False)
        receipts = in_threads(
            lambda _: actions.act(world.head_office, Finding.objects.all(), Action.Kind.RETRY, "Asked."), range(6)
        )
        wait_for(settled)
    assert sorted(len(receipt.done) for receipt in receipts) == [0, 0, 0, 0, 0, 20]
    assert Finding.objects.filter(state="retry_requested").count() == 20


def test_over_http_twenty_people_act_while_two_captures_arrive_twice(live_world, tmp_path):
    world, right = live_world, prices(all_at(2, 2000))
    world.send(batch=batch(all_at("1>2", 2000), effective=world.today), shelf=prices(all_at(1, 2000)), digital=right)
    world.send(pos=right)
    people = [world.person(username=f"desk{n}") for n in range(20)]
    tokens = [ApiToken.objects.create(user=user, name="test")[1] for user in [*people, world.head_office]]
    ids = list(Finding.objects.unsettled().order_by("pk").values_list("pk", flat=True))
    captures = [{"shelf": prices(all_at(1, 2001))}, {"pos": prices(all_at(2, 2001))}] * 2

    def post(token, path, **content):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(f"{address}/api/v1/{path}", headers=headers, timeout=120, trust_env=False, **content)

    def take_part(n):
        if n >= 20:
            files = {role: (f"{role}.csv", text) for role, text in captures[n - 20].items()}
            return [post(tokens[20], "uploads/", data={"store": "A"}, files=files).status_code]
        wishes = [(ids[0], "retry"), (ids[1], "comment"), *((ids[10 + 3 * n + k], "resolve") for k in range(3))]
        return [
            post(tokens[n], f"findings/{pk}/actions/", json={"kind": kind, "note": "Done."}).status_code
            for pk, kind in wishes
        ]

    with serving(tmp_path, DATABASE_URL=database_url(), PRICEDESK_WORKERS=2) as (address, _, _):
        wait_for(any_worker_alive)
        answers = Counter(status for statuses in in_threads(take_part, range(24)) for status in statuses)
        wait_for(settled)
    # All twenty try to claim one finding. Only a file that reopens it lets a second of them succeed.
    retries = 1 + Action.objects.filter(finding=ids[0], kind="reopened").count()
    by_people = Counter(Action.objects.filter(actor__in=people).values_list("kind", flat=True))
    assert 1 <= by_people["retry"] <= retries
    assert (by_people["comment"], by_people["resolve"]) == (20, 60)
    assert answers == {201: by_people.total(), 409: 100 - by_people.total(), 202: 2, 200: 2}
    assert (Finding.objects.unsettled().count(), Capture.objects.count(), world.check().state) == (2001, 5, "done")
    # The new files' extra item is in no batch, and its till is above its tag.
    assert list(Finding.objects.filter(batch=None).values_list("product__code", "overcharging")) == [("I2000", True)]

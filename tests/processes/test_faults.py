"""Break real processes on purpose. PRICEDESK_TEST_KILLS=50 kills more often."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

import psycopg
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from batches.models import Action, Check, Finding, Job, Result, Store, SurfaceState, Upload, Worker
from batches.readers.records.record import Reader
from evaluation.benchmarks import data
from evaluation.benchmarks.postgres import programs, scratch_server
from tests.compatibility.release import HERE
from tests.compatibility.test_releases import evidence_in, lost
from tests.running import COMMAND, cluster, database_url, empty_database, environment, run, settled, wait_for
from tests.world import RECORD, prices

KILLS = int(os.environ.get("PRICEDESK_TEST_KILLS", "3"))
ROLES = ("batch", "shelf", "pos", "digital")
RESTORE_WITHOUT_MIGRATING = """
import os, sys, django.core.management, unittest.mock
os.environ["DJANGO_SETTINGS_MODULE"] = "pricedesk.settings"
django.setup()
with unittest.mock.patch("pricedesk.ops.backups.call_command"):
    django.core.management.call_command("restore", sys.argv[1])
"""


def files_of_a_night(folder, items):
    labels = data.one_store(folder, items, seed=1, day=timezone.now().date())
    return {role: (folder / f"{role}.csv").read_bytes() for role in ROLES}, labels


def open_store(world, code):
    """In a zone of its own, so that its prices are not held against the others'."""
    world.stores[code] = Store.objects.create(code=code, currency="EUR", time_zone="UTC", price_zone=code)
    return [code]


def all_that_is_kept(code):
    findings = Finding.objects.filter(store__code=code)
    return {
        "findings": sorted(findings.values_list("product__code", "status", "state", "surfaces", "gap_minor")),
        "actions": sorted(Action.objects.filter(finding__in=findings).values_list("finding__product__code", "kind")),
        "checks": [(check.state, check.counts) for check in Check.objects.filter(store__code=code)],
        "results": Result.objects.filter(store__code=code).count(),
        "history": SurfaceState.objects.filter(store__code=code).count(),
    }


def done_under_fire(give_work, lasts, log):
    """Give stores work until the worker has been killed in the middle of it often enough. Returns their codes."""
    chance, hits, codes = Random(1), 0, []
    with ExitStack() as workers:
        workers.enter_context(cluster(log, DATABASE_URL=database_url()))
        while hits < KILLS:
            codes.append(f"S{len(codes)}")
            give_work(codes[-1])
            held = Job.objects.exclude(claim=None).exclude(kind__in=Job.ERRANDS)
            wait_for(lambda held=held: held.exists() or settled())
            time.sleep(chance.uniform(0, lasts * 0.7))
            if job := held.first():
                hits += 1
                if hits % 3:
                    os.kill(job.claimed_pid, signal.SIGKILL)
                else:
                    workers.close()
                    # The whole machine is gone. This stands for the minute that its leases last.
                    held.update(claimed_until=timezone.now())
                    workers.enter_context(cluster(log, DATABASE_URL=database_url()))
            wait_for(settled, seconds=120)
    return codes


def test_kills_at_random_points_change_nothing(live_world, tmp_path):
    world = live_world
    night, labels = files_of_a_night(tmp_path / "night", 4000)
    started = time.monotonic()
    world.send(open_store(world, "calm"), **night)
    lasts, undisturbed = time.monotonic() - started, all_that_is_kept("calm")
    assert {code: status for code, status, *_ in undisturbed["findings"]} == labels

    sent = done_under_fire(
        lambda code: world.send(open_store(world, code), run=False, **night), lasts, tmp_path / "log"
    )
    assert set(Upload.objects.values_list("state", flat=True)) == {"done"}
    for code in sent:
        assert all_that_is_kept(code) == undisturbed, code


def test_kills_at_random_points_of_a_withdrawal_change_nothing(live_world, tmp_path):
    world = live_world
    night, labels = files_of_a_night(tmp_path / "night", 1000)
    not_the_till = night["digital"] + b"\n"

    def take_one_back(code):
        world.send(open_store(world, code), run=False, **night)
        wait_for(settled)
        mistake = world.send([code], run=False, pos=not_the_till)
        wait_for(settled)
        mistake.refresh_from_db()
        world.withdraw(mistake, run=False)

    world.send(open_store(world, "calm"), **night)
    mistake = world.send(["calm"], pos=not_the_till)
    assert Finding.objects.filter(state="verified").exists()
    started = time.monotonic()
    world.withdraw(mistake)
    lasts, undisturbed = time.monotonic() - started, all_that_is_kept("calm")
    assert {code: status for code, status, state, *_ in undisturbed["findings"] if state == "open"} == labels

    for code in done_under_fire(take_one_back, lasts, tmp_path / "log"):
        assert all_that_is_kept(code) == undisturbed, code


@pytest.mark.usefixtures("db")
def test_kills_at_random_points_of_an_upgrade_lose_nothing(tmp_path):
    backup, chance, hits = HERE / "0.1.0/backup.zip", Random(1), 0
    with empty_database() as url:
        there = {"PRICEDESK_HOME": tmp_path, "DATABASE_URL": url}
        subprocess.run([sys.executable, "-c", RESTORE_WITHOUT_MIGRATING, backup], env=environment(**there), check=True)
        while hits < KILLS:
            with subprocess.Popen([*COMMAND, "migrate"], env=environment(**there), stdout=subprocess.PIPE) as upgrade:
                if not any(b"OK" in line for line in upgrade.stdout):
                    assert upgrade.wait() == 0
                    break
                time.sleep(chance.uniform(0, 3 / KILLS))
                hits += upgrade.poll() is None
                upgrade.kill()
        for command in (["migrate"], ["backup", tmp_path / "migrated.zip"]):
            done = run(*command, **there)
            assert done.returncode == 0, done.stderr
    assert hits
    assert lost(evidence_in(backup), evidence_in(tmp_path / "migrated.zip")) == []


def test_work_goes_on_after_an_idle_worker_is_killed(live_world, tmp_path):
    log = tmp_path / "log"
    with cluster(log, DATABASE_URL=database_url()):
        worker = wait_for(lambda: re.search(r"ready for work at (\d+)", log.read_text()))[1]
        wait_for(Worker.objects.exists)
        wait_for(settled)
        time.sleep(1)
        os.kill(int(worker), signal.SIGKILL)
        upload = live_world.send(record=RECORD, run=False)
        wait_for(upload.checks.filter(state="done").exists)
    assert live_world.check(reference=upload.checks.get().batch.reference).exceptions


def test_a_file_that_kills_its_worker_fails_after_three_tries(live_world, llm, tmp_path):
    def kill_the_caller(message):
        with suppress(ProcessLookupError):
            os.kill(Job.objects.get(kind=Job.Kind.READ_UPLOAD, claim__isnull=False).claimed_pid, signal.SIGKILL)
        connection.close()

    llm.answer = kill_the_caller
    upload = live_world.send(record=RECORD, options={"reader": Reader.LLM}, run=False)
    with cluster(tmp_path / "log", DATABASE_URL=database_url()):
        wait_for(Upload.objects.filter(state="failed").exists, seconds=120)
        after = live_world.send("B", record=RECORD, run=False)
        wait_for(after.checks.filter(state="done").exists)
    upload.refresh_from_db()
    assert (len(llm.requests), live_world.status().readiness) == (3, "not_ready")
    assert "The worker died or ran out of time on each of 3 tries" in upload.error


def test_clusters_share_a_night_and_slow_work_holds_up_no_other_store(live_world, llm, tmp_path):
    if connection.vendor == "sqlite":
        pytest.skip("More than one cluster needs PostgreSQL.")
    world, answered = live_world, threading.Event()
    night, labels = files_of_a_night(tmp_path / "night", 2000)
    llm.answer = lambda message: answered.wait(120) and None
    slow = world.send("A", record=RECORD, options={"reader": Reader.LLM}, run=False)
    # A pipe in place of the stored file takes as long to read as we like.
    huge = world.send("B", pos=prices("X=1"), run=False)
    sha256 = huge.files.get().sha256
    (pipe := Path(default_storage.path(f"originals/{sha256[:2]}/{sha256}"))).unlink()
    os.mkfifo(pipe)

    logs = [tmp_path / "one.log", tmp_path / "two.log"]
    variables = {"DATABASE_URL": database_url(), "PRICEDESK_WORKERS": 2}
    try:
        with cluster(logs[0], **variables):
            wait_for(lambda: Upload.objects.filter(state="running").count() == 2)
            with cluster(logs[1], **variables):
                wait_for(lambda: Worker.objects.count() == 2)
                world.send(open_store(world, "first"), run=False, **night)
                wait_for(Check.objects.filter(state="done").exists)
                assert {Upload.objects.get(pk=each.pk).state for each in (slow, huge)} == {"running"}

                answered.set()
                with pipe.open("w") as first_reading:
                    pipe.unlink()
                    pipe.write_text(prices("X=1"))
                    first_reading.write(prices("X=1"))
                wait_for(settled, seconds=120)
                for number in range(16):
                    world.send(open_store(world, f"S{number}"), run=False, **night)
                wait_for(settled, seconds=120)
    finally:
        answered.set()
        pipe.unlink()

    done = [re.findall(r"check=(\d+) store=S\d+ state=done", log.read_text()) for log in logs]
    checks = Check.objects.filter(store__code__startswith="S")
    assert all(done)
    assert Counter(map(int, done[0] + done[1])) == dict.fromkeys(checks.values_list("pk", flat=True), 1)
    assert Finding.objects.filter(store__code__startswith="S").count() == 16 * len(labels)


@pytest.mark.skipif(programs() is None, reason="PostgreSQL's server is not installed.")
def test_postgresql_crashes_in_the_middle_of_a_night(tmp_path):
    _, labels = files_of_a_night(tmp_path / "night", 4000)
    stores = data.write_stores(tmp_path / "stores.csv", 6)
    files = [f"--{role}={tmp_path / 'night' / role}.csv" for role in ROLES]
    with scratch_server() as server:
        variables = {"DATABASE_URL": server.new_database(), "PRICEDESK_HOME": tmp_path / "home"}

        def ask(query):
            with psycopg.connect(variables["DATABASE_URL"]) as database:
                return database.execute(query).fetchall()

        for command in (
            ["migrate"],
            ["ingest", f"--stores={tmp_path}/stores.csv", "--wait"],
            *(["ingest", f"--store={store}", *files] for store in stores),
        ):
            assert run(*command, **variables).returncode == 0
        with cluster(tmp_path / "log", **variables, PRICEDESK_WORKERS=2):
            for kind, how in (("read_upload", "immediate"), ("check_store", "fast")):
                wait_for(
                    lambda kind=kind: ask(f"SELECT 1 FROM batches_job WHERE claim IS NOT NULL AND kind = '{kind}'")
                )
                server.stop(how)
                server.start()
            wait_for(lambda: not ask("SELECT 1 FROM batches_job WHERE wanted OR claim IS NOT NULL"), seconds=180)
        found = ask(
            "SELECT s.code, p.code, f.status FROM batches_finding f JOIN batches_action a ON a.finding_id = f.id "
            "JOIN batches_store s ON s.id = f.store_id JOIN batches_product p ON p.id = f.product_id "
            "WHERE a.kind = 'opened'"
        )
        assert ask("SELECT state, count(*) FROM batches_check GROUP BY 1") == [("done", 6)]
    assert sorted(found) == sorted((store, *label) for store in stores for label in labels.items())

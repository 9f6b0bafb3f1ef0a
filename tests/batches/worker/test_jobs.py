import uuid

import pytest
from django.db import transaction
from django.utils import timezone
from django_q.models import OrmQ

from batches.checks import run as checking
from batches.intake import saving
from batches.jobs.checks import request_checks
from batches.models import Batch, Finding, Job, Upload
from batches.worker import runner
from tests.world import RECORD, batch, prices


@pytest.fixture
def clear(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2")
    OrmQ.objects.all().delete()
    return world


def check_job(world):
    return Job.objects.get(kind=Job.Kind.CHECK_STORE, target=world.stores["A"].pk)


def broken(*args, **kwargs):
    raise RuntimeError("secret detail")


def test_requests_merge_and_a_task_delivered_twice_runs_once(clear):
    for _ in range(3):
        request_checks([clear.stores["A"].pk])
    assert (OrmQ.objects.count(), clear.check().route) == (1, "unknown")
    assert runner.run_pending() == 1
    checked_at = clear.check().checked_at
    clear.at(0, "05:01")
    runner.run(check_job(clear))
    assert (clear.check().route, clear.check().checked_at) == ("clear", checked_at)


def test_a_request_rolls_back_with_its_transaction(clear):
    with transaction.atomic():
        request_checks([clear.stores["A"].pk])
        transaction.set_rollback(True)
    assert (OrmQ.objects.count(), check_job(clear).wanted) == (0, False)


def test_a_check_that_keeps_failing_says_so_and_stores_nothing(clear, monkeypatch):
    monkeypatch.setattr(checking, "save_checks", broken)
    clear.at(0, "06:00").show(pos="X=1")
    check = clear.check()
    assert (check.state, check.route, clear.status().readiness) == ("failed", "unknown", "not_ready")
    assert "(RuntimeError) stopped it on each of 3 tries" in check.error
    assert (clear.verdicts(), Finding.objects.count()) == (["aligned"], 0)
    monkeypatch.undo()
    clear.at(0, "06:10").show(pos="X=1")
    assert clear.check().route == "retry"


def test_an_upload_that_fails_while_saving_leaves_nothing(world, monkeypatch):
    monkeypatch.setattr(saving, "save_capture", broken)
    upload = world.send(record=RECORD)
    assert (upload.state, Batch.objects.count(), "secret" in upload.error) == ("failed", 0, False)
    monkeypatch.undo()
    assert world.send(record=RECORD).state == "done"


def test_a_file_that_kills_the_worker_fails_after_three_tries(world):
    upload = world.send(record=RECORD, run=False)
    for attempt in (1, 2, 3):
        assert Job.objects.get().wanted
        Job.objects.update(wanted=False, attempts=attempt, claim=uuid.uuid4(), claimed_until=timezone.now())
        runner.sweep()
    upload.refresh_from_db()
    assert (upload.state, "The worker died" in upload.error, Job.objects.get().wanted) == ("failed", True, False)


def test_a_run_that_has_lost_its_claim_publishes_nothing(clear, monkeypatch):
    rows = checking.Assessment

    def taken_over(*args):
        Job.objects.filter(kind=Job.Kind.CHECK_STORE).update(
            claim=uuid.uuid4(), claimed_until=timezone.now() + runner.LEASE
        )
        return rows(*args)

    monkeypatch.setattr(checking, "Assessment", taken_over)
    clear.at(0, "06:00").show(pos="X=1")
    assert (clear.check().state, Finding.objects.count()) == ("running", 0)


def test_data_that_arrives_during_a_run_keeps_the_route_unknown(clear, monkeypatch):
    rows = checking.Assessment
    monkeypatch.setattr(checking, "Assessment", lambda *args: request_checks([clear.stores["A"].pk]) and rows(*args))
    request_checks([clear.stores["A"].pk])
    runner.run(check_job(clear))
    assert (clear.check().route, check_job(clear).wanted) == ("unknown", True)


def test_a_lost_wake_up_is_replaced(clear):
    Job.objects.filter(pk=check_job(clear).pk).update(wanted=True)
    runner.sweep()
    assert OrmQ.objects.count() == 1


def test_files_that_have_come_and_are_not_yet_read_are_never_late(world):
    world.at(0, "12:00").send(batch=batch("X=1>2"), run=False)
    assert runner.run_next()
    upload = world.send(run=False, **dict.fromkeys(("shelf", "pos", "digital"), prices("X=2")))
    reading_job = Job.objects.filter(kind=Job.Kind.READ_UPLOAD, target=upload.pk)
    reading_job.update(wanted=False)  # As if another worker had it.
    world.send("B", batch=batch("X=1>2"))
    assert (world.check("A").state, world.check("B").state) == ("queued", "done")
    reading_job.update(wanted=True)
    runner.run_pending()
    assert (world.check().route, Finding.objects.filter(store__code="A").count()) == ("clear", 0)


def test_a_check_does_not_wait_for_a_file_for_ever(clear):
    upload = clear.send(pos=prices("X=1"), run=False)
    Job.objects.filter(kind=Job.Kind.READ_UPLOAD, target=upload.pk).update(wanted=False)
    request_checks([clear.stores["A"].pk])
    assert runner.run_pending() == 0
    Job.objects.update(turn_at=timezone.now() - runner.CHECK_WAITS_FOR_FILES)
    assert (runner.run_pending(), clear.status().readiness) == (1, "unknown")


def test_one_stores_files_are_read_in_turn_and_hold_up_no_other_stores(world):
    first, second, other = (
        world.send(to, run=False, **{role: prices("X=2")}) for to, role in (("A", "pos"), ("A", "shelf"), ("B", "pos"))
    )
    held = Job.objects.filter(kind=Job.Kind.READ_UPLOAD, target=first.pk)
    held.update(wanted=False, claim=uuid.uuid4())  # As if another worker had it.
    runner.run_pending()
    assert list(Upload.objects.filter(state="done")) == [other]
    held.update(wanted=True, claim=None)
    runner.run_pending()
    assert list(Upload.objects.filter(state="done")) == [other, second, first]


def test_a_store_that_has_waited_is_checked_before_other_stores_files_are_read(world):
    world.send("AB", run=False, batch=batch("X=1>2"))
    runner.run_next()
    for store in "AB":
        world.send(store, run=False, **dict.fromkeys(("shelf", "pos", "digital"), prices("X=2")))
    Job.objects.filter(kind=Job.Kind.CHECK_STORE).update(turn_at=timezone.now())
    assert runner.run_next()
    assert runner.run_next()
    assert (world.check("A").route, Upload.objects.filter(state="queued").count()) == ("clear", 1)

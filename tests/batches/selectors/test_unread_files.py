"""From the moment a file comes until its check is done, nothing says that all is well, and nothing calls it late."""

from itertools import count

import pytest
from django.db import connection, transaction
from django.test import Client

from batches.feeds import lateness
from batches.intake.inbox import Inbox
from batches.models import FeedAlert, Finding, Job, PendingFile
from batches.worker import runner
from tests.world import batch, prices


@pytest.fixture
def ready(world):
    world.send("AB", batch=batch("X=1>2"))
    for store in "AB":
        world.show(store, "X=2")
    assert world.status().readiness == "ready"
    return world.at(0, "05:30")


@pytest.fixture
def client(ready):
    signed_in = Client()
    signed_in.force_login(ready.head_office)
    return signed_in


def with_the_worker_at_each_query(world, look):
    """What `look` gives when a wrong file is read and checked just before its first query, its second, and so on."""
    for turn in count():
        queries = count()

        def cut_in(execute, *arguments, turn=turn, queries=queries):
            if next(queries) == turn:
                runner.run_pending()
            return execute(*arguments)

        with transaction.atomic():
            world.send(pos=prices("X=3"), run=False)
            with connection.execute_wrapper(cut_in):
                yield look()
            transaction.set_rollback(True)
        if next(queries) <= turn:
            return


def test_a_store_is_never_ready_in_between(ready):
    assert set(with_the_worker_at_each_query(ready, lambda: ready.status().readiness)) == {"unknown", "not_ready"}


def test_an_empty_queue_never_looks_complete_in_between(ready, client):
    pages = with_the_worker_at_each_query(ready, lambda: client.get("/queue/").text)
    assert all("This list is not complete" in page or 'data-total="1"' in page for page in pages)


def test_routes_are_unknown_until_the_file_is_read_even_if_it_is_then_refused(ready, client):
    def routes():
        check, lists = ready.check(), f"/api/v1/batches/{ready.check().batch_id}/exceptions/"
        paths = [f"/api/v1/checks/{check.pk}/", f"/api/v1/checks/{check.pk}/exceptions/", lists, f"{lists}?store=B"]
        cleared = client.get("/api/v1/checks/?route=clear").json()["results"]
        return [client.get(path).json()["route"] for path in paths], len(cleared)

    ready.send(pos="no,such,columns\n1,2,3\n", run=False)
    assert routes() == (["unknown", "unknown", "unknown", "clear"], 1)
    runner.run_pending()
    assert routes() == (["clear"] * 4, 2)


def test_a_file_in_the_watched_folder_has_come_for_its_own_store(world, tmp_path):
    feed, inbox = world.feed("pos", "AB", file_pattern="till_{store}.csv"), Inbox(tmp_path, 3600)
    for store in "AB":
        world.at(-1, "05:00").send_on(feed, prices("X=1"), f"till_{store}.csv")
    world.at(0, "05:00").send("AB", batch=batch("X=1>2"))
    for store in "AB":
        world.show(store, shelf="X=2", digital="X=2")
    inbox.scan()
    (tmp_path / "pos/till_A.csv").write_text(prices("X=2"))
    inbox.scan()
    lateness.start()
    world.at(0, "08:30")
    assert "A file is coming in" in [reason.text for reason in world.status().reasons]
    assert [each.store.code for model in (Finding, FeedAlert) for each in model.objects.all()] == ["B", "B"]

    inbox.settle_seconds = 0
    inbox.scan()
    runner.run_pending()
    assert (world.status().readiness, PendingFile.objects.count(), Job.objects.filter(wanted=True).count()) == (
        "ready",
        0,
        0,
    )


def test_a_file_in_the_watched_folder_counts_while_no_worker_runs(ready, client, settings, tmp_path):
    settings.INBOX = tmp_path
    feed = ready.feed("pos", "AB", file_pattern="till_{store}_*.csv")
    (tmp_path / feed.code).mkdir()
    for name in ("till_A_2.csv", "till_B_2.csv.part", "till_Z_2.csv"):
        (tmp_path / feed.code / name).write_text(prices("X=3"))
    assert [(r.readiness, r.text) for r in ready.status().reasons] == [("unknown", "A file is coming in")]
    assert ready.status("B").readiness == "ready"
    assert ["This list is not complete" in client.get(f"/queue/?store={code}").text for code in "AB"] == [True, False]

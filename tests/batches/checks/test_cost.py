"""A night's work follows what changed, and not the size of the range or the length of the past."""

from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batches.captures import extracts
from batches.captures.checkpoints import EVERY
from batches.checks.view import StoreView
from batches.jobs.checks import request_checks
from batches.lib import clock
from batches.models import Promotion
from batches.prices import timeline
from batches.worker import runner
from tests.world import batch, day, prices


def rows_stored():
    return sum(model._base_manager.count() for model in apps.get_app_config("batches").get_models(True))


def test_the_rows_of_a_night_do_not_follow_the_size_of_the_range(world):
    written = []
    for store, size in (("A", 30), ("B", 3000)):
        steady = " ".join(f"I{number}={number}.29" for number in range(size))
        world.at(0, "05:00").show(store, f"{steady} X{store}=1")
        before = rows_stored()
        world.at(1, "05:00").show(store, f"{steady} X{store}=1", pos=f"{steady} X{store}=1.10")
        written.append(rows_stored() - before)
    assert written[0] == written[1]


def test_a_nightly_list_of_promotions_is_stored_as_its_changes_and_once_for_all_stores(world):
    feed = world.feed("promotions")
    for night in range(5):
        rows = "".join(f"P{number},all,2,{day(-30)},{day(90)}\n" for number in range(night, night + 100))
        world.at(night, "04:00").send_on(feed, f"item_ref,scope,price,starts_on,ends_on\n{rows}")
    ends = {each.code: each.terms.ends_on for each in StoreView(world.stores["B"], clock.now()).book.dated}
    assert (Promotion.objects.count(), len(ends)) == (104, 104)
    assert [ends[f"P{number}"] for number in (0, 3, 4, 103)] == [day(0), day(3), day(90), day(90)]


def test_a_check_reads_no_more_after_many_nights_than_after_a_few(world, monkeypatch):
    def reads_of_a_check():
        opened.clear()
        request_checks([world.stores["A"].pk])
        with CaptureQueriesContext(connection) as queries:
            runner.run_next()
        return len(queries), len(opened)

    opened, cost, feed = [], {}, world.feed("pos", "A", partial=True)
    load, lines_of = extracts.load, timeline.lines_of
    monkeypatch.setattr(extracts, "load", lambda sha256: opened.append(sha256) or load(sha256))
    monkeypatch.setattr(timeline, "lines_of", lambda of: opened.append(of) or lines_of(of))
    for night in range(6 * EVERY):
        world.at(night, "04:00").send(batch=batch(f"X{night}=1>2", f"B{night}", day(night)), run=False)
        world.send_on(feed, prices(f"X{night}=2"))
        every = " ".join(f"X{number}=2" for number in range(night + 1))
        world.show(shelf=every, digital=every)
        if night + 1 in (3 * EVERY, 6 * EVERY):
            cost[night + 1] = reads_of_a_check()
    assert (world.status().readiness, world.status().coverage) == ("ready", (6 * EVERY, 6 * EVERY))
    assert cost[6 * EVERY] == cost[3 * EVERY]

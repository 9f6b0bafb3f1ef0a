"""Day 0 is a Saturday."""

from datetime import time

import pytest

from batches.feeds import lateness
from batches.intake.submit import NotAccepted
from batches.models import FeedAlert, Store
from batches.selectors.readiness import worst_first
from tests.world import batch, day, moment, prices


def edit(world, **settings):
    upload = world.send("", stores=f"store,{','.join(settings)}\nA,{','.join(settings.values())}\n")
    world.stores["A"].refresh_from_db()
    return upload


def till(world, store="A"):
    return world.status(store).feeds[1].arrival


def late_alerts():
    alerts = FeedAlert.objects.standing().filter(kind="late")
    return sorted(f"{alert.feed.code} {alert.store.code if alert.store else 'chain'}" for alert in alerts)


@pytest.fixture
def wrong_till(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", pos="X=1")
    return world


@pytest.mark.parametrize(("closed_on", "reopens"), [("Sun", 2), (f"Sun Mon Tue {day(4)}", 5)])
def test_no_file_is_late_until_the_hour_of_the_next_open_day(world, closed_on, reopens):
    edit(world, closed_on=closed_on)
    world.send_on(world.feed("pos", "A"), prices("X=2"))
    world.send_on(world.feed("batch", "A", expected_by=time(6, 30)), batch("X=1>2"))
    lateness.start()

    world.at(1, "12:00")
    assert (world.status().readiness, till(world), late_alerts()) == ("closed", "closed", [])
    world.at(reopens, "06:00")
    assert (till(world), late_alerts()) == ("awaited", [])
    assert "The file of batch is awaited" in [reason.text for reason in world.status().reasons]
    world.at(reopens, "07:01")
    assert (till(world), late_alerts()) == ("late", ["batch A", "pos A"])


def test_a_file_missed_before_a_closed_day_is_late_again_after_it(world):
    edit(world, closed_on="Mon")
    world.show(pos="X=2")
    assert [till(world.at(*when)) for when in ((1, "09:00"), (2, "09:00"), (3, "00:30"))] == ["late", "closed", "late"]


@pytest.mark.parametrize(("stores", "alerts"), [("A", []), ("AB", ["digital chain"])])
def test_a_chain_wide_feed_is_late_only_for_an_open_store(world, stores, alerts):
    edit(world, closed_on="Sun")
    world.send_on(world.feed("digital", stores, chain_wide=True), prices("X=2"))
    lateness.start()
    world.at(1, "12:00")
    assert (late_alerts(), world.status().feeds[2].arrival) == (alerts, "closed")


def test_a_closed_store_keeps_its_findings_and_comes_last(wrong_till):
    edit(wrong_till, closed_on="Sat")
    last = worst_first(Store.objects.all())[-1]
    assert (last.store.code, last.readiness) == ("A", "closed")
    assert [reason.text for reason in last.reasons] == ["Closed today", "1 open exception"]


def test_editing_closed_days_moves_deadlines(wrong_till):
    assert wrong_till.finding().due_at == moment(1, "05:00")
    edit(wrong_till, closed_on="Sun")
    assert wrong_till.finding().due_at == moment(2, "05:00")
    edit(wrong_till, closed_on="none")
    assert wrong_till.at(1, "06:00").status().counts["overdue"] == 1

    edit(wrong_till, closed_on=str(day(1)))
    assert wrong_till.status().counts["overdue"] == 0
    edit(wrong_till.at(2, "01:00"), closed_on="none")
    assert wrong_till.finding().due_at == moment(2, "05:00")


def test_the_time_that_a_store_was_inactive_makes_nothing_overdue(wrong_till):
    edit(wrong_till, active="no")
    assert wrong_till.at(30, "12:00").status().counts["overdue"] == 0
    edit(wrong_till, active="yes")
    assert wrong_till.finding().due_at == moment(31, "12:00")


def test_an_inactive_store_takes_no_files_and_is_never_late(world):
    feed = world.feed("pos", "AB", file_pattern="till_{store}.csv")
    world.send_on(feed, prices("X=2"), "till_B.csv")
    edit(world, active="no")
    lateness.start()
    world.at(1, "12:00")
    assert (late_alerts(), world.status().readiness) == (["pos B"], "closed")

    only_a = world.feed("shelf", "A")
    for send in (
        lambda: world.show(pos="X=2"),
        lambda: world.send_on(feed, prices("X=2"), "till_a.csv"),
        lambda: world.send_on(only_a, prices("X=2")),
    ):
        with pytest.raises(NotAccepted, match="Store A is inactive"):
            send()
    upload = world.send_on(world.feed("batch"), batch("X=1>2"))
    assert [store.code for store in upload.stores.all()] == ["B", "C"]


def test_a_store_with_captures_keeps_its_currency(world):
    assert edit(world, currency="USD").state == "done"
    world.show(pos="X=2")
    assert "Store A has prices in USD" in edit(world, currency="EUR").error

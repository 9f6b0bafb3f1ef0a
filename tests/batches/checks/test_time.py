from datetime import date, time

import pytest

from batches.intake.submit import NotAccepted
from batches.models import Check, Feed, Incident, Store
from batches.selectors.backlog import waiting_overcharges
from tests.world import RECORD, batch, day, prices


def test_a_batch_falls_due_at_midnight_in_each_stores_own_zone(world):
    Store.objects.filter(code="B").update(time_zone="America/New_York")
    world.send("AB", batch=batch("X=1>2", effective=day(1)))
    world.at(1, "00:01")
    assert [world.check(store).state for store in "AB"] == ["waiting", "not_due"]
    assert [world.check(store).needs_price_decision for store in "AB"] == [None, None]


def test_yesterdays_prices_raise_no_alarm_until_the_file_is_late(world):
    world.at(-1, "23:00").show(everywhere="X=1")
    world.at(0, "06:59").send(batch=batch("X=1>2"))
    assert (world.check().state, world.check().route, world.queue()) == ("waiting", "unknown", [])
    assert world.status().readiness == "unknown"
    world.at(0, "07:00")
    assert world.queue() == ["X not_determinable shelf+pos+digital open"]
    assert (world.check().route, Incident.objects.count()) == ("decide", 1)
    assert "due by 07:00" in world.finding().result.reason


def test_a_known_overcharge_shows_while_another_surface_is_awaited(world):
    world.at(-1, "23:00").show(everywhere="X=1 Y=1")
    world.at(0, "05:00").send(batch=batch("X=1>2 Y=1>2"))
    world.show(pos="X=2 Y=2")
    assert not waiting_overcharges(), "yesterday's tag is not known to be today's"
    world.show(shelf="X=1 Y=2")
    assert [(r.item.item_ref, r.overcharge_minor) for r in waiting_overcharges()] == [("X", 100)]
    assert (world.queue(), world.status().readiness, world.status().counts["overcharges"]) == ([], "not_ready", 1)


def test_tomorrows_prices_apply_from_midnight(world):
    feed = world.feed("pos", "A", exports_tomorrow=True)
    world.at(-1, "22:00").send_on(feed, prices("X=2"))
    world.at(0, "05:00").send(batch=batch("X=1>2") + batch("X=2>3", "B2", day(1)).partition("\n")[2])
    world.show(shelf="X=2", digital="X=2")
    world.at(0, "22:00").send_on(feed, prices("X=3"))
    assert (world.check().route, world.queue()) == ("clear", [])
    world.at(1, "05:00").show(shelf="X=3", digital="X=3")
    assert world.check(reference="B2").route == "clear"


def test_absence_is_missing_in_a_full_file_and_says_nothing_in_a_partial_one(world):
    world.send(batch=batch("X=1>2 Y=1>2"))
    world.show(everywhere="X=2 Y=2")
    world.at(0, "05:10").send(pos=prices("Y=2"), options={"partial": True})
    assert world.queue() == []
    world.at(0, "05:20").show(pos="Y=2")
    assert world.queue() == ["X not_determinable pos open"]


def test_a_feed_of_changes_that_leaves_an_item_out_has_missed_it(world):
    feed = world.feed("pos", "A", partial=True, expected_by=time(6))
    world.at(-3, "05:00").show(pos="X=1 Y=1")
    world.at(0, "05:00").send(batch=batch("X=1>2 Y=1>2"))
    world.show(shelf="X=2 Y=2", digital="X=2 Y=2")
    world.send_on(feed, prices("Y=2"))
    assert (world.check().state, world.queue()) == ("waiting", [])
    assert world.at(0, "06:00").queue() == ["X not_propagated pos open"]


def test_a_record_for_other_items_ends_nobodys_wait(world):
    world.at(-1, "23:00").show(everywhere="X=1")
    world.at(0, "05:00").send(batch=batch("X=1>2"))
    world.send(record=RECORD)
    assert world.check().state == "waiting"


def test_a_corrected_record_verifies_what_it_puts_right(world):
    world.send(record=RECORD)
    world.act("retry", "A-100")
    world.at(0, "06:00").send(record=RECORD.replace("till price 6.02", "till price 6.20"))
    assert (world.finding("A-300").state, world.history("A-100")[-1]) == ("verified", "reopened")
    assert Check.objects.count() == 1


def test_a_revision_supersedes_at_once_and_withdraws_what_it_drops(world):
    world.send(batch=batch("X=1>2 Y=1>2"))
    world.show(everywhere="X=1 Y=1")
    first, opened_at = world.check(), world.finding().opened_at
    world.send(batch=batch("X=1>3", effective=day(0)))
    assert (world.check().revision, world.queue()) == (2, ["X not_propagated shelf+pos+digital open"])
    first.refresh_from_db()
    assert (first.state, first.route) == ("superseded", "unknown")
    assert dict(first.results.filter(replaced_at=None).values_list("item__item_ref", "stage")) == {
        "X": "superseded",
        "Y": "withdrawn",
    }
    assert (world.finding("Y").state, world.finding().opened_at, world.finding().batch) == (
        "withdrawn",
        opened_at,
        world.check().batch,
    )


def test_an_older_export_sent_again_does_not_undo_a_revision(world):
    world.send(batch=batch("X=1>2"), name=f"batch_{day(0)}_0300.csv")
    world.send(batch=batch("X=1>3"), name=f"batch_{day(0)}_0400.csv")
    world.at(1, "05:00").send(batch=batch("X=1>2"), name=f"batch_{day(0)}_0300.csv")
    world.show(everywhere="X=3")
    assert (world.check().revision, world.check().route) == (2, "clear")


def test_a_batch_that_arrives_late_does_not_override_a_later_one(world):
    world.at(2, "05:00").send(batch=batch("X=2>3", "B2", day(2)))
    world.show(everywhere="X=3 Y=2")
    world.at(12, "05:00").show(everywhere="X=3 Y=2")
    world.send(batch=batch("X=1>2 Y=1>2"))
    assert (world.queue(), world.check().superseded_items, world.check().route) == ([], 1, "clear")


def test_after_a_week_a_batch_answers_only_for_items_with_a_finding(world):
    world.send(batch=batch("X=1>2 Y=1>2"))
    world.show(everywhere="X=2 Y=2")
    world.at(6, "05:00").show(everywhere="X=9 Y=2")
    assert world.queue() == ["X diverged shelf+pos+digital open"]
    world.at(9, "05:00").show(everywhere="X=2 Y=9")
    assert (world.finding().state, world.check().route, world.check().counts["aligned"]) == ("verified", "clear", 2)
    assert (world.finding("Y").kind, world.finding("Y").result.flags) == ("advisory", ("unannounced_change",))


def test_a_result_is_written_only_when_it_changes(world):
    world.send(batch=batch("X=1>2 Y=1>2"))
    world.show(everywhere="X=1 Y=2")
    updated_at = world.finding().updated_at
    world.at(1, "05:00").show(everywhere="X=1 Y=2")
    assert (world.verdicts("X"), world.verdicts("Y")) == (["not_propagated"], ["aligned"])
    assert (world.finding().updated_at, world.history()) == (updated_at, ["opened"])
    assert {capture.taken_at.day for capture in world.check().captures.all()} == {8}


@pytest.mark.parametrize(
    ("when", "arrival", "readiness"),
    [
        ((0, "23:00"), "fresh", "ready"),
        ((1, "06:00"), "awaited", "unknown"),
        ((1, "07:00"), "late", "not_ready"),
        ((2, "01:00"), "late", "not_ready"),
    ],
)
def test_a_missing_or_late_file_is_never_green(world, when, arrival, readiness):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2")
    status = world.at(*when).status()
    assert ({age.arrival for age in status.feeds}, status.readiness) == ({arrival}, readiness)
    assert {age.arrival for age in world.status("B").feeds} == {"missing"}


def test_a_batch_feed_with_an_hour_is_expected_daily(world):
    world.send_on(world.feed("batch", "A", expected_by=time(4)), batch("X=1>2"))
    world.at(1, "05:00").show(everywhere="X=2")
    assert [reason.text for reason in world.status().reasons] == ["The file of batch is late"]


def test_a_few_lines_do_not_stand_in_for_a_late_file(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2")
    world.at(3, "08:00").send(record=RECORD)
    world.send("B", pos=prices("Z=1"), options={"partial": True})
    assert {age.arrival for age in world.status().feeds} == {"late"}
    assert world.status("B").feeds[1].arrival == "missing"


@pytest.fixture
def till(world):
    """A feed of full files, due by 06:00. Yesterday's came, and the other surfaces have sent today's."""
    feed = world.feed("pos", "A", expected_by=time(6))
    world.send(batch=batch("X=1>2"))
    world.send_on(feed, prices("X=2 Y=5"))
    world.show(shelf="X=2", digital="X=2")
    world.at(1, "05:00").show(shelf="X=2", digital="X=2")
    return feed


def changes_feed(world, **options):
    return world.feed("pos", "A", code="changes", name="changes", partial=True, **options)


def test_a_partial_feeds_later_hour_hides_no_late_full_file(world, till):
    world.send_on(changes_feed(world, expected_by=time(18)), prices("Z=1"))
    assert [reason.text for reason in world.at(1, "08:00").status().reasons] == ["The till file is late"]


@pytest.mark.parametrize(("hour", "reasons"), [(time(7, 30), ["The file of changes is late"]), (None, [])])
def test_a_partial_feed_beside_a_full_one_is_late_by_its_own_hour(world, till, hour, reasons):
    changes = changes_feed(world, expected_by=hour)
    world.send_on(till, prices("X=2 Y=6"))
    assert [reason.text for reason in world.at(1, "08:00").status().reasons] == reasons
    world.send_on(changes, prices("Z=1"))
    assert world.status().readiness == "ready"


def test_a_partial_feeds_silence_clears_nothing_while_the_full_file_is_late(world, till):
    world.send(batch=batch("Y=4>5", effective=day(1), reference="B2"))
    world.at(1, "08:00").show(shelf="X=2 Y=5", digital="X=2 Y=5")
    world.send_on(changes_feed(world), prices("Z=1"))
    assert (world.finding("Y").status, world.check(reference="B2").late) == ("not_determinable", ("pos",))


def test_yesterdays_file_is_the_one_due_from_a_feed_that_exports_after_opening(world, till):
    Feed.objects.update(expected_by=time(18))
    assert [world.at(1, at).status().readiness for at in ("17:59", "18:00")] == ["ready", "not_ready"]


def test_a_stuck_export_is_marked(world):
    world.send(pos=prices("X=1"))
    world.at(1, "05:00").send(pos=prices("X=1"))
    assert world.status().feeds[1].arrival == "repeat"


def test_a_batch_postponed_before_it_is_due_never_fires(world):
    world.send(batch=batch("X=1>2", effective=day(1)))
    world.send(batch=batch("X=1>2", effective=day(4)))
    world.at(1, "05:00").show(everywhere="X=1")
    assert (world.queue(), world.check().state) == ([], "not_due")


def test_an_older_export_of_a_batch_is_no_revision(world):
    world.send(batch=batch("X=1>3"), name="b_20260306_1800.csv")
    upload = world.send(batch=batch("X=1>2"), name="b_20260306_0900.csv")
    assert (upload.outcome_sentences, Check.objects.count()) == (
        ["Batch B1 has a newer revision, which stands for 1 store."],
        1,
    )


def test_a_batch_with_no_day_takes_a_coming_one_from_its_name(world):
    upload = world.send(batch="batch,sku,new price\nB1,X,2\n", name=f"changes-{day(2)}.csv")
    assert (world.check().state, f"so {day(2)} is assumed" in upload.outcome_sentences[0]) == ("not_due", True)


def test_tomorrows_file_may_slip_past_midnight(world):
    world.at(0, "00:10").send_on(world.feed("pos", "A", exports_tomorrow=True), prices("X=2"))
    world.send(batch=batch("X=1>2"))
    world.show(shelf="X=2", digital="X=2")
    assert world.check().route == "clear"


def test_one_web_shop_has_one_midnight(world):
    Store.objects.filter(code="C").update(time_zone="America/New_York")
    world.at(0, "01:00").send_on(world.feed("digital", chain_wide=True), prices("X=2"))
    world.send("C", batch=batch("X=1>2"))
    world.at(0, "14:00").show("C", shelf="X=2", pos="X=2")
    assert (world.check("C").route, world.status("C").readiness) == ("clear", "ready")


def test_a_wild_effective_day_harms_no_later_check(world):
    world.show(everywhere="X=2")
    with pytest.raises(NotAccepted, match=r"in the year 1\."):
        world.send(batch=batch("X=2>3", "B2"), options={"effective_on": date.min})
    for number, wild in enumerate(("0100-01-01", "9999-12-31")):
        world.send(batch=batch("Y=2>3", f"W{number}", wild))
    world.send(batch=batch("X=1>2", "B3", day(0)))
    assert world.check(reference="B3").route == "clear"

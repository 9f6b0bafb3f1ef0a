"""The watchers on stored captures, and what a suspect one may and may not do."""

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile

from batches.feeds import lateness, normals
from batches.feeds.thresholds import set_for_watchers
from batches.findings.actions import InvalidAction
from batches.intake import repairs
from batches.intake.submit import Incoming, Submission, submit
from batches.models import Access, Capture, FeedAlert, Finding, Incident, Repair, Unread
from batches.readers.roles import Role
from batches.selectors.items import item_history
from batches.worker import runner
from tests.world import batch, day, prices

from .helpers import RANGE, cut_short, in_cents, renamed, standing, till, verdicts


def test_a_long_break_stays_suspect_under_one_alert_until_the_feed_recovers(world, feed):
    for number in range(9):
        world.at(number, "05:00").send_on(feed, cut_short(number))
    assert (standing(), Capture.objects.latest("pk").signals) == (["suspect"], ["row_drift"])
    assert "The till file is suspect" in [reason.text for reason in world.status().reasons]
    world.at(9, "05:00").send_on(feed, till(9))
    assert verdicts() == ["cold_start"] * 3 + ["ok"] + ["suspect"] * 9 + ["ok"]
    assert (standing(), FeedAlert.objects.count(), feed.events.count()) == ([], 1, 14)


def test_the_third_repeat_is_suspect_whatever_its_bytes(world, feed):
    header, *rows = till(-1).splitlines(keepends=True)
    for number in range(3):
        world.at(number, "05:00").send_on(feed, "".join([header, *rows[number:], *rows[:number]]))
    assert verdicts()[-3:] == ["repeat", "repeat", "suspect"]


def test_a_suspect_capture_clears_nothing_and_lists_its_exceptions_under_one_incident(world, feed):
    world.send(batch=batch("I1=2>2.49 I2=3.49>4 I30=30>31.49"))
    world.send_on(feed, cut_short(0))
    assert world.queue() == [
        "I1 not_determinable pos open",
        "I2 not_propagated pos open",
        "I30 not_determinable pos open",
    ]
    assert (world.check().route, str(Incident.objects.get())) == ("decide", "The till file for 07 Mar is suspect")
    assert all(f.incident and "suspect_capture" in f.result.flags for f in Finding.objects.all())
    assert world.finding("I1").result.reason == "The prices look right, but the file of the till is suspect."
    world.at(0, "05:30").send_on(feed, till(0))
    assert world.queue() == ["I2 not_propagated pos open"]


@pytest.mark.parametrize("shown", ["4.00", ""], ids=["as fixed", "not at all"])
def test_a_suspect_capture_neither_verifies_nor_hides_a_known_exception(world, feed, shown):
    world.send(batch=batch("I2=3.49>4"))
    world.send_on(feed, till(0))
    world.act("retry", "I2")
    world.at(1, "05:00").send_on(feed, cut_short(1, I2=shown))
    assert (world.queue(), world.check().exceptions) == (["I2 not_propagated pos retry_requested"], 1)
    assert world.status().readiness == "not_ready"
    world.at(2, "05:00").send_on(feed, till(2, I2="4.00"))
    assert world.finding("I2").state == "verified"


def test_a_suspect_capture_stays_out_of_price_history_until_it_is_accepted(world, feed):
    def history():
        return [state.price for state in item_history(world.stores["A"], "I0").states]

    world.send_on(feed, in_cents(0))
    assert (verdicts()[-1], history()) == ("suspect", [1_490_000])
    normals.accept([Capture.objects.latest("pk")], world.head_office, "A new currency.")
    runner.run_pending()
    assert history() == [1_490_000, 149_000_000]


def test_a_manager_accepts_a_new_normal_and_the_baseline_starts_again(world, feed):
    world.send(batch=batch("I1=2>2.49"))
    world.send_on(feed, cut_short(0))
    older = Capture.objects.latest("pk")
    world.at(1, "05:00").send_on(feed, cut_short(1))
    newest, manager = Capture.objects.latest("pk"), world.person(Access.MANAGER)
    for user, capture, note, error in (
        (world.person(Access.DESK), newest, "Real.", PermissionDenied),
        (manager, newest, " ", InvalidAction),
        (manager, older, "Real.", InvalidAction),
    ):
        with pytest.raises(error):
            normals.accept([capture], user, note)
    normals.accept([newest], manager, "A smaller range.")
    runner.run_pending()
    assert (world.check().route, world.queue(), standing()) == ("clear", [], [])
    assert [(event.kind, event.verdict, event.actor) for event in newest.events.all()] == [
        ("accepted", "", manager),
        ("verdict", "suspect", None),
    ]
    for number in range(2, 5):
        world.at(number, "05:00").send_on(feed, cut_short(number))
    assert verdicts()[-3:] == ["cold_start", "cold_start", "ok"]


def test_a_due_batch_explains_a_steep_rise(world, feed):
    doubled = {code: f"{2 * float(price):.2f}" for code, price in RANGE.items()}
    world.send(batch=batch(" ".join(f"{code}={RANGE[code]}>{price}" for code, price in doubled.items())))
    world.send_on(feed, till(0, **doubled))
    assert (verdicts()[-1], world.check().route) == ("ok", "clear")


def test_a_first_capture_is_held_against_the_other_surfaces_sent_with_it(world):
    world.send(shelf=in_cents(0), pos=till(0), digital=till(0))
    assert dict(Capture.objects.values_list("surface", "health")) == {
        "shelf": "suspect",
        "pos": "cold_start",
        "digital": "cold_start",
    }


def test_a_first_capture_is_held_against_other_stores(world):
    feed = world.feed("pos")
    for store, text in zip("ABC", (till(0), till(0), in_cents(0)), strict=True):
        world.send_on(feed, text, to=store)
    assert verdicts() == ["cold_start", "cold_start", "suspect"]


def test_a_feed_of_changes_may_be_small_or_empty(world):
    feed = world.feed("pos", "A", partial=True)
    for number, text in enumerate([till(0), prices("I1=2.59"), *[prices("")] * 4]):
        world.at(number, "05:00").send_on(feed, text)
    assert ("suspect" in verdicts(), standing()) == (False, [])


def test_a_feeds_own_threshold_outranks_the_chains(world, feed):
    set_for_watchers({"row_drop_pct": 60}, world.head_office)
    world.send_on(feed, cut_short(0))
    set_for_watchers({"row_drop_pct": 30}, world.head_office, feed)
    world.at(1, "05:00").send_on(feed, cut_short(1))
    assert (verdicts()[-2:], feed.events.filter(kind="thresholds").count()) == (["ok", "suspect"], 2)


def test_a_feed_that_misses_its_hour_raises_one_alert_until_its_file_comes(world, feed):
    world.feed("shelf", expected_by="06:00")
    lateness.start()
    assert (world.at(0, "05:59"), standing())[1] == []
    world.at(0, "06:01").at(0, "09:00")
    assert (standing(), feed.events.filter(kind="late").count()) == (["late"], 1)
    world.send_on(feed, till(0))
    assert (world.at(0, "09:02"), standing())[1] == []


def test_renamed_columns_get_a_proposal_that_does_nothing_until_it_is_approved(world, feed):
    world.send(batch=batch("I1=2>2.49"))
    first, second = world.send_on(feed, renamed(0)), world.at(1, "05:00").send_on(feed, renamed(1))
    repair = Repair.objects.get()
    assert (first.state, second.state, standing(), feed.reading_profile.columns) == (
        "failed",
        "failed",
        ["unreadable"],
        {},
    )
    assert (repair.proposal["profile"]["columns"]["price"], repair.proposal["agreement"]["prices_equal"]) == ("VK", 40)
    with pytest.raises(PermissionDenied):
        repairs.approve(repair, world.person(Access.MANAGER))

    world.at(1, "08:00")
    repairs.approve(repair, world.head_office)
    runner.run_pending()
    assert (verdicts()[-3:], standing(), world.check().route) == (["ok"] * 3, [], "clear")
    assert [capture.taken_at for capture in feed.captures.order_by("pk")][-2:] == [
        first.received_at,
        second.received_at,
    ]
    assert not Unread.objects.standing().exists()
    with pytest.raises(repairs.NothingToDecide):
        repairs.approve(repair, world.head_office)


def test_a_renamed_description_is_repaired_though_no_price_changes(world):
    def named(header, number):
        return (
            f"sku,price,{header}\n"
            + "".join(f"{code},{price},Tin of {code}\n" for code, price in RANGE.items())
            + f"X,1.{number},A b\n"
        )

    feed = world.feed("pos", "A")
    world.send_on(feed, named("name", 0))
    world.at(1, "05:00").send_on(feed, named("Bezeichnung", 1))
    repairs.approve(Repair.objects.get(), world.head_office)
    runner.run_pending()
    assert (verdicts(), standing()) == (["cold_start", "suspect", "cold_start"], [])


def test_a_declined_proposal_comes_back_the_next_day_and_a_recovery_outdates_it(world, feed):
    world.send_on(feed, renamed(0))
    repairs.decline(Repair.objects.get(), world.head_office)
    world.at(0, "12:00").send_on(feed, renamed(1))
    assert Repair.objects.count() == 1
    world.at(1, "05:00").send_on(feed, renamed(2))
    world.at(2, "05:00").send_on(feed, till(3))
    assert [(repair.state, repair.proposed_at.date()) for repair in Repair.objects.all()] == [
        ("outdated", day(1)),
        ("declined", day(0)),
    ]


def test_a_declined_proposal_comes_back_when_a_person_sends_the_file(world, feed):
    world.send_on(feed, renamed(0))
    repairs.decline(Repair.objects.get(), world.head_office)
    world.at(0, "12:00")
    submit(Submission([Incoming(Role.POS, ContentFile(renamed(0).encode(), "pos.csv"))], feed=feed), world.head_office)
    runner.run_pending()
    assert [repair.state for repair in Repair.objects.all()] == ["proposed", "declined"]


def test_a_break_that_no_mapping_mends_gets_no_proposal(world, feed):
    world.send_on(feed, in_cents(0))
    assert (standing(), Repair.objects.count()) == (["suspect"], 0)

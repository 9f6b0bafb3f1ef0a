from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied

from batches.checks.observations import InvalidObservation, observe
from batches.findings import actions, tallies
from batches.jobs.checks import NothingToRecheck, recheck
from batches.lib import clock
from batches.models import Access, Action, Finding, Incident, Result, Store
from batches.models.fields import AppendOnlyError
from batches.selectors import walk
from batches.selectors.dry_run import dry_run
from batches.selectors.incidents import incident_summaries
from batches.selectors.trends import exceptions_by_day, time_to_fix
from batches.worker import runner
from rulebooks.forms import RulebookForm
from rulebooks.services import publish
from tests.world import batch, day, moment, prices


@pytest.fixture
def stale_till(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", pos="X=1")
    return world.at(0, "06:00")


@pytest.fixture
def stale_tag(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", shelf="X=1")
    return world.at(0, "06:00")


def look(world, code, price):
    observe(world.head_office, world.stores["A"], code, price)
    runner.run_pending()


@pytest.mark.parametrize("claim", [None, "retry", "resolve"])
def test_newer_data_verifies_with_or_without_a_claim(stale_till, claim):
    if claim:
        stale_till.act(claim)
        assert stale_till.status().readiness == "unconfirmed"
    stale_till.at(0, "06:30").show(pos="X=2")
    assert stale_till.history() == ["opened", *filter(None, [claim]), "verified"]
    assert stale_till.status().readiness == "ready"


def test_only_data_taken_after_the_claim_reopens(stale_till):
    stale_till.act("resolve")
    stale_till.at(0, "06:30").send(pos=prices("X=1 other=1"), options={"taken_at": moment(0, "05:59")})
    stale_till.show(shelf="X=2")
    assert stale_till.finding().state == "resolved"
    stale_till.show(pos="X=1")
    assert (stale_till.history(), stale_till.finding().times_reopened) == (["opened", "resolve", "reopened"], 1)


def test_older_data_does_not_verify(stale_till):
    stale_till.act("retry")
    stale_till.send(pos=prices("X=2"), options={"taken_at": moment(0, "04:00")})
    assert stale_till.finding().state == "retry_requested"


def test_a_repeat_reopens_nothing_but_a_return_to_earlier_bytes_is_news(world):
    world.send(batch=batch("X=1>2"), pos=prices("X=2"))
    world.show(shelf="X=2", digital="X=2")
    world.at(0, "06:00").send(pos=prices("X=1"))
    world.act("retry")
    upload = world.at(1, "05:00").send(pos="sku;price\nX;1,00\n")
    assert (upload.outcome_sentences, world.finding().state) == (
        ["The till prices for 1 store repeat an earlier file, so they verify and reopen nothing."],
        "retry_requested",
    )
    assert (world.history()[-1], world.status().reasons[0].text) == (
        "inconclusive",
        "1 claim met an unchanged or suspect file",
    )
    world.at(2, "05:00").send(pos=prices("X=2"))
    assert world.finding().state == "verified"


def test_a_claim_still_counts_against_the_deadline(stale_till):
    stale_till.act("resolve")
    assert stale_till.at(1, "05:01").finding().overdue
    assert stale_till.status().counts["overdue"] == 1


def test_sent_to_the_printer_verifies_nothing(stale_tag):
    stale_tag.show(shelf="X=2", confirmed=False)
    finding = stale_tag.finding()
    assert (finding.state, finding.overcharging, stale_tag.check().cleared_on_unconfirmed_tags) == ("open", False, 1)
    assert "sent to the printer" in finding.awaiting
    stale_tag.at(0, "06:10").send(shelf=prices("X=2", day(-30)))
    assert stale_tag.finding().state == "open", "a confirmation from before the change"
    stale_tag.at(0, "06:15").send(shelf=prices("X=2", day(30)))
    assert stale_tag.finding().state == "open", "a confirmation that has not happened yet"
    stale_tag.at(0, "06:20").show(shelf="X=2")
    assert stale_tag.finding().state == "verified"


def test_electronic_labels_confirm(stale_tag):
    stale_tag.send_on(stale_tag.feed("shelf", "A", confirms_tags=True), prices("X=2"))
    assert stale_tag.finding().state == "verified"


def test_a_price_going_missing_does_not_launder_a_wrong_tag(stale_tag):
    stale_tag.show(shelf="")
    stale_tag.at(0, "06:10").show(shelf="X=2", confirmed=False)
    assert stale_tag.finding().state == "open"


def test_a_look_at_the_tag_verifies_and_outranks_exports(stale_tag):
    look(stale_tag, "X", "2,00")
    assert stale_tag.finding().state == "verified"
    stale_tag.at(0, "07:00").show(shelf="X=1")
    assert stale_tag.queue() == []
    stale_tag.at(1, "05:00").show(shelf="X=1")
    assert stale_tag.queue() == ["X not_propagated shelf open"], "a reprint confirmed on a later day"


def test_a_look_at_a_wrong_tag_raises_a_finding_even_in_an_old_batch(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", confirmed=False)
    world.at(20, "05:00").show(everywhere="X=2", confirmed=False)
    look(world, "X", "1.00")
    assert world.queue() == ["X not_propagated shelf open"]
    assert [sighting.agrees for sighting in walk.Walk(world.stores["A"]).entries] == [False]


def test_a_look_from_before_the_change_says_nothing_about_it(stale_tag):
    look(stale_tag, "X", "2.00")
    stale_tag.at(1, "05:00").send(batch=batch("X=2>3", "B2", day(1)))
    stale_tag.show(everywhere="X=3", confirmed=False)
    assert stale_tag.queue() == []


@pytest.mark.parametrize(
    ("code", "price", "field"),
    [("Z", "1", "code"), ("X", "2/$5", "price"), ("X", "1,995", "price"), ("X", "200", "price")],
)
def test_a_look_that_cannot_be_used_is_refused(stale_tag, code, price, field):
    with pytest.raises(InvalidObservation) as error:
        look(stale_tag, code, price)
    assert error.value.field == field


def test_the_walk_has_faulty_and_unconfirmed_tags_in_aisle_order(world):
    world.send("", catalogue="item_ref,aisle\nW,10\nX,2\nY,1\n")
    world.send(batch=batch("V=1>2 W=1>2 X=1>2 Y=1>2"), promotions="item_ref,scope,price\nW,in_store,1.50\n")
    world.show(everywhere="V=2 W=2 X=2 Y=2", pos="V=2 W=1.5 X=2 Y=2")
    world.at(0, "05:10").send(shelf=f"sku,price,stamped_on\nV,2,\nW,1.5,\nX,1,{day(0)}\nY,2,{day(0)}\n")
    stops = [(s.aisle, s.row.item_ref, s.expected, bool(s.finding_id)) for s in walk.Walk(world.stores["A"]).stops]
    assert stops == [("2", "X", "2.00", True), ("10", "W", "1.50", True), ("", "V", "2.00", False)]


def test_acceptance_lasts_until_the_prices_change(stale_till):
    with pytest.raises(PermissionDenied):
        stale_till.act("accept", user=stale_till.person(Access.DESK))
    stale_till.act("accept", user=stale_till.person(Access.MANAGER))
    stale_till.at(10, "05:00").show(everywhere="X=2", pos="X=1")
    assert (stale_till.queue(), stale_till.status().readiness) == ([], "ready")
    stale_till.at(11, "05:00").show(pos="X=7")
    assert (stale_till.queue(), Finding.objects.count()) == (["X diverged pos open"], 1)


def test_the_second_person_to_act_is_told(stale_till):
    first, second = (stale_till.person(username=name) for name in ("early-shift", "late-shift"))
    seen = {stale_till.finding().pk: stale_till.finding().version}
    stale_till.act("retry", user=first)
    receipt = actions.act(second, Finding.objects.all(), Action.Kind.RESOLVE, "Done.", versions=seen)
    assert (receipt.done, list(receipt.conflicts.values())) == ([], ["Retry requested by early-shift"])
    assert stale_till.history() == ["opened", "retry"]


def test_an_action_needs_a_reason_and_is_never_edited(stale_till):
    with pytest.raises(actions.InvalidAction, match="Say why"):
        actions.act(stale_till.head_office, Finding.objects.all(), Action.Kind.RESOLVE, " ")
    action = Action.objects.get()
    for change in (action.save, action.delete, Action.objects.all().delete, lambda: Action.objects.update(note="")):
        with pytest.raises(AppendOnlyError):
            change()


def test_an_owner_must_work_the_store(stale_till):
    with pytest.raises(actions.InvalidAction, match="does not work"):
        actions.act(
            stale_till.head_office, Finding.objects.all(), Action.Kind.ASSIGN, owner=stale_till.person(store="B")
        )


def test_a_new_rulebook_changes_nothing_until_a_recheck_which_is_no_fix(world):
    world.send(batch=batch("X=1>1.995"))
    world.show(everywhere="X=1.99")
    old, draft = world.check(), RulebookForm(RulebookForm().initial | {"rounding": "down"}).save()
    run = dry_run(draft.rules)
    assert (run.moves, [change.route for change in run.routes]) == ({("Diverged", "Aligned"): 1}, ["clear"])

    publish(draft, world.head_office, clock.now() + timedelta(minutes=1))
    world.at(0, "06:00").show(everywhere="X=1.99")
    assert (world.finding().state, world.check().rulebook.version) == ("open", 1)
    recheck(old, world.head_office)
    runner.run_pending()
    assert (world.finding().state, world.check().rulebook.version) == ("reclassified", 2)
    assert (world.check().requested_by, Result.objects.get(batch_check=old).status) == (world.head_office, "diverged")
    with pytest.raises(NothingToRecheck):
        recheck(old, world.head_office)


def test_a_check_that_is_replaced_before_it_is_done_does_not_stay_unfinished(world):
    world.send(batch=batch("X=1>2"))
    old = world.check()
    publish(RulebookForm(RulebookForm().initial | {"rounding": "down"}).save(), world.head_office, clock.now())
    recheck(old, world.head_office)
    world.show(everywhere="X=2")
    old.refresh_from_db()
    assert (old.state, old.route, world.check().route) == ("superseded", "unknown", "clear")


def test_a_surface_that_misses_a_batch_is_one_incident_that_keeps_every_item(world):
    def all_at(price):
        return " ".join(f"I{n}={price}" for n in range(10))

    world.send("ABC", batch=batch(all_at("1>2")))
    for store, till in zip("ABC", (1, 1, 2), strict=True):
        world.show(store, all_at(2), pos=all_at(till))
    [summary] = incident_summaries(Finding.objects.all(), Store.objects.all())
    assert (str(summary), summary.findings) == ("The till missed batch B1 in 2 stores", 20)
    world.at(0, "06:00").show("A", pos=all_at(2).replace("I0=2", "I0=1"))
    assert world.finding("I0").incident == summary.incident


def test_an_item_that_fails_across_stores_is_one_incident(world):
    world.send("ABC", batch=batch("X=1>2 Y=1>2"))
    for store in "AB":
        world.show(store, "X=2 Y=2", shelf="X=1 Y=2")
    assert not Incident.objects.exists()
    world.show("C", "X=2 Y=2", shelf="X=1 Y=2")
    assert (str(Incident.objects.get()), Incident.objects.get().findings.count()) == ("Item X of batch B1 is wrong", 3)


def test_a_chain_wide_fault_is_one_finding_that_only_head_office_acts_on(world):
    web = world.feed("digital", chain_wide=True)
    world.send("AB", batch=batch("X=1>2"))
    world.send_on(web, prices("X=1"))
    for store in "AB":
        world.show(store, shelf="X=2", pos="X=2")
    assert [len(world.queue(store)) for store in "ABC"] == [1, 1, 0]
    assert (Finding.objects.get().store, world.status("B").readiness) == (None, "not_ready")
    with pytest.raises(PermissionDenied):
        actions.act(world.person(Access.MANAGER), Finding.objects.all(), Action.Kind.RETRY, "Asked.")
    actions.act(world.head_office, Finding.objects.all(), Action.Kind.RETRY, "Asked.")
    world.at(0, "06:00").send_on(web, prices("X=1 other=1"))
    world.at(0, "06:30").send_on(web, prices("X=2"))
    assert list(Action.objects.values_list("kind", flat=True)) == ["opened", "retry", "reopened", "verified"]


def test_charts_keep_their_denominators(world):
    world.send("AB", batch=batch("X=1>2 Y=1>2 Z=1>2"))
    world.show("A", "X=2 Y=2 Z=2", pos="X=1 Y=1 Z=2")
    world.at(0, "05:30").show("A", pos="X=2 Y=1 Z=2")
    stores = list(Store.objects.all())
    today = exceptions_by_day(Store.objects.all())[-1]
    assert (today.items_checked, today.exceptions) == (3, {"shelf": 0, "pos": 2, "digital": 0})
    assert [b for b in time_to_fix(stores) if b.findings] == [
        ("0–1 h", 1, 2),
        ("Not verified yet", 1, 2),
    ]
    assert [world.at(n, "05:00") and time_to_fix(stores)[0].out_of for n in (13, 14)] == [2, 0]


def test_a_new_price_reprinted_later_on_the_day_of_a_look_outranks_it(stale_tag):
    look(stale_tag, "X", "2.00")
    stale_tag.at(0, "09:00").show(shelf="X=0.99")
    assert stale_tag.queue() == ["X diverged shelf open"]


def test_the_walk_sends_nobody_to_a_tag_that_is_right(world):
    world.send(batch=batch("X=3>2"))
    world.show(everywhere="X=2", pos="X=3")
    assert (world.finding().overcharging, walk.Walk(world.stores["A"]).stops) == (True, [])


def test_a_late_file_is_one_incident_for_all_of_the_days_batches(world):
    world.send(batch=batch("X=1>2"))
    world.send(batch=batch("Y=1>2", "B2"))
    world.show(shelf="X=2 Y=2", digital="X=2 Y=2")
    world.at(0, "07:00")
    [summary] = incident_summaries(Finding.objects.all(), Store.objects.all())
    assert (str(summary), summary.findings) == ("The till file for 07 Mar is late in store A", 2)


def test_a_missing_tag_makes_no_fault_of_a_web_price_that_passes(world):
    world.send_on(world.feed("digital", chain_wide=True), prices("X=2"))
    publish(RulebookForm(RulebookForm().initial | {"advisories": []}).save(), None, clock.now())
    world.send(batch=batch("X=1>2"), promotions="item_ref,scope,price\nX,digital,1.50\n")
    world.show(shelf="", pos="X=2")
    assert world.queue() == ["X not_determinable shelf open"]


def test_a_catalogue_that_finds_a_missing_price_in_the_same_file_verifies_nothing(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2", pos="0017=2")
    world.at(0, "06:00").send(catalogue="item_ref,alias\nX,0017\n")
    assert world.history() == ["opened", "reclassified"]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("hours", [("06:00", "06:30"), ("06:30", "06:00")])
@pytest.mark.parametrize(("usual", "between", "queue"), [(2, 1, []), (1, 2, ["X not_propagated pos open"])])
def test_the_newest_file_counts_though_it_goes_back_to_earlier_bytes(world, hours, together, usual, between, queue):
    world.send(batch=batch("X=1>2"))
    world.show(shelf="X=2", digital="X=2")
    world.send(pos=prices(f"X={usual}"))
    world.at(0, "06:45")
    for hour in hours:
        text = prices(f"X={between if hour == '06:00' else usual}")
        world.send(pos=text, options={"taken_at": moment(0, hour)}, run=not together)
    world.at(0, "06:50")
    assert (world.queue(), world.status().readiness) == (queue, "not_ready" if queue else "ready")


def test_a_kept_total_does_not_outlast_a_deadline(stale_tag):
    due = stale_tag.finding().due_at
    overdue = []
    for now in (due - timedelta(seconds=1), due + timedelta(seconds=1)):
        with clock.stopped_at(now):
            overdue.append(stale_tag.status().counts["overdue"])
            tallies.refresh()
    assert overdue == [0, 1]

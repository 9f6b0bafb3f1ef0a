import pytest
from django.core.exceptions import PermissionDenied

from batches.checks.observations import observe
from batches.findings.actions import InvalidAction, NothingToWithdraw
from batches.intake.withdrawing import Mistake, withdraw
from batches.models import Access, Finding, Observation, PastPrice, Store, SurfaceState
from batches.selectors.withdrawals import consequences, earlier_batches
from batches.worker import runner
from tests.world import batch, day, prices


@pytest.fixture
def shop(world):
    """No store has a web shop."""
    Store.objects.update(surfaces=("shelf", "pos"))
    for store in world.stores.values():
        store.refresh_from_db()
    return world


@pytest.fixture
def misled(shop):
    """The till overcharges for X. Then another store's file says that it does so for Y instead."""
    shop.send(batch=batch("X=1>2 Y=1>3"))
    shop.show(shelf="X=2 Y=3", pos="X=2.50 Y=3")
    shop.real = shop.finding()
    shop.wrong = shop.at(0, "06:00").send(pos=prices("X=2 Y=3.90"))
    assert shop.finding().state == "verified"
    return shop.at(0, "06:30")


def test_a_wrong_file_gives_back_the_real_finding_and_takes_its_own_away(misled):
    misled.withdraw(misled.wrong)
    back, false = misled.finding(), misled.finding("Y")
    assert (back.pk, back.opened_at, back.due_at) == (misled.real.pk, misled.real.opened_at, misled.real.due_at)
    assert (misled.queue(), misled.status().readiness) == (["X diverged pos open"], "not_ready")
    assert (misled.history(), misled.history("Y")) == (["opened", "verified", "restored"], ["opened", "withdrawn"])
    for finding in (back, false):
        assert f"Upload {misled.wrong.pk} was withdrawn by headoffice: “A mistake.”" in finding.actions.last().text
    assert not SurfaceState.objects.filter(price=3_900_000).exists()
    assert misled.wrong.files.get().source().data == prices("X=2 Y=3.90").encode()


def test_what_will_change_is_known_beforehand(misled):
    changes = consequences(Mistake.of_upload(misled.wrong, misled.head_office))
    assert [row.item_ref for row in (*changes.closed.first, *changes.opened.first)] == ["X", "Y"]
    [(lost, instead)] = changes.captures
    assert (lost.file.upload, instead.file.upload_id) == (misled.wrong, misled.wrong.pk - 1)


def test_its_store_is_not_ready_until_its_findings_are_put_right(shop):
    shop.show(shelf="X=2", pos="X=2.50")
    wrong = shop.at(0, "06:00").show(pos="X=2")
    assert shop.status().readiness == "ready"
    withdraw(Mistake.of_upload(wrong, shop.head_office), "A mistake.")
    assert shop.status().readiness == "unknown"


def test_sending_it_again_puts_it_back(misled):
    misled.withdraw(misled.wrong)
    misled.at(0, "06:40").send(pos=prices("X=2 Y=3.90"))
    assert misled.queue() == ["Y diverged pos open"]


def test_it_takes_a_reason_and_the_right_to_send_it_and_happens_once(misled):
    for user in (misled.person(Access.VIEWER), misled.person(Access.MANAGER, "B")):
        with pytest.raises(PermissionDenied):
            misled.withdraw(misled.wrong, user=user)
    with pytest.raises(InvalidAction):
        withdraw(Mistake.of_upload(misled.wrong, misled.head_office), " ")
    misled.withdraw(misled.wrong, user=misled.person())
    with pytest.raises(NothingToWithdraw, match="withdrawn already"):
        misled.withdraw(misled.wrong)


def test_a_catalogue_is_corrected_by_sending_another(world):
    with pytest.raises(NothingToWithdraw, match="by sending another"):
        world.withdraw(world.send(catalogue="item_ref,alias\nX,17\n"))


def test_a_batch_is_withdrawn_from_the_stores_chosen(shop):
    shop.send("AB", batch=batch("X=1>2"))
    for store in "AB":
        shop.show(store, shelf="X=2", pos="X=2")
    shop.at(0, "06:00").send("AB", batch=batch("X=2>9", "B2"))
    shop.withdraw(shop.check("A", "B2").batch, "A")
    assert (shop.queue("A"), shop.status("A").readiness, len(shop.queue("B"))) == ([], "ready", 1)
    assert (shop.check("A").state, shop.check("A").route, shop.check("B").state) == ("done", "clear", "superseded")


def test_a_withdrawn_revision_leaves_the_one_before_it(shop):
    shop.send(batch=batch("X=1>2"))
    shop.show(shelf="X=1", pos="X=2")
    real = shop.finding()
    shop.withdraw(shop.at(0, "06:00").send(batch=batch("Y=1>2")))
    assert (shop.queue(), shop.finding(), shop.check().revision) == (["X not_propagated shelf open"], real, 1)


@pytest.mark.parametrize("days", [0, 9])
def test_a_corrected_batch_hands_its_dropped_items_back(shop, days):
    shop.send(batch=batch("X=1>2"))
    shop.show(shelf="X=1 Y=4", pos="X=2 Y=4")
    real = shop.finding()
    shop.at(days, "06:00").show(shelf="X=1 Y=4", pos="X=2 Y=4")
    for text in ("X=2>9", "Y=3>4"):
        shop.send(batch=batch(text, "B2", day(days)))
    assert (shop.queue(), shop.finding(), shop.finding().result.item.batch_price) == (
        ["X not_propagated shelf open"],
        real,
        2_000_000,
    )


def test_a_batch_and_an_import_can_go_back_to_what_they_said_before(shop):
    for price in (2, 3, 2):
        shop.send(batch=batch(f"X=1>{price}"))
        shop.send(history=f"item_ref,date,price\nX,{day(-9)},{price}\n")
    assert (shop.check().revision, shop.check().batch.items.get().batch_price) == (3, 2_000_000)
    assert PastPrice.objects.get().price == 2_000_000


def test_a_withdrawn_import_gives_back_the_days_that_it_replaced(shop):
    for price in (2, 3):
        last = shop.send(history=f"item_ref,date,price\nX,{day(-9)},{price}\nX,{day(-price)},{price}\n")
    shop.withdraw(last)
    assert set(PastPrice.objects.values_list("day", "price")) == {(day(-9), 2_000_000), (day(-2), 2_000_000)}


def test_withdrawn_promotions_excuse_nothing_and_end_nothing(shop):
    shop.send(promotions="item_ref,scope,price\nY,in_store,1\n")
    shop.show(shelf="X=1 Y=1", pos="X=2 Y=2")
    before = shop.queue()
    shop.withdraw(shop.at(0, "06:00").send(promotions="item_ref,scope,price\nZ,in_store,1\n"))
    assert (shop.queue(), shop.finding("Y").above_promotion) == (before, True)


def test_an_upload_names_the_earlier_batch_that_it_left_standing(shop):
    rows = "store,batch_ref,item_ref,batch_price\nA,R,X,{0}\n"
    shop.send("AB", batch=rows.format(2) + "B,R,X,2\n")
    revision = shop.send("AB", batch=rows.format(3))
    assert list(earlier_batches(revision, shop.head_office).values()) == [["B"]]
    assert earlier_batches(revision, shop.person()) == {}

    first, second = (shop.send("C", batch=f"item_ref,batch_price\n{code},2\n") for code in "XY")
    assert earlier_batches(second, shop.head_office) == {first.checks.get().batch: ["C"]}
    assert "file of the same name" in second.outcome_sentences[-1]


def look(shop, price, **options):
    seen = observe(shop.head_office, shop.stores["A"], "X", price, **options)
    runner.run_pending()
    return seen


def test_a_slip_on_the_walk_is_withdrawn_by_its_correction(shop):
    shop.show(shelf="X=1", pos="X=2")
    real = shop.finding()
    look(shop.at(0, "06:00"), "2")
    assert shop.finding().state == "verified"
    corrected = look(shop.at(0, "06:00:20"), "1")
    assert (Finding.objects.get(), shop.finding().state, shop.finding().due_at) == (real, "open", real.due_at)
    assert Observation.objects.get() == corrected


@pytest.mark.parametrize(("hour", "new_tag"), [("06:00:20", True), ("06:05", False)])
def test_a_new_tag_is_no_slip(shop, hour, new_tag):
    shop.show(shelf="X=2", pos="X=2")
    look(shop.at(0, "06:00"), "1")
    look(shop.at(0, hour), "2", new_tag=new_tag)
    assert (shop.history(), Observation.objects.count()) == (["opened", "verified"], 2)


def test_a_look_can_be_withdrawn_later(shop):
    shop.show(shelf="X=2", pos="X=2")
    wrong = look(shop.at(0, "06:00"), "1")
    shop.at(0, "06:50").withdraw(wrong)
    assert (shop.history(), shop.status().readiness) == (["opened", "withdrawn"], "ready")


REPEATED = {
    "till file": ({"pos": prices("X=1.20")}, "X diverged shelf+pos open"),
    "batch": ({"batch": batch("X=1>0.90")}, "X not_propagated shelf+pos open"),
    "promotions": ({"promotions": "item_ref,scope,price\nX,in_store,0.90\n"}, "X aligned shelf+pos open"),
}


@pytest.mark.parametrize(("good", "finding"), REPEATED.values(), ids=REPEATED)
def test_what_a_later_upload_sent_again_still_counts_until_that_goes_too(world, good, finding):
    Store.objects.update(surfaces=("shelf", "pos"))
    world.stores["A"].refresh_from_db()
    world.show(shelf="X=1", pos="X=1")
    first = world.at(0, "05:30").send(shelf=prices("X=1 Z=7"), **good)
    second = world.at(0, "05:40").send(shelf=prices("X=1"), **good)
    world.at(0, "05:50").withdraw(first)
    assert world.queue() == [finding]
    world.withdraw(second)
    assert world.queue() == []


def test_a_correction_that_drops_a_restated_old_price_shows_the_missed_change_again(world):
    world.show(everywhere="X=1 Y=2")
    world.send(batch=batch("X=1>0.90", "R-1"))
    world.at(0, "05:30").send(batch=batch("X=0.90>1 Y=2>2", "R-2"))
    assert world.queue() == []
    world.at(0, "06:00").send(batch=batch("Y=2>2", "R-2"))
    assert world.queue() == ["X not_propagated shelf+pos+digital open"]


def test_look_up_shows_no_verdict_that_rested_on_a_withdrawn_file(misled):
    misled.withdraw(misled.wrong)
    assert "aligned" not in misled.verdicts()

"""An alert, and the store's readiness with it, lasts as long as its cause and no longer."""

import pytest
from django.test import Client

from batches.feeds import lateness, normals
from batches.intake import repairs
from batches.intake.unread import dismiss
from batches.models import Access, Capture, FeedAlert, Repair, Store, Unread
from batches.worker import runner
from tests.world import batch, moment, prices

from .helpers import RANGE, cut_short, in_cents, renamed, standing, till, verdicts


def reasons(world, store="A"):
    return [reason.text for reason in world.status(store).reasons]


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def of_stores(number, stores="ABC", header="store,sku,price"):
    rows = [line.rstrip(",") for line in till(number).splitlines()[1:]]
    return f"{header}\n" + "".join(f"{store},{row}\n" for store in stores for row in rows)


@pytest.fixture
def ready(world, feed):
    world.send(batch=batch("I1=2>2.49"))
    world.send_on(feed, till(0))
    assert world.at(0, "06:00").status().readiness == "ready"
    return feed


@pytest.fixture
def tills(world):
    Store.objects.update(surfaces=("pos",))
    world.send("ABC", batch=batch("I1=2>2.49"))


@pytest.mark.parametrize("route", ["by hand", "by hand, partial", "another feed", "its own feed, partial"])
def test_a_repeat_of_a_suspect_capture_is_suspect_whichever_way_it_comes(world, feed, route):
    world.send(batch=batch("I2=3.49>4"))
    world.send_on(feed, till(0))
    header, *rows = cut_short(0, I2="4.00").splitlines(keepends=True)
    world.at(0, "06:00").send_on(feed, header + "".join(rows))
    world.at(0, "06:30").send_on(feed, prices("I39=40.49"), partial=True)
    via = {"another feed": world.feed("pos", "A", code="more", partial=True), "its own feed, partial": feed}.get(route)
    options = {"feed": via, "partial": "partial" in route}
    world.at(0, "07:00").send(pos=header + "".join(reversed(rows)), options=options)
    assert (verdicts()[-1], world.finding("I2").state, world.status().readiness) == ("suspect", "open", "not_ready")


def test_a_stale_file_is_not_made_fresh_by_a_row_in_between(world, feed):
    for number in range(3):
        world.at(number, "05:00").send_on(feed, till(-1))
    world.at(2, "06:00").send_on(feed, prices("I39=40.49"), partial=True)
    world.at(3, "05:00").send_on(feed, till(-1))
    assert (verdicts()[-1], standing()) == ("suspect", ["suspect"])


@pytest.mark.parametrize(("make", "verdict"), [(cut_short, "suspect"), (in_cents, "suspect"), (till, "ok")])
def test_a_full_file_sent_by_hand_is_held_to_the_feeds_baseline(world, feed, make, verdict):
    world.send(pos=make(0).replace(",stamped_on", ",other"))
    assert verdicts()[-1] == verdict


def test_a_sound_file_by_hand_mends_the_store_and_not_the_feed(world, ready):
    world.send_on(ready, in_cents(1))
    world.at(0, "07:00").send(pos=till(2))
    assert (world.status().readiness, standing()) == ("ready", ["suspect"])


@pytest.mark.parametrize("broken", [in_cents, cut_short])
def test_a_partial_file_does_not_end_the_alert_of_a_full_one(world, ready, broken):
    world.send_on(ready, broken(1))
    suspect = Capture.objects.latest("pk")
    world.at(0, "07:00").send_on(ready, prices("I1=2.49"), partial=True)
    assert (standing(), reasons(world)) == (["suspect"], ["The till file is suspect"])
    normals.accept([suspect], world.head_office, "Real.")
    runner.run_pending()
    assert (standing(), world.status().readiness) == ([], "ready")


def test_a_suspect_partial_file_stands_until_all_its_items_have_come_again(world, tills):
    feed = world.feed("pos", "A", partial=True)
    world.send_on(feed, till(0))
    world.at(0, "06:00").send_on(feed, in_cents(1))
    world.at(0, "06:10").send_on(feed, cut_short(2))
    assert (standing(), reasons(world)) == (["suspect"], ["The till file is suspect"])
    world.at(0, "06:20").send_on(feed, till(3, **dict.fromkeys(list(RANGE)[:20], "")))
    assert (standing(), world.status().readiness) == ([], "ready")


def test_a_feed_of_full_files_still_awaits_one_after_a_partial_file(world, ready):
    lateness.start()
    world.at(1, "05:00").send_on(ready, prices("I39=40.49"), partial=True)
    assert reasons(world) == ["The till file is awaited"]
    assert (reasons(world.at(1, "06:05")), standing()) == (["The till file is late"], ["late"])


def test_a_run_of_partial_files_leaves_the_full_baseline(world, feed):
    for minute in range(8):
        world.at(0, f"05:1{minute}").send_on(feed, prices(f"daily=1.0{minute}"), partial=True)
    world.at(0, "05:30").send_on(feed, cut_short(0))
    assert verdicts()[-1] == "suspect"


def test_a_feeds_sound_file_ends_the_alert_of_an_empty_one_sent_by_hand(world, ready):
    world.send(pos=prices(""))
    assert standing() == ["suspect"]
    world.at(0, "07:00").send_on(ready, till(1))
    assert (standing(), world.status().readiness) == ([], "ready")


def test_deactivating_a_feed_ends_its_alerts_and_trusts_nothing(world, ready):
    world.send_on(ready, in_cents(1))
    world.at(0, "07:00").send_on(ready, renamed(2))
    signed_in(world.head_office).post("/feeds/pos/edit/", {"name": "Till", "code": "pos", "role": "pos"})
    assert (standing(), Repair.objects.get().state) == ([], "outdated")
    assert "The till file is suspect" in reasons(world)


def test_a_store_that_leaves_a_feed_leaves_its_alerts(world, ready):
    world.send_on(ready, in_cents(1))
    ready.stores.set([world.stores["B"]])
    lateness.start()
    runner.run_pending()
    assert "suspect" not in standing()


@pytest.mark.parametrize("chain_wide", [False, True])
def test_a_refused_file_for_several_stores_keeps_each_from_being_ready(world, tills, chain_wide):
    feed, make = world.feed("pos", "AB", chain_wide=chain_wide), till if chain_wide else of_stores
    world.send_on(feed, make(0))
    upload = world.at(0, "06:00").send_on(feed, "a,b\nSecret,1\n" if chain_wide else of_stores(1, ["Secret"]))
    assert reasons(world, "A") == reasons(world, "B") == ["An upload was rejected"]
    client = signed_in(world.person(Access.MANAGER))
    for path in ("/feed-health/", "/feeds/pos/health/", "/api/v1/feed-alerts/"):
        page = client.get(path).content.decode()
        assert ("nreadable" in page, "Secret" in page, "Birch" in page) == (True, False, False)
    assert not FeedAlert.objects.for_user(world.person(Access.MANAGER, "C"))
    dismiss(upload, world.head_office)
    assert (standing(), world.status("B").readiness) == ([], "ready")


def test_a_refusal_ends_store_by_store(world, tills):
    feed = world.feed("pos")
    world.send_on(feed, of_stores(0))
    world.at(0, "06:00").send_on(feed, "nonsense")
    world.at(0, "06:30").send_on(feed, of_stores(1, "AB"))
    assert [world.status(store).readiness for store in "ABC"] == ["ready", "ready", "not_ready"]
    world.at(0, "07:00").send_on(feed, of_stores(2, "C"))
    assert (standing(), Unread.objects.standing().count()) == ([], 0)


@pytest.mark.parametrize("options", [{"taken_at": moment(-15, "05:00")}, {"partial": True}], ids=["older", "partial"])
def test_only_a_full_file_as_new_answers_a_refusal(world, ready, options):
    world.send_on(ready, renamed(1))
    world.at(0, "07:00").send_on(ready, till(-15), **options)
    assert (standing(), Repair.objects.get().state) == (["unreadable"], "proposed")
    assert reasons(world) == ["An upload was rejected"]


def test_an_older_file_of_the_same_name_does_not_answer_a_rejection_by_hand(world):
    world.send(pos="nonsense")
    world.send(pos=till(-15), options={"taken_at": moment(-15, "05:00")})
    assert Unread.objects.standing().count() == 1


@pytest.mark.parametrize("broken", [renamed, in_cents])
def test_an_old_broken_file_says_nothing_about_the_feed_now(world, ready, broken):
    world.send_on(ready, broken(-20), taken_at=moment(-2, "09:00"))
    assert (standing(), world.status().readiness, Repair.objects.count()) == ([], "ready", 0)
    assert ready.events.first().verdict == "suspect"


def test_a_price_swapped_with_a_higher_column_is_suspect_and_repaired(world):
    def with_case_price(number, swapped):
        pairs = {code: (price, f"{1.6 * float(price):.2f}") for code, price in RANGE.items()}
        rows = (f"{code},{','.join(pair[::-1] if swapped else pair)}\n" for code, pair in pairs.items())
        return "sku,price,case\n" + "".join(rows) + f"day{number},1.00,1.00\n"

    feed = world.feed("pos", "A")
    world.send_on(feed, with_case_price(0, swapped=False))
    world.at(1, "05:00").send_on(feed, with_case_price(1, swapped=True))
    repair = Repair.objects.get(state="proposed")
    assert (verdicts()[-1], repair.proposal["profile"]["columns"]["price"]) == ("suspect", "case")
    repairs.approve(repair, world.head_office)
    runner.run_pending()
    assert standing() == []


def test_a_repair_for_one_store_leaves_the_others_files_readable(world, tills):
    feed = world.feed("pos", "AB", file_pattern="till_{store}_*.csv")
    for store in "AB":
        world.send_on(feed, till(0), f"till_{store}_x.csv")
    world.at(1, "05:00").send_on(feed, renamed(1), "till_A_x.csv")
    repair = Repair.objects.get()
    assert b"files of 1 other store." in signed_in(world.head_office).get(f"/repairs/{repair.pk}/").content
    repairs.approve(repair, world.head_office)
    feed.refresh_from_db()
    for number, make in ((2, till), (3, till), (4, renamed)):
        assert world.at(number, "05:00").send_on(feed, make(number), "till_B_x.csv").state == "done"
    assert (standing(), Repair.objects.count()) == ([], 1)


def test_a_repair_finds_the_store_column_and_is_not_proposed_without_it(world, tills):
    feed = world.feed("pos")
    world.send_on(feed, of_stores(0))
    world.at(0, "06:00").send_on(feed, of_stores(1, ["North", "South"], "zz,aa,cc"))
    assert not Repair.objects.exists()
    world.at(0, "07:00").send_on(feed, of_stores(2, header="zz,aa,cc"))
    assert Repair.objects.get().proposal["profile"]["columns"] == {"store": "zz", "item_ref": "aa", "price": "cc"}
    repairs.approve(Repair.objects.get(), world.head_office)
    runner.run_pending()
    assert (standing(), [world.status(store).readiness for store in "ABC"]) == ([], ["ready"] * 3)


def test_a_viewer_gets_no_link_to_a_page_that_is_closed_to_them(world):
    path = "/stores/A/coverage/"
    pages = [signed_in(world.person(access)).get(path).content for access in (Access.VIEWER, Access.DESK)]
    assert [b"/uploads/new/" in page for page in pages] == [False, True]

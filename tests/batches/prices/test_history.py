"""Price history holds each capture's prices, whether its change was worked out on arrival or afterwards."""

from random import Random

import pytest
from django.core.files.base import ContentFile
from django.db import connection

from batches.captures import extracts
from batches.intake.submit import Incoming, Submission, submit
from batches.lib import bulk
from batches.models import Capture, Rise, Store, SurfaceState
from batches.prices.ends import with_ends
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.selectors.items import item_history
from batches.worker import runner
from tests.running import EFFORT
from tests.world import day, moment, prices


def shown_at(at):
    begun = (state for state in with_ends(SurfaceState.objects.all()) if state.valid_from <= at)
    return sorted((s.code, s.price, s.on_sale) for s in begun if not s.valid_to or s.valid_to > at)


@pytest.mark.parametrize("seed", range(2 * EFFORT))
def test_history_holds_what_the_files_said_in_whatever_order_they_came(world, seed):
    chance, nights = Random(seed), list(range(10))
    for late in chance.sample(range(2, 9), 2):
        nights[late], nights[late + 1] = nights[late + 1], nights[late]
    world.at(11, "05:00")
    for night in nights:
        sales = chance.random() < 0.5
        rows = (
            f"P{n},{chance.choice(('2.00', '2.00', '2.10'))}" + f",{chance.choice(('', '', '1.95', '2.00'))}" * sales
            for n in chance.sample(range(6), 5)
        )
        text = "\n".join(["item_ref,price" + ",sale_price" * sales, *rows, ""])
        world.send(pos=text, options={"taken_at": moment(night, "04:00"), "partial": chance.random() < 0.15})

    expected, captures = {}, Capture.objects.trusted().order_by("holds_from")
    assert len(captures) > 5
    for capture in captures:
        own = {row[0]: row for row in extracts.load(capture.extract).frame.select("code", "price", "on_sale").rows()}
        expected = own if capture.full else expected | own
        assert shown_at(capture.holds_from) == sorted(expected.values())


def test_an_ordinary_night_writes_only_what_changed(world):
    world.send(pos=prices("X=1 Y=2 Z=3"))
    world.at(1, "05:00").send(pos=prices("W=4 X=1 Y=2.1"))
    assert shown_at(moment(1, "06:00")) == [("W", 4_000_000, None), ("X", 1_000_000, None), ("Y", 2_100_000, None)]
    assert SurfaceState.objects.count() == 6


def test_a_store_that_is_newer_than_the_statistics_is_not_read_through(world):
    if connection.vendor != "postgresql":
        pytest.skip("It is about PostgreSQL's planner.")
    codes = [f"P{number}" for number in range(20_000)]
    alike = {"surface": "pos", "valid_from": moment(0, "05:00"), "capture_id": 1, "line": 1}
    bulk.insert_columns(SurfaceState, {"code": codes}, store_id=world.stores["A"].pk, **alike)
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE batches_surfacestate")
    plan = SurfaceState.objects.filter(store=world.stores["B"], code__in=codes[:20]).explain()
    assert any("Index Cond" in line and "code" in line for line in plan.splitlines())


def held(world, code):
    states = item_history(world.stores["A"], code).states
    return [(s.price / 10**6, (s.valid_from.date() - day(0)).days, s.valid_to and s.valid_to.date()) for s in states]


BARCODE = "4006381333931"


@pytest.mark.parametrize("seed", range(2 * EFFORT))
def test_one_price_stands_at_a_time_whichever_way_the_files_came(world, seed):
    chance, feed = Random(seed), world.feed("digital", chain_wide=True)
    world.at(12, "05:00")
    for night in range(12):
        text, taken_at = prices(f"{BARCODE}={chance.choice((2, 2.1))} N={5 + night / 100}"), moment(night, "04:00")
        if chance.random() < 0.4:
            world.send_on(feed, text, taken_at=taken_at)
        else:
            profile = Profile(key=chance.choice(("text", "gtin")))
            file = Incoming(Role.DIGITAL, ContentFile(text.encode(), "web.csv"), profile)
            submit(Submission([file], [world.stores["A"]], taken_at=taken_at, partial=chance.random() < 0.7), None)
            runner.run_pending()

    history, captures = item_history(world.stores["A"], BARCODE), Capture.objects.trusted()
    assert len(captures) > 8
    for capture in captures:
        at = capture.holds_from
        standing = [s.price for s in history.states if s.valid_from <= at and (not s.valid_to or at < s.valid_to)]
        assert standing == extracts.load(capture.extract).frame["price"].to_list()[:1]


def test_a_price_sent_by_hand_ends_with_the_chains_next_file_and_hides_no_rise(world):
    Store.objects.update(surfaces=("digital",))
    feed = world.feed("digital", chain_wide=True)
    for week in range(20):
        world.at(7 * week, "05:00").send_on(feed, prices(f"X={2.5 if week == 19 else 2} N={5 + week / 100}"))
        if week == 4:
            world.at(29, "05:00").send(digital=prices("X=2.6"), options={"partial": True})
    assert held(world, "X") == [(2, 0, day(29)), (2.6, 29, day(35)), (2, 35, day(133)), (2.5, 133, None)]
    assert Rise.objects.standing().filter(store__code="A", item_ref="X", day=day(133)).exists()


def test_a_rise_in_the_file_that_goes_over_to_barcodes_is_raised(world):
    for week in range(6):
        text = prices(f"{BARCODE}={4 if week == 5 else 3} N={5 + week / 100}")
        file = Incoming(Role.POS, ContentFile(text.encode(), "pos.csv"), Profile(key="gtin" if week == 5 else "text"))
        world.at(7 * week, "05:00")
        submit(Submission([file], [world.stores["A"]]), None)
        runner.run_pending()
    assert list(Rise.objects.values_list("day", "price")) == [(day(35), 4_000_000)]

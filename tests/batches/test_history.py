"""Price history holds each capture's prices, whether its change was worked out on arrival or afterwards."""

from random import Random

import pytest
from django.db import connection

from batches import bulk, extracts
from batches.history import states
from batches.history.queries import with_ends
from batches.models import Capture, SurfaceState
from tests.world import moment, prices


def shown_at(at):
    begun = (state for state in with_ends(SurfaceState.objects.all()) if state.valid_from <= at)
    return sorted((s.code, s.price, s.on_sale) for s in begun if not s.valid_to or s.valid_to > at)


@pytest.mark.parametrize("seed", range(4))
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
        own = {code: (code, row.price, row.on_sale) for code, row in extracts.load(capture.extract).items()}
        expected = own if capture.full else expected | own
        assert shown_at(capture.holds_from) == sorted(expected.values())
    assert not Capture.objects.exclude(prepared_change=None).exists()


def test_an_ordinary_night_is_written_without_going_through_its_files_again(world, monkeypatch):
    world.send(pos=prices("X=1 Y=2 Z=3"))
    monkeypatch.setattr(states, "Shown", None)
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

"""Most items have no stored result. Nobody can tell them from those that do."""

from random import Random

import polars as pl
import pytest
from django.db import transaction
from django.test import Client

from batches.domain.comparison import compare
from batches.models import Check, Result
from batches.selectors.check_items import CheckItems
from batches.selectors.items import item_history
from batches.selectors.walk import Walk
from pricedesk.api.checks import CheckSerializer
from pricedesk.api.items import ItemSerializer
from tests.running import EFFORT
from tests.world import batch, day

CODES = "STUVWXYZ"


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


def all_that_people_see(world):
    checks = Check.objects.order_by("pk")
    # A stored result keeps the date of the first file that gave it, and none is kept of an item that waits.
    done = [CheckItems(check) for check in checks if check.state != "waiting"]
    rows = [row for items in done for row in items.rows(items.all)]
    return {
        "checks": [
            without(each, "id", "batch", "captures")
            for each in CheckSerializer([i.check for i in done], many=True).data
        ],
        "items": [
            without(item, "check", "batch", "shelf_confirmed_on") for item in ItemSerializer(rows, many=True).data
        ],
        "unconfirmed": [[item.item_ref for item in items.cleared_on_unconfirmed_tags()] for items in done],
        "superseded": [[item.item_ref for item in items.superseded()] for items in done],
        "queue": world.queue(),
        "coverage": world.status().coverage,
        "walk": sorted((stop.row.item_ref, stop.expected) for stop in Walk(world.stores["A"]).stops),
    }


def mostly_quiet_nights(world, chance):
    for night in range(4):
        world.at(night, "01:00")
        if not night or chance.random() < 0.6:
            items = " ".join(f"{code}=1>2" for code in chance.sample(CODES, 4))
            world.send(batch=batch(items, chance.choice(("B1", "B2", "B3")), day(night)))
        for hour, surface in enumerate(chance.sample(("shelf", "pos", "digital"), 3), start=2):
            shown = " ".join(f"{code}={chance.choice('1' + '2' * 11)}" for code in CODES if chance.random() < 0.97)
            world.at(night, f"0{hour}:00").show(confirmed=chance.random() < 0.6, **{surface: shown})
            yield all_that_people_see(world)


@pytest.mark.parametrize("seed", range(EFFORT))
def test_it_all_looks_as_if_each_item_had_been_judged(world, seed, monkeypatch):
    def lived_through():
        with transaction.atomic():
            seen = list(mostly_quiet_nights(world, Random(seed))), Result.objects.count()
            transaction.set_rollback(True)
        return seen

    seen, few = lived_through()
    monkeypatch.setattr(compare, "rows_to_judge", lambda: pl.lit(True))
    in_full, many = lived_through()
    assert (seen, few < many) == (in_full, True)


@pytest.fixture
def five(world):
    world.send(batch=batch("V=1>2 W=1>2 X=1>2 Y=1>2 Z=1>2"))
    world.show(everywhere="V=2 W=2 X=2.0 Y=2 Z=2")
    return world


def test_rows_are_written_only_for_what_changed(five):
    five.at(1, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2")
    assert Result.objects.count() == 0
    five.at(2, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2", pos="V=2 W=2 X=1 Y=2 Z=2")
    assert (Result.objects.count(), five.check().counts["aligned"]) == (1, 4)
    for night in (3, 4):
        five.at(night, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2")
    assert (Result.objects.count(), five.verdicts()) == (2, ["not_propagated", "aligned"])


def test_an_item_with_no_row_has_its_evidence_and_its_page(five):
    [row] = item_history(five.stores["A"], "X").verdicts()
    assert [(each.cell.price, each.lines, each.stamped_on) for each in row.evidence()] == [
        ("2.00", [(4, "2.0")], stamp) for stamp in (day(0), None, None)
    ]
    client = Client()
    client.force_login(five.head_office)
    assert client.get(f"/checks/{five.check().pk}/").text.count("</span> Aligned</span>") == 5


def test_a_settled_batchs_items_stay_as_they_were(five):
    five.at(10, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2", pos="V=2 W=2 X=3 Y=2 Z=2")
    items = CheckItems(five.check())
    assert {(row.result.status, row.price("pos_price")) for row in items.rows(items.all)} == {("aligned", "2.00")}
    assert (five.check().route, five.queue()) == ("clear", ["X diverged pos open"])

"""Plainly aligned items skip the gates and share a row. Nobody may be able to tell."""

from random import Random

import pytest
from django.db import transaction
from django.test import Client

from batches.checks import assess
from batches.checks.aligned import Aligned
from batches.models import AlignedBlock, Check, Result
from batches.selectors.items import item_history
from batches.selectors.rows import cleared_on_unconfirmed_tags, item_rows, items_of
from batches.selectors.walk import stops
from batches.worker import retention
from pricedesk.api.checks import CheckSerializer
from pricedesk.api.items import ItemSerializer
from tests.world import batch, day

CODES = "STUVWXYZ"


def all_that_people_see(world):
    def without(record, *names):
        return {name: value for name, value in record.items() if name not in names}

    def printed(row):
        return [(each.capture and each.capture.taken_at, each.lines) for each in row.evidence()]

    checks = Check.objects.order_by("pk")
    rows = [row for check in checks for row in item_rows(check, items_of(check))]
    return {
        "checks": [without(check, "id", "batch", "captures") for check in CheckSerializer(checks, many=True).data],
        "captures": [sorted(check.captures.values_list("surface", "taken_at")) for check in checks],
        "items": [without(item, "check", "batch") for item in ItemSerializer(rows, many=True).data],
        "evidence": list(map(printed, rows)),
        "unconfirmed": [[item.item_ref for item in cleared_on_unconfirmed_tags(check)] for check in checks],
        "queue": world.queue(),
        "walk": sorted((stop.row.item.item_ref, stop.expected) for stop in stops(world.stores["A"])),
        "verdicts": {code: sorted(world.verdicts(code)) for code in CODES},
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


@pytest.mark.parametrize("seed", range(3))
def test_it_all_looks_as_if_each_item_had_gone_through_the_gates(world, seed, monkeypatch):
    def lived_through():
        with transaction.atomic():
            seen = list(mostly_quiet_nights(world, Random(seed))), AlignedBlock.objects.exists()
            transaction.set_rollback(True)
        return seen

    seen, had_blocks = lived_through()
    monkeypatch.setattr(assess, "set_apart", lambda lines, *_: (Aligned(), lines))
    assert had_blocks
    assert lived_through() == (seen, False)


@pytest.fixture
def five(world, monkeypatch):
    monkeypatch.setattr(AlignedBlock, "MOST_ITEMS", 2)
    world.send(batch=batch("V=1>2 W=1>2 X=1>2 Y=1>2 Z=1>2"))
    world.show(everywhere="V=2 W=2 X=2.0 Y=2 Z=2")
    return world


def test_rows_are_written_only_for_what_changed(five):
    def stored():
        return Result.objects.count(), sorted(AlignedBlock.objects.current().values_list("size", flat=True))

    blocks = list(AlignedBlock.objects.values())
    five.at(1, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2")
    assert (stored(), list(AlignedBlock.objects.values())) == ((0, [1, 2, 2]), blocks)
    five.at(2, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2", pos="V=2 W=2 X=1 Y=2 Z=2")
    assert (stored(), five.check().counts["aligned"]) == ((1, [1, 1, 2]), 4)
    for night in (3, 4):
        five.at(night, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2")
    assert (stored(), five.verdicts()) == ((2, [1, 1, 2]), ["aligned", "not_propagated", "aligned"])


def test_an_item_in_a_block_has_its_evidence_and_its_page(five):
    [row] = item_history(five.stores["A"], "X").verdicts()
    assert [(each.cell.price, each.lines, each.stamped_on) for each in row.evidence()] == [
        ("2.00", [(4, "2.0")], stamp) for stamp in (day(0), None, None)
    ]
    client = Client()
    client.force_login(five.head_office)
    assert client.get(f"/checks/{five.check().pk}/").text.count("</span> Aligned</span>") == 5


def test_retention_keeps_the_time_when_a_listed_item_was_still_right(five):
    five.at(1, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2", pos="V=2 W=2 X=1 Y=2 Z=2")
    five.at(2, "05:00").show(everywhere="V=2 W=2 X=2 Y=2 Z=2")
    five.at(60, "05:00")
    assert retention.prune(30)["cleared results"] == 4
    assert (five.verdicts("X"), five.verdicts("Y")) == (["aligned", "not_propagated", "aligned"], [])

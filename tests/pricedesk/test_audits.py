import hashlib
import re
import uuid
from datetime import timedelta

import pytest

from batches.domain.sampling import confidence_interval, passes
from batches.lib import clock
from batches.models import Audit, Observation
from batches.worker import runner
from tests.pricedesk.forms import Page
from tests.world import prices

CODES = [f"R{n:02}" for n in range(14)]


def price(code, cents="49"):
    return f"{int(code[1:]) + 2}.{cents}"


@pytest.fixture
def audit(world, office):
    world.show("A", " ".join(f"{code}={price(code)}" for code in CODES))

    def start(**options):
        made = office("stores/A/audits/", options, status=201)
        return f"audits/{made['id']}/", [item["item_ref"] for item in made["items"]]

    return start


def test_the_figures():
    assert (passes(98, 100, 98), passes(97, 100, 98), passes(197, 200, 98.5)) == (True, False, True)
    assert [confidence_interval(right, 100) for right in (0, 98, 100)] == [(0, 3.7), (93, 99.4), (96.3, 100)]


def test_it_is_drawn_by_its_seed_walked_blind_and_counts_both_directions(world, audit, office, as_user):
    path, codes = audit(size=4)
    seed = office(path)["seed"]
    assert set(codes) == set(sorted(CODES, key=lambda code: hashlib.sha256(f"{seed}:{code}".encode()).digest())[:4])
    said = [office(f"{path}entries/", {"code": codes[0], "tag_price": "9999"}, status=400)]
    said += [
        office(f"{path}entries/", {"code": c, "tag_price": price(c, p)})
        for c, p in zip(codes, ("29", "99"), strict=False)
    ]
    shown = f"{said} {office(path)} {as_user(world.head_office).get(f'/{path}').text}"
    assert not re.search(r"\d\.49\b", shown)
    office(f"{path}entries/", {"code": codes[2], "tag_price": price(codes[2]), "till_price": price(codes[2], "79")})
    assert office(path)["result"] == "incomplete"
    office(f"{path}entries/", {"code": codes[3], "tag_price": price(codes[3]).replace(".", ",")})
    figures = {"checked": 4, "overcharges": 2, "undercharges": 1, "accuracy": 25, "result": "fail", "counts": False}
    assert office(path).items() >= figures.items()
    runner.run_pending()
    assert [line.split()[0] for line in world.queue()] == codes[:3]
    assert world.finding(codes[2]).overcharge_minor == 30


def test_an_item_that_is_not_on_the_shelf_is_replaced_in_sight(world, audit, office):
    tags = (f"{code},{price(code)},{price(code, '39') * (code < 'R06')},{world.today}\n" for code in CODES)
    world.at(0, "06:00").send(shelf="sku,price,sale_price,stamped_on\n" + "".join(tags))
    path, codes = audit(size=10, promoted_percent=50)
    assert sum(code < "R06" for code in codes) == 5
    for _ in range(2):
        items = office(f"{path}not-on-shelf/", {"code": codes[0]})["items"]
    [new] = [item for item in items if item["replaces"]]
    assert (len(items), office(path)["size"], new["replaces"], new["promoted"]) == (11, 10, codes[0], True)
    office(f"{path}entries/", {"code": codes[0], "tag_price": "1"}, status=400)


def test_an_entry_counts_once_and_a_wrong_one_cannot_quietly_be_made_right(world, audit, office):
    path, [code, last] = audit(size=2)
    entry = {"code": code, "tag_price": price(code, "29"), "key": str(uuid.uuid4()), "age_seconds": 600}
    first, again = (office(f"{path}entries/", entry) for _ in range(2))
    assert (first, Observation.objects.get().seen_at) == (again, clock.now() - timedelta(seconds=600))
    office(f"{path}entries/", {"code": code, "tag_price": price(code)}, status=400)
    office(f"stores/A/observations/{first['observation']}/withdraw/", {"note": "Another item's tag."})
    assert office(path)["checked"] == 0
    assert office(f"{path}entries/", {"code": code, "tag_price": price(code)})["times_entered"] == 2
    office(f"{path}entries/", {"code": last, "tag_price": price(last)})
    assert office(path)["result"] == "pass"


def test_a_finished_audit_keeps_its_result(audit, office):
    path, [code] = audit(size=1)
    wrong, right = office(f"{path}entries/", {"code": code, "tag_price": price(code, "29")}), price(code)
    office(f"{path}entries/", {"code": code, "tag_price": right}, status=400)
    office(f"stores/A/observations/{wrong['observation']}/withdraw/", {"note": "A slip."})
    office(f"{path}entries/", {"code": code, "tag_price": right}, status=400)
    office(f"{path}not-on-shelf/", {"code": code}, status=400)
    assert (office(path)["result"], office(path)["items"]) == ("fail", [wrong | {"withdrawn": True}])


def test_a_due_audit_shows_until_one_of_full_size_is_finished(world, as_user):
    world.send(shelf=prices("X=1 Y=2"), pos=prices("X=1 Y=2"))
    client = as_user(world.head_office)

    def walk(size):
        Page(client, "/stores/A/audits/").form.send(size=size)
        made = Audit.objects.first()
        for item in made.items.all():
            client.post(f"/audits/{made.pk}/", {"code": item.code, "tag_price": "1" if item.code == "X" else "2"})
        return client.get("/estate/").text.count("An audit is due")

    assert [walk(1), walk(100)] == [1, 0]
    world.at(90, "05:00")
    assert "An audit is due" in client.get("/estate/").text

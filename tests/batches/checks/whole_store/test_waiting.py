"""When a difference waits for a later file, and when it stops waiting."""

import csv
from datetime import UTC

from batches.models import Finding, Store
from tests.world import batch, day, moment

from .helpers import both


def test_todays_till_waits_for_todays_tags(shop, client):
    both(shop, "A=1.20")
    shop.at(1, "04:00").show(pos="A=1.40")
    assert (shop.status().readiness, shop.status().counts["overcharges"]) == ("not_ready", 1)
    for path in ("/queue/export.csv", "/api/v1/findings/export.csv/?store=A"):
        [row] = csv.DictReader(b"".join(client.get(path).streaming_content).decode("utf-8-sig").splitlines())
        assert (row["item_ref"], row["state"], row["overcharge_minor"], row["finding"]) == (
            "A",
            "waiting",
            "20",
            "",
        )
    shop.at(1, "06:00").show(shelf="A=1.40")
    assert (shop.status().readiness, Finding.objects.count()) == ("ready", 0)


def test_the_wait_ends_at_the_older_surfaces_hour(shop):
    both(shop, "A=1.20")
    shop.at(1, "04:00").show(pos="A=1.10")
    assert shop.at(1, "06:59").queue() == []
    assert (shop.at(1, "07:00").queue(), shop.finding("A").incident.kind) == (["A diverged shelf+pos open"], "late")


def test_two_files_of_today_do_not_wait_for_a_third(world):
    world.show(everywhere="A=1.20")
    world.at(1, "04:00").show(shelf="A=1.20", pos="A=1.40")
    assert world.queue() == ["A diverged pos open"]


def test_a_change_at_six_in_the_evening_is_judged_on_later_files(shop):
    both(shop, "A=1")
    shop.send(batch=batch("A=1>1.20", effective=f"{day(0)} 18:00"))
    assert (shop.check().state, shop.status().readiness) == ("not_due", "ready")
    both(shop.at(0, "17:00"), "A=1")
    assert (shop.at(0, "18:00").check().state, shop.at(1, "06:59").check().state) == ("waiting", "waiting")
    both(shop, "A=1.20", pos="A=1")
    assert shop.queue() == ["A not_propagated pos open"]


def test_a_time_with_an_offset_is_one_instant(shop):
    shop.send(batch=batch("A=1>1.20"), options={"effective_on": moment(0, "18:00").replace(tzinfo=UTC)})
    assert [shop.at(0, hour).check().state for hour in ("18:59", "19:00")] == ["not_due", "waiting"]


def test_a_batch_for_a_closed_day_waits_for_the_next_open_one(shop):
    Store.objects.update(closed_on="Sun")
    both(shop, "A=1")
    shop.send(batch=batch("A=1>1.20", effective=day(1)))
    assert (shop.at(1, "12:00").status().readiness, shop.at(2, "06:59").queue()) == ("closed", [])
    assert shop.at(2, "07:00").queue() == ["A not_determinable shelf+pos open"]
    assert shop.finding("A").incident.effective_on == day(2)


def test_a_sale_in_a_partial_files_old_row_ends_on_its_day(shop):
    feed = shop.feed("pos", "A", partial=True)
    shop.send_on(feed, f"item_ref,price,sale_price,sale_to\nA,2.00,1.50,{day(1)}\n")
    shop.show(shelf="A=1.50")
    assert shop.at(1, "23:59").status().counts["overcharges"] == 0
    assert (shop.at(2, "00:00").status().counts["overcharges"], shop.queue()) == (1, [])
    shop.at(2, "05:00").show(shelf="A=1.50")
    assert shop.queue() == ["A diverged shelf+pos open"]

"""Tags that a person has looked at."""

import pytest

from batches.checks.observations import InvalidObservation, observe
from batches.selectors.walk import Walk
from batches.worker import runner

from .helpers import both


def look(world, code, price):
    observe(world.head_office, world.stores["A"], code, price)
    runner.run_pending()


def test_any_tag_can_be_entered(shop):
    both(shop, "M=1.49", confirmed=False)
    look(shop.at(0, "06:00"), "M", "0.99")
    assert (shop.finding("M").result.overcharge_minor, Walk(shop.stores["A"]).entries[0].agrees) == (50, False)
    look(shop.at(0, "06:30"), "M", "1.49")
    assert shop.finding("M").state == "verified"
    with pytest.raises(InvalidObservation, match="No file or batch of this store has"):
        look(shop, "Q", "1")


def test_a_look_gives_way_when_the_price_changes_later(shop):
    both(shop, "M=1.49", confirmed=False)
    look(shop.at(0, "06:00"), "M", "1.49")
    both(shop.at(30, "05:00"), "M=1.59", confirmed=False)
    assert (shop.queue(), [stop.row.item_ref for stop in Walk(shop.stores["A"]).stops]) == ([], ["M"])


@pytest.mark.parametrize(("seen", "queue"), [("1.50", ["X diverged shelf+pos open"]), ("2", [])])
@pytest.mark.parametrize("export", ["X= A=1", "A=1"])
def test_a_wrong_tag_is_not_forgotten_when_the_export_drops_its_item(shop, export, seen, queue):
    both(shop, "X=2 A=1")
    look(shop.at(0, "06:00"), "X", seen)
    shop.at(1, "05:00").show(shelf=export, pos="X=2.10 A=1")
    assert shop.queue() == queue


def test_a_look_that_a_reprint_has_ended_does_not_come_back(shop):
    both(shop, "X=2")
    look(shop.at(0, "06:00"), "X", "1.50")
    both(shop.at(1, "05:00"), "X=2")
    both(shop.at(2, "05:00"), "X=2", confirmed=False)
    assert (shop.history(), shop.queue()) == (["opened", "verified"], [])


def test_it_lists_faulty_tags_and_unconfirmed_ones_whose_price_changed(shop):
    def listed():
        return sorted(stop.row.item_ref for stop in Walk(shop.stores["A"]).stops)

    both(shop, "A=1 B=2 C=3", pos="A=1 B=2 C=4", confirmed=False)
    assert listed() == ["C"]
    both(shop.at(1, "05:00"), "A=1 B=2.50 C=3", pos="A=1 B=2.50 C=4", confirmed=False)
    assert listed() == ["B", "C"]
    both(shop.at(9, "05:00"), "A=1 B=2.50 C=3", pos="A=1 B=2.50 C=4", confirmed=False)
    assert listed() == ["C"]

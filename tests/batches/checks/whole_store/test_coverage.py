"""What was compared, and what holds a store back when too little was."""

import pytest

from batches.models import Capture, Finding, Item
from tests.world import RECORD

from .helpers import both, numbered, reasons


def test_two_files_are_enough_and_what_was_not_compared_is_named(shop, client):
    shop.show(shelf="A=1 B=2", pos="A=1 B=2 C=3")
    store = client.get("/api/v1/stores/A/").json()
    assert (store["readiness"], store["coverage"]) == ("ready", {"items": 3, "compared": 2})
    [left] = client.get("/api/v1/stores/A/coverage/").json()["not_compared"]
    assert (left["item_ref"], left["why"], left["pos_price"]) == ("C", "only_pos", "3.00")
    for page in ("/estate/", "/stores/A/", "/stores/A/coverage/"):
        assert "2 of 3 items compared" in client.get(page).text


def test_with_nothing_compared_readiness_is_unknown(shop):
    shop.show(shelf="B=2", pos="C=2")
    assert (shop.status().readiness, reasons(shop)) == ("unknown", ["Nothing has been compared yet"])


def test_a_records_other_lines_bring_no_item_in(world):
    world.send(record=RECORD)
    own = set(Item.objects.values_list("item_ref", flat=True))
    assert {finding.product.code for finding in Finding.objects.all()} <= own
    assert world.status().coverage.items == len(own) < max(Capture.objects.values_list("items", flat=True))


def test_codes_that_do_not_join_are_one_reason(shop):
    shop.show(shelf=numbered(float, width=6), pos=numbered(float))
    assert (shop.status().readiness, shop.queue()) == ("not_ready", [])
    assert "differ only in leading zeros, such as 000001 and 1: 40" in reasons(shop)[-1]


@pytest.mark.parametrize(("tag", "till"), [("036000291452", "0036000291452"), ("a1", "A1")])
def test_one_tag_whose_code_the_till_spells_otherwise_holds_the_store_back(shop, tag, till):
    shop.show(shelf=f"{tag}=0.99 X=2", pos=f"{till}=1.49 X=2")
    assert (shop.status().readiness, f"such as {tag} and {till}" in reasons(shop)[-1]) == ("not_ready", True)
    shop.send(catalogue=f"item_ref,alias\nCOLA,{tag}\nCOLA,{till}\n")
    assert (reasons(shop), shop.queue()) == (["1 open exception"], ["COLA diverged shelf+pos open"])


@pytest.mark.parametrize(("tags", "readiness"), [(9, "not_ready"), (10, "ready")])
def test_a_first_tag_file_that_is_cut_short_is_no_all_clear(shop, tags, readiness):
    shop.show(shelf=numbered(float, tags), pos=numbered(float, 100))
    assert (shop.status().readiness, shop.queue()) == (readiness, [])


def test_a_suspect_file_makes_no_finding_for_each_item(shop):
    both(shop, numbered(float))
    both(shop.at(1, "05:00"), numbered(float), pos=numbered(lambda number: 100 * number))
    assert (shop.at(1, "08:00").queue(), reasons(shop)) == ([], ["The till file is suspect"])

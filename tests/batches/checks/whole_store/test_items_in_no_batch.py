"""An item that no batch names gets a finding, and the whole desk."""

from dataclasses import replace

from batches.jobs.checks import publish_rulebook
from batches.selectors.dry_run import dry_run
from batches.worker import runner
from rulebooks.definition import PIR_1
from rulebooks.models import RulebookVersion
from tests.world import batch, prices


def test_an_item_outside_the_batch_is_found_and_its_fix_verified(shop):
    shop.send(batch=batch("A=1>1.20"))
    shop.show(shelf="A=1.20 M=0.99", pos="A=1.20 M=1.49")
    status = shop.status()
    assert (status.readiness, status.counts["overcharges"], shop.check().route) == ("not_ready", 1, "clear")
    shop.at(0, "06:00").show(pos="A=1.20 M=0.99")
    assert (shop.status().readiness, shop.history("M")) == ("ready", ["opened", "verified"])


def test_an_item_in_no_batch_has_the_whole_desk(shop, client):
    shop.send(shelf="item_ref,price,description\nM,0.99,Whole milk\n", pos=prices("M=1.49"))
    shop.act("retry", "M")
    pk = shop.finding("M").pk
    finding = client.get(f"/api/v1/findings/{pk}/").json()
    assert [finding[name] for name in ("batch", "check", "batch_price", "description", "state")] == [
        None, None, None, "Whole milk", "retry_requested",
    ]  # fmt: skip
    assert [each["lines"] for each in finding["evidence"]][:2] == [
        [{"line": 2, "printed": p}] for p in ("0.99", "1.49")
    ]
    for query in ("q=milk", "no_batch=true", "surface=shelf"):
        assert [row["id"] for row in client.get(f"/api/v1/findings/?{query}").json()["results"]] == [pk]
    pages = [f"/findings/{pk}/", "/stores/A/", "/stores/A/walk/", "/admin/batches/finding/?q=milk"]
    assert all("Whole milk" in client.get(page).text for page in pages)
    assert "No batch" in client.get("/stores/A/item/?code=M").text
    assert "Whole milk" in b"".join(client.get("/queue/export.csv").streaming_content).decode()


def test_one_stores_name_for_an_item_is_not_anothers(shop, client):
    shop.send(shelf="item_ref,price,description\nM,1,Secret line\n", pos=prices("M=2"))
    shop.show("B", shelf="M=1", pos="M=2")
    assert "Secret" not in client.get("/stores/B/").text
    assert client.get("/api/v1/findings/?store=B&q=secret").json()["results"] == []


def test_a_claim_is_not_reopened_by_the_till_while_todays_tags_are_awaited(shop):
    shop.show(shelf="M=0.99", pos="M=1.49")
    shop.at(0, "09:00").act("resolve", "M")
    shop.at(1, "04:00").show(pos="M=1.49")
    assert (shop.finding("M").state, shop.status().counts["overcharges"]) == ("resolved", 1)
    shop.at(1, "05:00").show(shelf="M=1.49")
    assert shop.history("M") == ["opened", "resolve", "verified"]


def test_an_acceptance_lasts_until_a_price_changes(shop):
    shop.show(shelf="M=0.99", pos="M=1.49")
    shop.act("accept", "M")
    shop.at(1, "05:00").show(shelf="M=0.99", pos="M=1.49")
    assert shop.status().readiness == "ready"
    shop.at(2, "05:00").show(shelf="M=0.99", pos="M=1.59")
    assert (shop.status().readiness, shop.finding("M").state) == ("not_ready", "open")


def test_a_fault_that_has_changed_cannot_be_accepted_from_an_older_page(shop, client):
    shop.show(shelf="M=1.30", pos="M=1.45")
    seen = shop.finding("M")
    shop.at(0, "06:00").show(pos="M=4.45")
    deed = {"kind": "accept", "note": "15c", "version": seen.version}
    assert client.post(f"/api/v1/findings/{seen.pk}/actions/", deed, "application/json").status_code == 409


def test_a_draft_is_tried_on_items_in_no_batch_and_publishing_applies_it(shop):
    shop.show(shelf="A=1 B=2", pos="A=1")
    rules = replace(PIR_1, advisories_off=("not_on_till",))
    tried = dry_run(rules)
    assert (tried.stores, tried.items, [(row.item_ref, now.advisory) for row, now in tried.changes]) == (
        1,
        2,
        [("B", False)],
    )
    publish_rulebook(RulebookVersion.objects.create(definition=rules.to_json()), shop.head_office)
    runner.run_pending()
    assert shop.finding("B").state == "reclassified"

"""Faults with one cause are shown as one."""

from batches.models import Action, Finding, Incident
from tests.world import prices

from .helpers import both, numbered


def test_the_first_morning_folds_common_causes_and_leads_with_overcharges(shop, client):
    tags = numbered(lambda number: number + (0.5 if number > 20 else -number / 100 if number < 3 else 0))
    shop.show(shelf=f"{tags} {numbered(float, 6, width=4)}", pos=numbered(float))
    assert sorted((str(each), each.findings.count()) for each in Incident.objects.all()) == [
        ("Not on the till", 6),
        ("The shelf tag is 0.50 above the till", 20),
    ]
    page = client.get("/stores/A/").text
    assert page.index("+0.02") < page.index("+0.01") < page.index("0.50 above the till")

    # What is left of a cause stays under it, and a quiet night writes nothing.
    actions = Action.objects.count()
    shop.at(1, "05:00").show(shelf=f"{tags} {numbered(float, 2, width=4)}", pos=numbered(float))
    assert (Incident.objects.count(), Action.objects.count() - actions) == (2, 4)
    assert Finding.objects.unsettled().filter(incident=None).count() == 2


def test_one_item_wrong_in_three_stores_is_one_incident(shop):
    for night, store in enumerate("ABC"):
        shop.at(night, "05:00").show(store, shelf="M=1", pos="M=2")
    assert [(str(each), each.findings.count()) for each in Incident.objects.all()] == [("Item M is wrong", 3)]


def test_a_chain_wide_web_price_is_one_finding_that_reveals_no_store(world):
    world.send_on(world.feed("digital", chain_wide=True), prices("M=2.20"))
    for night in range(2):
        for store, price in (("A", "2.00"), ("B", "2.10"), ("C", "2.20")):
            both(world.at(0, f"0{5 + night}:00"), f"M={price}", store)
    [finding] = Finding.objects.all()
    assert (finding.store, finding.kind, finding.affected.count()) == (None, "exception", 2)
    assert [action.text for action in finding.actions.all()] == [
        "The price on the web shop is 2.20, which is not the price in the store."
    ]
    assert [world.status(store).readiness for store in "ABC"] == ["not_ready", "not_ready", "ready"]

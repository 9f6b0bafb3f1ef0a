"""What a batch still decides after its day, and after a revision."""

import pytest

from batches.models import Finding
from tests.world import batch, day

from .helpers import both, reasons


class TestAfterABatchHasSettled:
    @pytest.fixture(autouse=True)
    def settled(self, shop):
        shop.send(batch=batch("A=1>1.20"))
        both(shop, "A=1.20 B=2")
        shop.at(40, "05:00")

    def test_a_price_that_drifts_is_the_stores_fault(self, shop):
        both(shop, "A=1.20 B=2", pos="A=1.90 B=2")
        finding = shop.finding("A")
        assert (shop.queue(), finding.result.overcharge_minor) == (["A diverged pos open"], 70)
        assert (finding.batch.reference, finding.result.batch_check, shop.check().route) == ("B1", None, "clear")

    def test_a_surface_that_drops_the_item_is_no_fault(self, shop):
        both(shop, "A=1.20 B=2", pos="B=2")
        assert (shop.queue(), shop.status().readiness) == ([], "ready")

    def test_surfaces_that_agree_on_another_price_are_an_advisory(self, shop):
        both(shop, "A=1.40 B=2")
        assert (shop.finding("A").kind, shop.status().readiness) == ("advisory", "ready")
        assert shop.finding("A").result.reason.endswith("No batch announced the change from 1.20 to 1.40.")


def test_an_item_that_never_carried_its_price_stays_the_batchs(shop):
    shop.send(batch=batch("A=1>1.20"))
    for night in (0, 40):
        both(shop.at(night, "05:00"), "A=1")
    assert (shop.queue(), shop.check().route) == (["A not_propagated shelf+pos open"], "retry")


def test_a_batchs_unreadable_lines_do_not_lapse(shop, client):
    upload = shop.send(batch=batch("A=1>2 =1>3"))
    both(shop.at(30, "05:00"), "A=2")
    assert (reasons(shop), "Mark as dealt with" in client.get(f"/uploads/{upload.pk}/").text) == (
        ["A batch has unreadable lines"],
        True,
    )
    client.post(f"/api/v1/uploads/{upload.pk}/dismiss/")
    assert shop.status().readiness == "ready"


class TestRevisions:
    def test_a_dropped_item_goes_back_to_its_earlier_price(self, shop):
        shop.send(batch=batch("A=1>1.20"))
        shop.show(shelf="A=1 D=4.20", pos="A=1.20 D=4.20")
        first = shop.finding("A").pk
        shop.send(batch=batch("A=1.20>9", "B2"))
        shop.send(batch=batch("D=4>4.20", "B2"))
        assert (shop.queue(), shop.finding("A").pk, shop.check().route) == (
            ["A not_propagated shelf open"],
            first,
            "retry",
        )

    def test_last_weeks_price_stands_where_every_week_has_one_reference(self, shop):
        shop.send(batch=batch("A=1>2", "OLD"))
        both(shop, "A=2 B=1")
        shop.at(10, "04:00").send(batch=batch("A=2>3", "WEEKLY", day(10)))
        both(shop, "A=3 B=1")
        shop.at(17, "04:00").send(batch=batch("B=1>5", "WEEKLY", day(17)))
        both(shop, "A=3 B=5")
        assert (Finding.objects.count(), shop.status().readiness) == (0, "ready")

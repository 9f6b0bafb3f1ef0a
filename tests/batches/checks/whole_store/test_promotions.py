"""Promotions, on every day that they run and after they end."""

import pytest

from batches.models import Finding
from tests.world import batch, day

from .helpers import both, reasons


class TestAPromotion:
    @pytest.fixture(autouse=True)
    def running(self, shop):
        shop.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nP,in_store,2,{day(0)},{day(30)}\n")
        both(shop, "P=2")
        shop.at(9, "05:00")

    def test_counts_on_its_ninth_day(self, shop):
        both(shop, "P=2", pos="P=3")
        assert (shop.status().readiness, shop.queue()) == ("not_ready", ["P diverged pos open"])

    def test_holds_the_store_back_though_tag_and_till_agree(self, shop):
        both(shop, "P=3")
        assert (shop.finding("P").kind, reasons(shop)) == ("advisory", ["1 price is above its promotion"])

    def test_does_not_where_they_are_below_it(self, shop):
        both(shop, "P=1.50")
        assert (shop.finding("P").kind, shop.status().readiness) == ("advisory", "ready")


class TestAPromotionOnAnItemInNoBatch:
    """Its own batches must raise no alarm that the item would not raise without them."""

    def promote(self, world, starts, ends):
        rows = "".join(f"{code},in_store,2,{day(starts)},{day(ends)}\n" for code in "PQ")
        world.send(promotions=f"item_ref,scope,price,starts_on,ends_on\n{rows}")

    def test_need_not_be_sold_online_or_at_all(self, world):
        self.promote(world, -2, 5)
        world.show(shelf="P=2 A=1", pos="P=2 A=1", digital="A=1")
        assert (Finding.objects.count(), world.status().readiness) == (0, "ready")

    @pytest.mark.parametrize(
        ("tag", "till", "queue"),
        [("3", "3", []), ("2", "3", ["P diverged shelf+pos open"]), ("2", "2", ["P not_determinable  open"])],
    )
    def test_ends_with_its_regular_price_unknown(self, shop, tag, till, queue):
        self.promote(shop, -30, 0)
        both(shop, "P=2")
        shop.at(1, "05:00").show(shelf=f"P={tag}", pos=f"P={till}")
        assert shop.queue() == queue

    @pytest.mark.parametrize(("price", "queue"), [("3.20", []), ("2", ["P not_propagated shelf+pos open"])])
    def test_may_end_in_another_price_than_it_began_from(self, shop, price, queue):
        both(shop, "P=3")
        self.promote(shop, 1, 1)
        both(shop.at(1, "05:00"), "P=2")
        both(shop.at(2, "05:00"), f"P={price}")
        assert shop.queue() == queue


def test_a_promotion_that_ended_weeks_ago_still_explains_a_tag(shop):
    shop.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nP,in_store,2,{day(-40)},{day(-30)}\n")
    shop.show(shelf="P=2", pos="P=3")
    assert "promotion_expired" in shop.finding("P").result.flags


def test_a_promotion_that_came_with_a_batch_lasts_past_its_week_while_it_is_carried(world):
    world.send(batch=batch("A=1>3"), promotions="item_ref,scope,price\nA,digital,2.50\n")
    for night, online in ((0, "2.50"), (20, "2.50"), (21, "3")):
        world.at(night, "05:00").show(everywhere="A=3", digital=f"A={online}")
    assert (Finding.objects.count(), world.status().readiness) == (0, "ready")

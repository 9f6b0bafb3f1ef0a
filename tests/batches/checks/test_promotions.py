import pytest

from batches.models import Check, Finding
from tests.world import batch, day, prices


def promotions(*rows):
    return "item_ref,scope,price,starts_on,ends_on\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def test_a_promotion_that_starts_is_checked_though_no_batch_has_its_item(world):
    world.at(-1, "05:00").show(everywhere="X=5 Y=5")
    world.send(promotions=promotions(("X", "in_store", 4, day(0), day(3)), ("Y", "digital", 4, day(0), day(3))))
    assert not Check.objects.exists()
    world.at(0, "05:00").show(everywhere="X=5 Y=5", shelf="X=4 Y=5")
    assert world.queue() == ["X diverged pos open", "Y aligned digital open"]
    assert (world.finding().overcharging, world.finding("Y").kind) == (True, "advisory")


def test_an_end_aims_at_the_latest_batch_price(world):
    world.at(-20, "05:00").send(batch=batch("X=5>6", effective=day(-20)))
    world.show(everywhere="X=6")
    world.send(promotions=promotions(("X", "all", 4, day(-10), day(-1))))
    world.at(0, "05:00").show(everywhere="X=6", shelf="X=4")
    item = world.finding().result.item
    assert (world.queue(), item.previous_price, item.batch_price) == (
        ["X not_propagated shelf open"],
        4_000_000,
        6_000_000,
    )


def test_an_end_with_no_known_regular_price_is_a_record_to_open(world):
    world.show(everywhere="X=4")
    world.send(promotions=promotions(("X", "all", 4, day(0), day(0))))
    assert world.check(reference=f"PROMO-START-{day(0)}").route == "clear"
    world.at(1, "05:00").show(everywhere="X=4")
    assert world.finding().status == "not_determinable"


def test_extending_a_promotion_withdraws_its_end(world):
    world.at(-3, "05:00").show(everywhere="X=5")
    world.send(promotions=promotions(("X", "all", 4, day(-2), day(-1))))
    world.at(0, "05:00").show(everywhere="X=4")
    assert world.queue() == ["X not_propagated shelf+pos+digital open"]
    world.at(0, "05:30").send(promotions=promotions(("X", "all", 4, day(-2), day(5))))
    assert (world.queue(), world.finding().state) == ([], "withdrawn")


def test_a_promotion_that_its_feed_stops_listing_has_ended(world):
    feed = world.feed("promotions")
    world.at(-3, "05:00").show(everywhere="X=5")
    world.send_on(feed, promotions(("X", "all", 4, day(-2), day(9))))
    world.at(0, "04:00").send_on(feed, promotions())
    world.at(0, "05:00").show(everywhere="X=5", shelf="X=4")
    assert world.queue() == ["X not_propagated shelf open"]


def test_an_undated_promotion_lasts_until_the_next_file(world):
    world.send(batch=batch("X=5>6"))
    world.send(promotions=promotions(("X", "digital", 4, "", "")))
    world.show(everywhere="X=6", digital="X=4")
    assert world.queue() == []
    world.at(0, "06:00").send(promotions=promotions())
    assert world.queue() == ["X diverged digital open"]


def test_an_undated_promotion_sent_with_a_batch_is_that_batchs_alone(world):
    world.send(batch=batch("X=5>6"), promotions=promotions(("X", "digital", 4, "", "")))
    world.show(everywhere="X=6", digital="X=4")
    assert world.queue() == []
    world.at(1, "05:00").send(batch=batch("X=6>7", "B2", day(1)))
    world.show(everywhere="X=7", digital="X=4")
    assert world.queue() == ["X diverged digital open"]


def test_a_dated_promotion_is_judged_at_the_captures_time(world):
    world.show(everywhere="X=6", digital="X=4")
    world.at(30, "05:00").send(batch=batch("X=5>6"), promotions=promotions(("X", "digital", 4, day(0), day(1))))
    assert world.check().counts["authorised_channel_price"] == 1


def test_one_promotion_is_not_the_regular_price_for_the_next(world):
    world.at(-1, "05:00").show(everywhere="X=3")
    world.send(promotions=promotions(("X", "all", 2, day(0), day(0)), ("X", "all", 2.5, day(1), day(1))))
    for night, price in enumerate((2, 2.5, 3)):
        world.at(night, "05:00").show(everywhere=f"X={price}")
        assert world.queue() == []
    assert world.check(reference=f"PROMO-END-{day(2)}").counts["aligned"] == 1


def test_the_end_of_an_undated_promotion_is_checked(world):
    world.at(-3, "05:00").show(everywhere="X=3")
    world.at(-2, "04:00").send(promotions=promotions(("X", "all", 2, "", "")))
    world.show(everywhere="X=2")
    world.at(0, "04:00").send(promotions=promotions())
    world.show(everywhere="X=3", shelf="X=2")
    assert world.queue() == ["X not_propagated shelf open"]


def test_an_evening_file_with_a_multi_buy_ends_a_promotion_from_the_next_day(world):
    feed, header = world.feed("promotions"), "sku,scope,price,start,end,min qty\nM,all,5,,,2\n"
    world.at(-1, "05:00").show(everywhere="X=3")
    world.send_on(feed, header + f"X,all,2,{day(0)},{day(9)},\n")
    world.at(0, "05:00").show(everywhere="X=2")
    world.at(0, "22:00").send_on(feed, header)
    assert world.queue() == []
    world.at(1, "05:00").show(everywhere="X=2")
    assert world.queue() == ["X not_propagated shelf+pos+digital open"]


def test_an_end_does_not_aim_at_a_price_that_a_revision_withdrew(world):
    world.send(batch=batch("X=2>3"))
    world.send(batch=batch("X=3>5 Y=1>2", "B2"))
    world.send(batch=batch("Y=1>2", "B2"))
    world.send(promotions=promotions(("X", "all", 1, day(0), day(0))))
    world.at(1, "05:00").show(everywhere="X=3 Y=2")
    assert world.queue() == []


def lacking_online(world, scope):
    world.send("AB", batch=batch("X=4>5"), promotions=promotions(("X", scope, 3, "", "")))
    world.send_on(world.feed("digital", chain_wide=True), prices("X=5"))


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_one_stores_own_fault_makes_no_exception_for_the_others(world, order):
    lacking_online(world, "digital")
    for store in order:
        world.show(store, shelf="X=5", pos="X=500" if store == "A" else "X=5")
    assert [reason.text for reason in world.status("B").reasons] == ["1 price is above its promotion"]
    assert Finding.objects.get(store=None).kind == "advisory"


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_a_store_that_has_only_an_advisory_does_not_clear_one_that_has_an_exception(world, order):
    lacking_online(world, "all")
    for store in order:
        world.show(store, **dict.fromkeys(("shelf", "pos"), "X=3" if store == "A" else "X=5"))
    assert (world.check("A").exceptions, world.check("B").exceptions) == (1, 0)
    assert (Finding.objects.get(store=None).kind, world.status("A").readiness) == ("exception", "not_ready")
    world.at(0, "06:00").show("A", shelf="X=5", pos="X=5")
    assert Finding.objects.get(store=None).kind == "advisory"

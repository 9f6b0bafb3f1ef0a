import pytest

from batches.checks.observations import InvalidObservation, observe
from batches.models import Finding, Rise, Store
from batches.selectors.items import item_history
from batches.selectors.walk import Walk
from pricedesk.desk.price_chart import price_charts
from tests.world import batch, day


def table(header, *rows):
    return f"item_ref,{header}\n" + "".join(f"{row}\n" for row in rows)


def test_a_members_price_that_the_till_lacks_is_an_overcharge_and_its_fix_is_verified(shop, client):
    shop.send(shelf=table("price,member_price", "X,3,2"), pos=table("price,member_price", "X,3,2.75"))
    assert (shop.queue(), shop.status().counts["overcharges"]) == (["X diverged shelf+pos open"], 1)
    [found] = client.get("/api/v1/findings/").json()["results"]
    assert (found["pos_price"], found["pos_terms"]["member_price"], found["overcharge_minor"]) == ("3.00", "2.75", 75)
    assert "The members&#x27; price on the till is 2.75." in client.get(f"/findings/{found['id']}/").text
    assert b",members 2.00,members 2.75," in client.get("/api/v1/findings/export.csv/").getvalue()

    shop.act("accept")
    shop.at(0, "06:00").send(pos=table("price,member_price", "X,3,2.90"))
    assert shop.finding().state == "open"
    shop.at(0, "07:00").send(pos=table("price,member_price", "X,3,2"))
    assert shop.finding().state == "verified"


def test_a_multi_buy_is_held_against_the_till_or_counted_as_unchecked(shop, client):
    offers = table("scope,price,min_quantity,starts_on,ends_on", f"X,in_store,5,2,{day(0)},{day(3)}")
    shop.send("AB", promotions=offers)
    shop.send("A", shelf=table("price", "X,3"), pos=table("price,deal", "X,3,"))
    shop.send("B", shelf=table("price", "X,3"), pos=table("price", "X,3.00"))
    assert shop.queue() == ["X diverged pos open"]
    assert (shop.status("B").readiness, shop.status("B").offers_unchecked) == ("ready", 1)
    assert "1 item has an offer that could not be checked" in client.get("/stores/B/coverage/").text


def test_a_batch_by_the_kilo_reaches_a_tag_by_the_100_grams_and_the_walk(shop):
    store, desk = shop.stores["A"], shop.person()
    shop.send(
        batch=batch("X=17.90>19.90/kg"), shelf=table("price", "X,1.79/100g"), pos=table("price,unit", "X,19.90,kg")
    )
    assert (shop.queue(), shop.finding().gap_minor) == (["X not_propagated shelf open"], 200)
    assert [stop.expected for stop in Walk(store).stops] == ["1.99"]
    shop.at(0, "05:30")
    with pytest.raises(InvalidObservation, match="another unit"):
        observe(desk, store, "X", "1.99 each")
    assert observe(desk, store, "X", "19.90/kg").price == 1_990_000
    assert shop.at(0, "06:00").finding().state == "verified"


def test_a_change_of_unit_is_no_rise_and_has_a_chart_of_its_own(shop):
    shop.send(history=table("date,price,unit", *(f"X,{day(-7 * n)},1.99,100 g" for n in range(1, 9))))
    shop.send(pos=table("price", "X,1.99/100g"))
    shop.at(1, "05:00").send(pos=table("price", "X,19.90/kg"))
    assert not Rise.objects.exists()
    assert sorted(chart.unit for chart in price_charts(item_history(shop.stores["A"], "X"))) == ["100g", "kg"]


def test_a_row_that_is_sent_ahead_counts_from_its_own_day(shop):
    shop.send(shelf=table("price", "X,1"), pos=table("price", "X,1.00"))
    shop.send(pos=table("price,valid_from", f"X,2,{day(1)}"), options={"partial": True})
    assert shop.queue() == []
    shop.at(1, "05:00").send(shelf=table("price", "X,1", "Y,1"))
    assert shop.queue() == ["X diverged shelf+pos open"]


def test_a_catalogue_gives_a_net_till_its_rates(shop):
    till = table("net price", "X,2.00")
    shop.send(shelf=table("price", "X,2.40"), pos=till, catalogue=table("tax_rate", "X,20"))
    shop.at(1, "05:00").send(shelf=table("price", "X,2.40"), pos=till + "Y,\n")
    assert (shop.queue(), shop.status().coverage) == ([], (1, 1))


def test_a_barcode_column_makes_an_item_findable_and_scannable(shop, client):
    shop.send(shelf=table("price", "X,1"), pos=table("price,ean", "X,1,4006381333931", "X,1,04252614"))
    assert client.get("/stores/A/item/?code=042100005264").context["history"].code == "X"
    assert observe(shop.person(), shop.stores["A"], "04006381333931", "1").product.code == "X"


def test_a_unit_price_that_stays_while_its_price_moves_is_named_until_either_is_put_right(shop):
    for night, (price, unit_price, listed) in enumerate(
        [("2.40", "4.80", 0), ("2.60", "4.80", 1), ("2.80", "4.80", 1), ("2.40", "4.80", 0), ("2.60", "5.20", 0)]
    ):
        shop.at(night, "05:00").send(pos=table("price,unit_price", f"X,{price},{unit_price}", f"Y,{night + 1},"))
        assert len(shop.queue()) == listed, night
    assert Finding.objects.get().state == "verified"


def test_the_stores_own_past_belies_a_stated_lowest_price(shop):
    head = "price,sale_price,prior_price"
    shop.send(history=table("date,price", f"Y,{day(-10)},0.70", f"Y,{day(-3)},1.00", f"Z,{day(-40)},0.70"))
    for night, x in enumerate(("0.70,,", "1.00,,", "1.00,0.80,1.00", "1.00,0.75,1.00")):
        others = "1.00,0.80,1.00" if night > 1 else "1.00,,"
        shop.at(night, "05:00").send(pos=table(head, f"X,{x}", f"Y,{others}", f"Z,{others}"))
    assert shop.queue() == ["X not_compared pos open", "Y not_compared pos open"]
    assert "the store charged 0.70" in shop.finding().result.reason


def test_a_store_that_is_dearer_than_its_zone_has_one_incident(shop):
    for n in range(7):
        shop.stores[str(n)] = Store.objects.create(code=n, currency="EUR", time_zone="Europe/Zagreb", surfaces=("pos",))
    shop.send(batch=batch("W=1>1.50", effective=day(-1)))
    dearer = {"A": "W,1.50 X,1.20 Y,1.30 Z,0.90"}
    rows = (f"{row},{store}" for store in shop.stores for row in dearer.get(store, "W,1 X,1 Y,1 Z,1").split())
    tills = shop.send(list(shop.stores), pos=table("price,store", *rows))
    advisories = Finding.objects.live().filter(kind="advisory")
    assert sorted((each.product.code, str(each.incident)) for each in advisories) == [
        (code, "Store A is dearer than the rest of its zone") for code in "XY"
    ]
    shop.at(1, "05:00").send(pos=table("price", "W,1.50", "X,1", "Y,1.30", "Z,1"))
    assert [each.product.code for each in advisories.all()] == ["Y"]
    shop.withdraw(tills)
    assert not advisories.all()

from datetime import time
from zoneinfo import ZoneInfo

import pytest

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.places import rows_for
from batches.readers.tables.surfaces import NOON, read_prices
from batches.readers.tables.table import read_table
from rulebooks.money import Currency

from .helpers import TODAY, price_list, read, source, workbook


def shown(data, store=None, role=Role.DIGITAL, hour=NOON, **profile):
    """The prices, from a file that has no problems."""
    table = rows_for(read_table(source(data), role, Profile.from_settings(profile)), store)
    prices = read_prices(table, "", TODAY, hour)
    assert prices.problems == []
    return {code: Currency().format(price) for code, price in prices.frame.select("code", "price").drop_nulls().rows()}


SQUARE = """\
Token,Item Name,SKU,Price,Online Sale Price,Archived,Enabled Harbour,Price Harbour,Enabled Old Mill,Price Old Mill
T1,Honey,A,4.50,,N,Y,5.25,Y,
T2,Jam,B,3.00,2.00,N,Y,,Y,3.40
T3,Olives,C,variable,,N,Y,,Y,6.00
T4,Tea,D,1.00,,Y,Y,,Y,
T5,Figs,E,7.00,,N,N,,Y,variable
"""


@pytest.mark.parametrize("preset", ["square", None])
def test_square_gives_each_location_its_own_prices(preset):
    assert shown(SQUARE, "harbour", Role.POS, preset=preset) == {"A": "5.25", "B": "3.00"}
    assert shown(SQUARE, "old-mill", Role.POS, preset=preset) == {"A": "4.50", "B": "3.40", "C": "6.00"}
    assert shown(SQUARE, "7", Role.DIGITAL, preset=preset, location="Harbour") == {"A": "5.25", "B": "2.00"}


@pytest.mark.parametrize("settings", [{}, {"store": "7"}, {"location": "Quay"}], ids=str)
def test_square_names_its_locations_where_none_is_chosen(settings):
    with pytest.raises(Refusal, match=r"Harbour.*Old Mill"):
        shown(SQUARE, **settings)


def test_square_needs_no_location_where_all_charge_the_same_or_there_is_one():
    alike = "Token,Item Name,SKU,Price,Enabled X,Price X,Enabled Y,Price Y\nT,Tea,A,1.00,N,,Y,1.00\n"
    assert (shown(alike), shown(alike, "7"), shown(alike, "X")) == ({"A": "1.00"}, {"A": "1.00"}, {})
    header = ["Token", "Item Name", "SKU", "Price", "Enabled X", "Price X"]
    assert shown(workbook(header, ["T", "Tea", "A", "1,50", "Y", 1.995])) == {"A": "1.995"}


@pytest.mark.parametrize("preset", ["woocommerce", None])
def test_woocommerce(preset):
    text = """\
ID,Type,SKU,Published,Tax status,Date sale price ends,Sale price,Regular price,Parent
1,simple,FREE,1,taxable,,0,12.00,
2,simple,DEARER,1,,,25.00,20.00,
3,simple,DRAFT,'-1,,,,2.00,
4,variable,PRIVATE,0,,,,,
5,variation,BY-SKU,1,,,,3.00,PRIVATE
6,variation,BY-ID,1,,,,3.00,id:4
7,simple,LAST-DAY,1,,2026-03-07 23:59:59,1.00,2.00,
8,simple,NO-REGULAR,1,,,1.00,,
"""
    assert shown(text, preset=preset) == {"FREE": "0.00", "DEARER": "20.00", "LAST-DAY": "1.00"}


SHOPIFY = """\
Title,URL handle,Status,Published on online store,SKU,Price
Honey,honey-old,archived,TRUE,A,4.50
,honey-old,,,A2,5.50
Jam,jam,active,TRUE,B,3.00
,jam,,,,
Jam (Copy),jam-copy,draft,TRUE,B,2.80
Tee,tee,unlisted,TRUE,S,10.00
,tee,,,M,11.00
Bag,bag,active,FALSE,C,0.10
"""


@pytest.mark.parametrize("preset", ["shopify", None])
def test_shopify(preset):
    online = {"B": "3.00", "S": "10.00", "M": "11.00"}
    assert shown(SHOPIFY, preset=preset) == online
    assert shown(SHOPIFY, role=Role.POS, preset=preset) == online | {"C": "0.10"}
    names = dict(price_list(SHOPIFY, preset=preset).frame.select("code", "description").rows())
    assert (names["B"], names["M"]) == ("Jam", "Tee")


def test_a_profile_that_maps_the_price_itself_gets_no_vendors_rules_unasked():
    assert shown(SHOPIFY.replace("B,2.80", "D,2.80"), columns={"price": "Price"})["A"] == "4.50"


def test_a_recognised_export_keeps_the_columns_that_were_added_to_it():
    text = "Handle,Variant SKU,Variant Price,Store\nh,A,1.00,1\nh,A,2.00,2\n"
    assert shown(text, "2") == {"A": "2.00"}


MAGENTO = "sku,store_view_code,product_type,name,product_online,price,special_price,bundle_price_type\n"


@pytest.mark.parametrize("preset", ["magento", None])
def test_magento(preset):
    rows = """\
DEARER,,simple,Honey,1,4.000000,4.500000,
FREE,,simple,Bag,1,4.000000,0.000000,
BUNDLE,,bundle,Hamper,1,24.990000,85.000000,fixed
BUNDLE,fr,bundle,Panier,,,,
DYNAMIC,,bundle,Box,1,0.000000,80.000000,dynamic
PARENT,,configurable,Tee,1,9.000000,,
OFF,,simple,Mug,2,2.000000,,
OFF,fr,simple,Tasse,,,,
"""
    assert shown(MAGENTO + rows, preset=preset) == {"DEARER": "4.00", "FREE": "0.00", "BUNDLE": "21.24"}
    bundle = price_list(MAGENTO + rows).frame.filter(code="BUNDLE")
    assert bundle.select("description", "printed").row(0) == ("Hamper", "85.000000%")


def test_a_store_view_changes_only_what_it_states():
    text = (
        MAGENTO + "A,,simple,,1,4.00,,\nA,de,simple,,,,3.00,\nB,,simple,,1,2.00,,\nB,de,simple,,2,,,\nC,,,,1,1.00,,\n"
    )
    assert shown(text, "de") == shown(text, location="de") == {"A": "3.00", "C": "1.00"}
    assert shown(text.replace(",de,", ",default,")) == {"A": "3.00", "C": "1.00"}
    assert shown(text, location="admin") == {"A": "4.00", "B": "2.00", "C": "1.00"}
    assert read(text) == ({"A": None, "B": "2.00", "C": "1.00"}, [2, 3])


BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("window", "hour", "price"),
    [
        ("2026-03-01T00:00+0100/2026-03-07T00:00+0100", NOON, "5.00"),
        ("2026-03-01T00:00+0100/2026-03-07T23:59+0100", NOON, "4.50"),
        ("2026-03-07/2026-03-07", time(23, 30, tzinfo=BERLIN), "4.50"),
        ("2026-03-01T00:00Z/2026-03-07T09:00Z", time(9, 59, tzinfo=BERLIN), "4.50"),
        ("2026-03-01T00:00Z/2026-03-07T09:00Z", time(10, tzinfo=BERLIN), "5.00"),
        ("2026-03-01T00:00/2026-03-07T09:00", time(9, 59, tzinfo=BERLIN), "4.50"),
        ("2026-03-06T23:00-0800/2026-03-09T00:00-0800", time(7, tzinfo=BERLIN), "5.00"),
        ("2026-03-06T23:00-0800/2026-03-09T00:00-0800", time(8, tzinfo=BERLIN), "4.50"),
        ("0001-01-01T00:00+0900/9999-12-31T23:59-0800", time(8, tzinfo=BERLIN), "4.50"),
    ],
)
def test_googles_sale_runs_between_two_instants(window, hour, price):
    text = f"id\tgtin\tprice\tsale_price\tsale_price_effective_date\nA\t1\t5.00 EUR\t4.50 EUR\t{window}\n"
    assert shown(text, hour=hour) == {"A": price}


def test_googles_atom_feed_is_keyed_on_its_own_id():
    feed = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"><id>tag:shop</id>
    <entry><id>tag:shop,1</id><g:id>A</g:id><g:gtin>4006381333931</g:gtin><g:price>4.50 EUR</g:price></entry>
    <entry><id>tag:shop,2</id><g:id>B</g:id><g:price>3.00 EUR</g:price><g:sale_price>4 EUR</g:sale_price></entry>
    </feed>"""
    assert shown(feed) == {"A": "4.50", "B": "3.00"}


def test_a_blank_local_price_is_the_main_feeds():
    header, main = "id,store_code,availability,price,sale_price\n", "A,,,5.00,\nB,,,3.00,2.50\nC,,,1.00,\n"
    local = "A,007,,4.00,\nB,007,,,\nC,007,,,0.80\nA,8,,,\n"
    assert shown(header + main + local, "7") == {"A": "4.00", "B": "2.50", "C": "0.80"}
    assert shown(header + main + local, "8") == shown(header + main + local) == {"A": "5.00", "B": "2.50", "C": "1.00"}
    # Alone, it lists no such item, and so leaves standing what the main feed's own file said.
    assert set(read(header + local)[0]) == {"A", "C"}

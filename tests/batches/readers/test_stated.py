import pytest

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.tables.stores import time_zone_fault, time_zones
from batches.readers.tables.table import read_table
from batches.readers.values.codes import as_gtin, mended_barcode
from batches.readers.values.names import stores_in_names
from batches.readers.values.prices import NotAPrice
from batches.readers.values.stated import parse_audience, parse_deal, parse_rate
from batches.readers.values.units import unit_named
from rulebooks.money import SCALE, Currency
from rulebooks.price_wording import terms_as_text
from rulebooks.prices import PriceTerms

from .helpers import price_list, read, source


def stated(data, **options):
    """Each code's price and terms, in words."""
    rows = price_list(data, **options).frame.select("code", "price", "terms").iter_rows()
    words = (
        (code, Currency().format(price), terms_as_text(PriceTerms.of(terms), Currency())) for code, price, terms in rows
    )
    return {code: " ".join(filter(None, parts)) for code, *parts in words}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("19.90/kg", "19.90 per kg"),
        ("19,90 €/KG", "19.90 per kg"),
        ("$1.99 per lb.", "1.99 per lb"),
        ("1.99 / 100 g", "1.99 per 100 g"),
        ("0,99/0,5 l", "0.99 per 0.5 l"),
        ("1.99 ea", "1.99 each"),
        ("1.50/bunch", "1.50 per bunch"),
        ("2/$5", "2.50 2 for 5.00; no single price stated"),
        ("3 FOR £1", "0.34 3 for 1.00; no single price stated"),
        ("2 für 5,00 €", "2.50 2 for 5.00; no single price stated"),
        ("2.99 or 2/$5", "2.99 2 for 5.00"),
        ("1 for 2.99", "2.99"),
        ("1.29 + 0.25 deposit", "1.29 plus 0.25 deposit"),
        ("1,29 zzgl. 0,25 Pfand", "1.29 plus 0.25 deposit"),
        ("1.54 incl. 0.25 deposit", "1.29 plus 0.25 deposit"),
        *((cell, "") for cell in ("3 for 2", "1/2", "2 for", "0 for 5.00", "500 g", "1.29 + 0.25", "2 x 5.00")),
    ],
)
def test_a_cell_may_say_more_than_a_figure(cell, expected):
    assert stated(f"sku;price\nA;{cell}\n") == {"A": expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Any 2 for £5", "2 for 5.00"),
        ("3 for 2", "3 for 2"),
        ("3 for $2", "3 for 2.00"),
        ("10 for 10", "10 for 10.00"),
        ("3x2", "3 for 2"),
        ("BOGOF", "2 for 1"),
        ("Buy 2 get 1 free", "3 for 2"),
        ("2+1", "3 for 2"),
        *((text, None) for text in ("", "-", "No", "0", "0.00")),
    ],
)
def test_deals(text, expected):
    deal = parse_deal(text)
    assert (deal and deal.in_words(Currency())) == expected


@pytest.mark.parametrize("text", ["half price", "20% off", "Y", "buy 1 get 1 half price"])
def test_what_is_no_deal_is_not_taken_for_none(text):
    with pytest.raises(NotAPrice):
        parse_deal(text)


def test_units_rates_and_audiences():
    units = {
        "Per 100 Grams": "100g",
        "1 KG": "kg",
        "€/kg": "kg",
        "1.000 g": "1000g",
        "6 × 0,33 l": "6x0.33l",
        "fl. oz": "floz",
    }
    assert {text: unit_named(text) for text in units} == units
    assert [parse_rate(text) / SCALE for text in ("20", "5,5 %", "0.2", "0.25%", "0")] == [20, 5.5, 20, 0.25, 0]
    audiences = {
        "": "all",
        "0 - everyone": "all",
        "Club card": "members",
        "1": "members",
        "2": "other",
        "staff": "other",
    }
    assert {text: parse_audience(text) for text in audiences} == audiences


def test_tax_and_deposits_reach_every_amount_of_a_row():
    text = (
        "sku,price excl. VAT,sale price,vat rate,deposit,deposit included,deal,member price\n"
        "A,1.10,,20,0.10,yes,2 for 1.70,0.85\nB,2.00,1.00,20,,,,\nC,2.00,,,,,,\nD,2.00,,S,,,,\nE,0.05,,0,0.10,yes,,\n"
    )
    assert stated(text) == {
        "A": "1.20 2 for 1.80; members 0.90; 20% tax added to the net price; plus 0.10 deposit",
        "B": "1.20 20% tax added to the net price",
        "C": "",
        "D": "",
        "E": "plus 0.10 deposit",
    }
    assert read(text)[1] == [4, 5, 6]


def test_a_price_that_includes_an_unknown_deposit_is_a_problem_and_no_overcharge():
    text = "sku,price,deposit included\nA,1.54,yes\nB,1.54 incl. 0.25 deposit,yes\nC,2.00,no\n"
    prices, problems = read(text)
    assert (prices["A"], prices["C"], problems) == (None, "2.00", [2])
    assert read("sku,price,deposit,deposit included\nA,1.54,,yes\n") == ({"A": "1.54"}, [])


def test_a_row_counts_within_its_dates_and_the_newest_wins():
    text = "sku,price,valid from,valid to\nA,1,2026-01-01,\nA,2,2026-03-01,\nA,3,2026-04-01,\nB,4,,2026-03-06\n"
    assert read(text) == ({"A": "2.00"}, [])
    assert price_list(text).later["price"].to_list() == [SCALE, 3 * SCALE]
    assert read(text, role="shelf")[0] == {"A": "2.00", "B": "4.00"}


def test_plain_dates_and_a_plain_unit_belong_to_a_sale_and_a_unit_price():
    text = "sku,price,sale price,valid to,unit price,unit\nA,2.00,1.00,2026-03-06,4.00,kg\n"
    assert stated(text) == {"A": "2.00 unit price 4.00/kg"}


def test_repeated_rows_with_other_units_conflict_and_with_other_deals_are_unchecked():
    text = "sku,price,unit,deal\nA,1,kg,\nA,1,each,\nB,3,,\nB,3,,2 for 5\nC,3,,2 for 5\nC,3,,3 for 7\n"
    assert stated(text) == {"A": "per kg", "B": "3.00 2 for 5.00", "C": "3.00 2 for 5.00; unread offer “several”"}


def test_a_column_of_pack_sizes_is_no_unit():
    prices = price_list("sku,price,unit\n" + "".join(f"A{n},1,{330 + n} ml\n" for n in range(30)))
    assert ({terms["unit"] for terms in prices.frame["terms"]}, [p.line for p in prices.problems]) == ({""}, [1])


@pytest.mark.parametrize(("cell", "price"), [("12.990", "12990.00"), ("¥1,995", "1995.00"), ("990.5", "990.50")])
def test_with_no_minor_unit_three_digits_are_thousands(cell, price):
    assert read(f"sku;price\nA;{cell}\n", currency="JPY") == ({"A": price}, [])


def test_barcodes():
    assert as_gtin("04252614") == as_gtin("042100005264") != as_gtin("04252615")
    assert as_gtin("00004011") == as_gtin("4011")
    assert read("ean,price\n400638133393,1\n4011,2\n", check_digits=False)[0].keys() == {"4006381333931", "4011"}
    labels = ("2112345012341", "2112345009990")
    assert {mended_barcode(code, scale_prefixes=["21"]) for code in labels} == {"2112345000008"}
    assert mended_barcode("212345012347", scale_prefixes=["2"]) == "212345000007"


def test_a_seasons_time_is_refused_with_the_zone_to_use():
    assert "est" not in time_zones()
    assert "America/New_York" in time_zone_fault("est")


@pytest.mark.parametrize(
    ("names", "codes"),
    [
        (["till_101_2026-03-07.csv", "till_102_2026-03-08.csv"], ["101", "102"]),
        (["Market 265_Main_13_22.01.2026_7.15h.csv", "Market 104_High_30_22.01.2026_7.15h.csv"], ["265", "104"]),
        (["N1/till.csv", "N2/till.csv"], ["N1", "N2"]),
        (["till_2026-03-07.csv", "till_2026-03-08.csv"], []),
    ],
)
def test_stores_in_names(names, codes):
    assert list(stores_in_names(names).values()) == codes


def test_no_rows_or_a_row_of_totals_gives_no_item():
    header = "sku,price,unit,deal,tax rate,net content,unit price,unit price unit,valid from\n"
    assert read(header) == ({}, [1])
    assert read(header + "A,1,,,20,,,,\nTotal,1,,,25.5,,,,\n") == ({"A": "1.00"}, [])


def test_other_names_for_a_card_price_and_a_unit():
    [terms] = price_list("sku,price,per,Price with card\nA,2.75,100 g,2.00\n").frame["terms"]
    assert (terms["member_price"], terms["unit"]) == (2_000_000, "100g")
    [problem] = read_table(source("sku,price,More Card offer\nA,2.75,2.00\n"), Role.SHELF, Profile()).notes
    assert "may change the price" in problem.message

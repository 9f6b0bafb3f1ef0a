from datetime import UTC, date, time

import pytest

from batches.readers.roles import Role
from batches.readers.values.dates import NotADate, parse_date
from batches.readers.values.names import moments_in_name, store_in_name
from batches.readers.values.prices import NotAPrice, parse_price
from rulebooks.money import money

from .helpers import price_list, read


@pytest.mark.parametrize(
    ("text", "decimal", "price"),
    [
        ("$.69", ".", "0.69"),
        (",69", ",", "0.69"),
        ("1 299,50 zł", ",", "1299.50"),
        ("1\xa0299,50", ",", "1299.50"),
        ("CHF 1'299.50", ".", "1299.50"),
        ("Rs. 1,23,456.00", ".", "123456"),
        ("3.–", ".", "3"),
        ("1.99 ea", ".", "1.99"),
        ("12,-", ",", "12"),
        ("1.995", ".", "1.995"),
        ("1.995", ",", "1995"),
        ("2.4000000000000004", ".", "2.4"),
        ("１９８円", ".", "198"),
        ("0", ".", "0"),
    ],
)
def test_prices(text, decimal, price):
    assert parse_price(text, decimal) == money(price)


@pytest.mark.parametrize(
    "text",
    [
        "-2.50",
        "(2.50)",
        "2.50-",
        "$-2",
        "2/$5",
        "3 for 2",
        "2.O6",
        "1,20",
        "1.2.3",
        "12 50",
        "50%",
        "99p",
        "2.50 GBP",
        "£2",
        "1.50²",
        "1e99",
        "0.1234567",
    ],
)
def test_what_is_not_a_price_is_never_made_into_one(text):
    with pytest.raises(NotAPrice):
        parse_price(text, ".", "EUR")


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        ("2,4 1,995", "2.40 1.995"),
        ("2.40 1,995", "2.40 1995.00"),
        ("2,40 1.995", "2.40 1995.00"),
        ("1.995 2", "1.995 2.00"),
    ],
)
def test_the_column_decides_the_decimal_mark(cells, prices):
    text = "sku;price\n" + "".join(f"{code};{cell}\n" for code, cell in zip("AB", cells.split(), strict=True))
    assert read(text) == (dict(zip("AB", prices.split(), strict=True)), [])


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14",
        "2026/3/14",
        "20260314",
        "2026-03-14T23:30:00+01:00",
        "14.03.2026.",
        "14/03/26",
        "3/14/2026 8:00 PM",
        "14 March 2026",
        "Sat, 14 Mar 2026",
        "March 14th, 2026",
        "14-Mar-26",
        "46095",
    ],
)
def test_dates(text):
    assert parse_date(text) == date(2026, 3, 14)


@pytest.mark.parametrize("text", ["2026-02-30", "soon", "03/04/2026", "0/0/2026"])
def test_what_is_not_a_date(text):
    with pytest.raises(NotADate):
        parse_date(text)


def test_the_column_decides_day_and_month_and_an_unclear_stamp_is_only_a_problem():
    settled = price_list("sku,price,stamped_on\nA,1,03/04/2026\nB,1,03/25/2026\n")
    assert settled.frame["stamped_on"][0] == date(2026, 3, 4)
    assert read("sku,price,stamped_on\nA,1,03/04/2026\n") == ({"A": "1.00"}, [2])


def test_a_sale_price_counts_inside_its_dates_but_always_on_a_tag():
    text = (
        "sku,price,sale_price,sale_from,sale_to\nlast,5,3,2026-03-01,2026-03-07\nover,5,3,,2026-03-06\n"
        "early,5,3,2026-03-08,\nzero,5,0,,\nonly,,3,,\n"
    )
    assert read(text)[0] == {"last": "3.00", "over": "5.00", "early": "5.00", "zero": "5.00", "only": "3.00"}
    assert read(text, role=Role.SHELF)[0]["over"] == "3.00"


@pytest.mark.parametrize(
    ("rows", "price", "problems"),
    [
        ("A,1.2\nA,1.20", "1.20", []),
        ("A,\nA,1.20", "1.20", []),
        ("A,1.20\nA,1.30", None, [2, 3]),
        ("A,1.20\nA,1.3O", None, [3]),
        ("A,1,20", None, [2]),
        ("A,1.20\n,9.99", "1.20", [3]),
        ("A,1.20\n5.01235E+12,9.99", "1.20", [3]),
    ],
)
def test_repeated_and_damaged_rows(rows, price, problems):
    assert read(f"sku,price\n{rows}\n") == ({"A": price}, problems)


def test_a_file_cut_in_the_middle_of_a_price_does_not_give_that_price():
    assert read("sku,price,name\nA,1,a\nB,2,b\nC,3,c\nD,12.")[0]["D"] is None


def test_a_currency_column_is_held_against_the_stores():
    assert read("sku,price,currency\nA,1,EUR\nB,1,USD\nC,1,\n", currency="EUR") == (
        {"A": "1.00", "B": None, "C": "1.00"},
        [3],
    )


def test_leading_zeros_matter_except_in_barcodes():
    text = "sku,price\n036000291452,1\n0036000291452,1\n"
    assert len(read(text)[0]) == 2
    assert read(text, key="gtin")[0] == {"036000291452": "1.00"}


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("till_2026-03-14.csv", None),
        ("till_20260314_0715.csv", time(7, 15)),
        ("Price7290058108879-001-202603140715.gz", time(7, 15)),
        ("Store 265_Main Street_13_1_14.03.2026_7.15h.csv", time(7, 15)),
        ("x_2026-03-14T07-15-09.json", time(7, 15, 9)),
        ("x_14032026.csv", None),
        ("x_2026-3-14 3.15 PM.csv", time(15, 15)),
        ("x_14Mar2026.csv", None),
        ("x_20260314071509123.csv", time(7, 15, 9)),
        ("x_2026-03-14T07:15:09.123+01:00.csv", time(6, 15, 9, tzinfo=UTC)),
    ],
)
def test_the_time_in_a_files_name(name, at):
    assert set(moments_in_name(name)) == {(date(2026, 3, 14), at)}


def test_other_digits_in_a_name_are_no_date_or_time():
    assert not list(moments_in_name("5012026031400.csv"))
    assert set(moments_in_name("till_20260314_0104.csv", store="0104")) == {(date(2026, 3, 14), None)}


@pytest.mark.parametrize(
    ("name", "pattern", "store"),
    [
        ("TILL_0104_x_y.csv", "till_{store}_*.csv", "0104"),
        ("till_11.csv", "till_{store}*", "11"),
        ("till_12_x.csv", "till_{store}*", "12"),
        ("till_N_1_x.csv", "till_{store}_*", "N_1"),
        ("x_21.csv", "*{store}.csv", "x_21"),
    ],
)
def test_a_stores_code_in_a_name_matches_whole(name, pattern, store):
    assert store_in_name(name, pattern, known=["1", "11", "N", "N_1"]) == store


@pytest.mark.parametrize(
    "text",
    [
        "sku,name,price,qty\nA,1.20,7\n",
        "sku,price,\nA,1,50\n",
        "sku,Price (USD)\nA,1.50\n",
        '<r>\n<i><sku>A</sku><price currency="USD">1.50</price></i></r>',
        '{"currency": "USD", "items": [{"sku": "B"}, {"sku": "A", "price": 1.5}]}',
    ],
)
def test_a_slipped_cell_or_a_currency_stated_elsewhere_is_a_problem(text):
    prices, problems = read(text, currency="EUR")
    assert (prices["A"], problems) == (None, [2])


@pytest.mark.parametrize("header", ["Promo End", "End date", "Valid to", "special_price_to_date"])
def test_a_sales_end_is_found_under_its_usual_names(header):
    assert read(f"sku,price,promo price,{header}\nA,3,2,2020-01-15\n") == ({"A": "3.00"}, [])


def test_a_file_with_no_rows_says_so():
    assert read("sku,price\n") == ({}, [1])


def test_an_unclear_date_beside_no_sale_decides_nothing():
    assert read("sku,price,sale_price,sale_to\nA,2,,01/03/2026\nB,3,0.00,05/03/2026\n") == (
        {"A": "2.00", "B": "3.00"},
        [],
    )

from datetime import date, datetime

import pytest

from batches.domain.history.series import series_of
from batches.readers import limits
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.history import HistoryRow, read_history
from batches.readers.tables.table import read_table
from rulebooks.money import money

from .helpers import source, workbook


def history(data, currency="", **profile):
    return read_history(read_table(source(data), Role.HISTORY, Profile.from_settings(profile)), currency)


def lines(header, *rows, **options):
    """Rows of one item on one day, with only the columns that matter."""
    return history("\n".join([f"sku,date,{header}", *(f"A,2026-03-07,{row}" for row in rows)]), **options)


def prices(read):
    return [row.price for row in read.rows]


def test_a_sales_export_with_decimal_commas():
    read = history(
        "Sales\n\nBranch;ID;Product name;Sale date;Unit price;Qty;UOM;Line total;Promo\n"
        "S1;901;Gouda  young;13.03.2026 10:15;99,00;1,500;Kilos;13,49;N\nTotal;;;;;1,500;;13,49;\n"
    )
    sold = {"quantity": money("1.5"), "paid": money("13.49"), "at": datetime.fromisoformat("2026-03-13 10:15")}
    assert read.rows == [
        HistoryRow("S1", "Gouda young", "Gouda young", date(2026, 3, 13), money("8.99"), "kg", False, 4, **sold)
    ]
    assert not read.problems


def test_a_workbook():
    read = history(
        workbook(("Item", "Date", "Paid", "Quantity", "On promotion"), ("Tea", date(2026, 3, 7), 5, 2, True))
    )
    assert read.rows == [
        HistoryRow("", "Tea", "", date(2026, 3, 7), money("2.5"), "each", True, 2, money("2"), money("5"))
    ]


def test_what_was_paid_wins_over_any_price_column():
    assert prices(lines("price,retail price,paid,quantity", "9,9,6.00,2")) == [money("3")]
    read = lines("price,paid,quantity", "9,6.00,2", "9,6.00,", "9,,2", "4,,")
    assert prices(read) == [money("3"), money("4")]
    assert [problem.line for problem in read.problems] == [3, 4]
    assert prices(lines("price,paid,quantity", "9,6.00,2", columns={"paid": ""})) == [money("9")]


@pytest.mark.parametrize(
    ("line", "price"),
    [("0.92,0.37", "2.49"), ("3.735,1.5", "2.49"), ("1.00,3", "0.333"), ("2.49,500", "0.00498"), ("1.005,1", "1.005")],
)
def test_rounding_in_what_was_paid_is_undone(line, price):
    assert prices(lines("paid,quantity", line)) == [money(price)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3.00,", "no quantity"),
        ("3.00,0", "quantity of zero"),
        ("3.00,some", "not a plain number"),
        ("-3.00,1", "refund"),
        ("(3.00),1", "refund"),
        ("3.00,-1", "refund"),
        ("-3.00,-1", "refund"),
        ("0.00,1", "is zero"),
        ("0.04,0.015", "rounding"),
        ("999999999.00,0.000001", "no usable price"),
        ("$3.00,1", "not in EUR"),
    ],
)
def test_lines_that_give_no_price_are_reported_and_left_out(line, cause):
    read = lines("paid,quantity", "2.00,1", line, currency="EUR")
    assert prices(read) == [money("2")]
    assert [(problem.line, cause in problem.message) for problem in read.problems] == [(3, True)]


def test_a_currency_in_a_column_or_header_must_be_the_stores():
    assert prices(lines("price,currency", "2,EUR", "3,USD", currency="EUR")) == [money("2")]
    assert not lines("price (USD)", "2", currency="EUR").rows


def test_spellings_of_a_unit_are_one_and_units_stay_apart():
    cells = ("1,LB", "1,lbs.", "1,per pound", "2.5 lb,", "1,kg", "1,EA", "2,", "0.5,", "1,1.5 L", "1,15 l")
    read = lines("paid,quantity,unit", *(f"5.00,{cell}" for cell in cells))
    sizes = {key.unit: len(points) for key, points in series_of(read.rows).items()}
    assert sizes == {"lb": 4, "kg": 1, "each": 2, "weight": 1, "1.5l": 1, "15l": 1}


def test_without_a_code_the_exact_name_is_the_identity():
    long, longer = "n" * 150, "n" * 400
    items = ("0017,Tea", ",Tea", "n/a,Tea 2", f",{long}", f"{long},", f",{longer}a", f",{longer}b", ",", "5.01E+12,Tea")
    read = history("sku,name,date,price\n" + "".join(f"{item},2026-03-07,1\n" for item in items))
    *plain, first, second = (row.item_ref for row in read.rows)
    assert plain == ["0017", "Tea", "Tea 2", long, long]
    assert first != second
    assert len(first) == limits.DESCRIPTION_CHARACTERS
    assert [problem.line for problem in read.problems] == [9, 10]


def test_lengths_of_a_barcode_are_one_item_only_on_request():
    data = "ean,date,price\n012345678905,2026-03-07,1\n0012345678905,2026-03-08,1\n"
    assert [len(series_of(history(data, key=key).rows)) for key in ("text", "gtin")] == [2, 1]


def test_an_unreadable_flag_is_unknown_and_keeps_its_price():
    read = lines("price,on_promotion", *(f"1,{flag}" for flag in ("1", "Yes", "0.0", "FALSE", "", "maybe")))
    assert [row.on_promotion for row in read.rows] == [True, True, False, False, None, None]
    assert [problem.line for problem in read.problems] == [7]


@pytest.mark.parametrize(
    ("data", "way_out"),
    [
        ("sku,date,paid\nA,2026-03-07,1", "paid with quantity"),
        ("date,price\n2026-03-07,1", "description in its place"),
        ("sku,price\nA,1", r"\(date\).* in a profile"),
        ("sku,date,price,retail price\nA,2026-03-07,1,2", "could be"),
        ("sku,date,price\nA,03/04/2026,1", "date_order"),
    ],
)
def test_a_refusal_names_the_way_out(data, way_out):
    with pytest.raises(Refusal, match=way_out):
        history(data)

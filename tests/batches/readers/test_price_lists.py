from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.tables.price_lists import SCHEMA, PriceRow, as_of, frame_of, merged
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from batches.readers.values.codes import as_gtin, as_gtins
from batches.readers.values.prices import BLANKS, are_blank, is_blank

from .helpers import TODAY, price_list, read, source

HEADER = "sku,price,sale_price,sale_from,sale_to\n"
LATER = date(2026, 3, 10)


def shown(frame):
    return frame.select("price", "printed", "on_sale", "spoiled").rows()


@settings(deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(
            *[st.sampled_from(["2.00", "1.50", "0", "", "n/a", "2/$5"])] * 2,
            *[st.sampled_from(["", "2026-03-06", "2026-03-09", "soon"])] * 2,
        ),
        max_size=10,
    ),
    st.sampled_from([Role.POS, Role.SHELF]),
    st.integers(-2, 3),
)
def test_another_day_is_what_reading_the_file_on_it_gives(rows, role, days):
    text = HEADER + "".join(f"A{n},{','.join(row)}\n" for n, row in enumerate(rows))
    table, day = read_table(source(text), role, Profile()), TODAY + timedelta(days)
    frame = read_prices(table, "", TODAY).frame
    assert frame.schema == SCHEMA
    assert_frame_equal(as_of(frame, day), read_prices(table, "", day).frame)


def test_an_unreadable_regular_price_spoils_a_row_only_once_its_sale_is_over():
    prices = price_list(HEADER + "A,call us,1.50,,2026-03-09\n")
    assert (shown(prices.frame), prices.problems) == ([(1_500_000, "1.50", True, False)], [])
    later = as_of(prices.frame.with_columns(capture=7), LATER)
    assert (shown(later), later["capture"].item()) == ([(None, "call us", None, True)], 7)


def test_rows_that_agree_only_on_a_sale_give_no_price_after_it():
    frame = price_list(HEADER + "A,2.00,1.50,,2026-03-09\nA,3.00,1.50,,2026-03-09\n").frame
    assert frame["price"].to_list() == [1_500_000]
    assert as_of(frame, LATER).select("price", "spoiled").rows() == [(None, True)]


def test_a_conflict_outlasts_a_sale():
    frame = price_list(HEADER + "A,2.00,1.50,,2026-03-09\nA,3.00,,,\n").frame
    assert shown(as_of(frame, LATER)) == [(None, "", None, True)]


def test_a_name_that_repeated_rows_disagree_on_is_not_kept():
    frame = price_list("sku,name,price\nA,Tea,1\nA,Coffee,1\nB,,1\nB,Milk,1\nC,,1\n").frame
    assert frame["description"].to_list() == ["", "Milk", ""]


def row(line, price, **others):
    return PriceRow(f"code{line}", price, line, str(price or ""), **others)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(1, 5, stamped_on=TODAY), row(2, 5, stamped_on=LATER)], row(1, 5, stamped_on=LATER)),
        ([row(1, None, stamped_on=LATER), row(2, 5)], row(2, 5)),
        ([row(1, None), row(2, None, stamped_on=LATER)], row(1, None, stamped_on=LATER)),
        ([row(1, 5, stamped_on=TODAY), row(2, None, spoiled=True)], row(2, None, spoiled=True)),
        (
            [row(1, None), row(2, 5), row(3, 6)],
            PriceRow("code1", None, 2, "", spoiled=True, conflict=((2, "5"), (3, "6"))),
        ),
        (
            [row(1, 5), row(2, None, spoiled=True, conflict=((2, "5"), (3, "6")))],
            row(1, None, spoiled=True, conflict=((1, "5"), (2, "5"), (3, "6"))),
        ),
    ],
    ids=["newest stamp", "blank", "all blank", "spoiled", "different", "conflict already"],
)
def test_rows_of_one_item_become_one_where_the_first_stood(rows, expected):
    others = [row(8, 1), row(9, 2)]
    frame = frame_of([*rows, *others]).with_columns(item=pl.Series(["X"] * len(rows) + [None, None]), capture=7)
    wanted = frame_of([expected, *others]).with_columns(item=pl.Series(["X", None, None]), capture=7)
    assert_frame_equal(merged(frame, "item"), wanted)


def test_a_number_and_a_text_that_print_alike_need_not_be_one_price():
    rows = '[{"sku": "A", "price": 1.995}, {"sku": "B", "price": "1.995"}, {"sku": "C", "price": "2,50"}]'
    assert read(rows) == ({"A": "1.995", "B": "1995.00", "C": "2.50"}, [])


@given(st.lists(st.text("0019A ٣\n'", max_size=17) | st.text("01", min_size=13) | st.sampled_from(sorted(BLANKS))))
@settings(deadline=None)
def test_a_column_is_read_as_each_of_its_cells_is(texts):
    cells = pl.DataFrame({"text": texts}, {"text": pl.String})
    found = cells.select(barcode=as_gtins(pl.col("text")), blank=are_blank(pl.col("text")))
    assert found.rows() == [(as_gtin(text), is_blank(text)) for text in texts]


def test_a_deal_in_the_sale_column_ends_with_the_sale():
    frame = price_list(HEADER + "A,3.00,2/$5,,2026-03-09\n").frame
    assert [each["terms"][0]["deal_quantity"] for each in (frame, as_of(frame, LATER))] == [2, 0]

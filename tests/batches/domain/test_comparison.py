"""Items with no expected price, from files to verdicts."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batches.domain.reconcile import Setting, reconcile_tables
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Source
from rulebooks.terms import SURFACES, Surface
from tests.reports import report_json
from tests.world import batch, day, prices

IN_STORE = (Surface.SHELF, Surface.POS)


def reconcile(surfaces=SURFACES, gtin=(), **texts):
    files = {
        Role(role): (Source(f"{role}.csv", text.encode()), Profile(key="gtin" if role in gtin else "text"))
        for role, text in texts.items()
    }
    return reconcile_tables(files, Setting(day(0), surfaces=surfaces))


def one_item(shown, promotion="", ends=0):
    """From "TAG TILL WEB", where - is no row and REGULAR/SALE is a sale."""
    texts = {
        surface: "item_ref,price,sale_price\nZ,9,\n"
        + ("" if cell == "-" else "X,{0},{2}\n".format(*cell.partition("/")))
        for surface, cell in zip(SURFACES, shown.split(), strict=True)
    }
    if promotion:
        texts["promotions"] = f"item_ref,scope,price,starts_on,ends_on\nX,{promotion},{day(-20)},{day(ends)}\n"
    item = next((each for each in report_json(reconcile(**texts))["items"] if each["item_ref"] == "X"), None)
    flags = item and [flag for flag in item["flags"] if flag not in ("no_batch", "tag_unconfirmed")]
    return item and " ".join([item["divergence"], *item["surfaces_at_issue"], *["advisory"] * item["advisory"], *flags])


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("1.20 1.20 1.20", "aligned"),
        ("2.00 1.995 2.00", "aligned"),
        ("1.20 1.20 -", "aligned"),
        ("1.20 1.20 /", "aligned"),
        ("0.99 1.49 1.49", "diverged shelf"),
        ("2.00 2.00 2.20", "diverged digital"),
        ("1.00 1.10 1.20", "diverged shelf pos digital"),
        ("0.99 1.49 -", "diverged shelf pos"),
        ("4.00 soon 4.00", "not_determinable pos"),
        ("- soon -", None),
        ("- 5.00 -", None),
        ("- - 5.00", None),
        ("2.20 - -", "not_compared advisory not_on_till"),
        ("2.20 / 2.20", "aligned advisory not_on_till"),
        ("3.00 3.00 3.00/2.40", "authorised_channel_price"),
        ("3.00/2.50 3.00/2.50 3.00/2.40", "authorised_channel_price"),
        ("3.00/2.40 3.00/2.40 3.00/2.40", "aligned"),
        ("3.00 3.00 3.50/2.40", "diverged digital"),
        ("3.00 3.00 3.00/3.40", "diverged digital"),
        ("3.00 3.20 3.00/2.40", "diverged shelf pos"),
    ],
)
def test_surfaces_are_held_against_each_other(shown, expected):
    assert one_item(shown) == expected


@pytest.mark.parametrize(
    ("shown", "promotion", "expected"),
    [
        ("3.00 3.00 2.50", "digital,2.50", "authorised_channel_price"),
        ("3.00 3.20 2.50", "digital,2.50", "diverged shelf pos"),
        ("2.00 3.00 3.00", "all,2.00", "diverged pos digital promotion_not_live"),
        ("3.00 3.00 3.00", "in_store,2.00", "aligned advisory promotion_not_live"),
        ("- 3.00 -", "in_store,2.00", "aligned advisory promotion_not_live"),
        ("- - 3.00", "in_store,2.00", None),
    ],
)
def test_a_promotion_in_force_is_an_expected_price(shown, promotion, expected):
    assert one_item(shown, promotion) == expected


def test_a_sale_tag_left_up_is_flagged():
    assert one_item("2.00 3.00 3.00", "in_store,2.00", ends=-5) == "diverged shelf promotion_expired"


def test_the_report_says_what_was_compared():
    answer = report_json(reconcile(IN_STORE, shelf=prices("A=1 B=0.99"), pos=prices("A=1 B=1.49 C=3")))
    assert (answer["route"], answer["batch_ref"], answer["coverage"]) == ("decide", None, {"items": 3, "compared": 2})
    assert [
        (item["item_ref"], item["batch_price"], item["overcharge_minor"], item["reason"]) for item in answer["items"]
    ] == [
        ("A", None, 0, "The price is 1.00 on the shelf tag and the till."),
        ("B", None, 50, "The price is 0.99 on the shelf tag, but 1.49 on the till."),
    ]


def test_files_with_no_item_in_common_are_never_clear():
    assert report_json(reconcile(IN_STORE, shelf=prices("A=1"), pos=prices("B=1")))["route"] == "unknown"


def test_with_a_batch_the_items_stay_its_own_and_the_others_are_counted():
    answer = report_json(
        reconcile(IN_STORE, batch=batch("A=1>2"), shelf=prices("A=2 M=0.99"), pos=prices("A=2 M=1.49"))
    )
    assert (answer["route"], len(answer["items"]), answer["other_items_that_disagree"]) == ("clear", 1, 1)


def numbered(width, count=30):
    return prices(" ".join(f"{number:0{width}}={number}.29" for number in range(1, count + 1)))


def test_codes_that_do_not_join_are_one_problem():
    answer = report_json(reconcile(IN_STORE, shelf=numbered(6), pos=numbered(1)))
    assert (answer["route"], answer["items"]) == ("decide", [])
    assert [problem["message"] for problem in answer["problems"]] == [
        "The codes do not match: only 0 of 30 tags are in the till's file. It lacks 000001, 000002, 000003, "
        "for example. "
        "Codes that differ only in leading zeros, such as 000001 and 1: 30."
    ]


@pytest.mark.parametrize(("tags", "on_till", "advisories"), [(19, 1, 18), (20, 16, 4), (20, 15, 0)])
def test_it_takes_twenty_tags_and_under_four_fifths_of_them(tags, on_till, advisories):
    assert reconcile(IN_STORE, shelf=numbered(1, tags), pos=numbered(1, on_till)).summary.advisories == advisories


def test_barcodes_of_any_length_and_catalogue_codes_join_with_no_batch():
    assert reconcile(IN_STORE, gtin=["pos"], shelf=numbered(6), pos=numbered(1)).comparison.coverage == (30, 30)
    report = reconcile(
        IN_STORE, shelf=prices("T1=1"), pos=prices("P1=2"), catalogue="item_ref,alias\nMILK,T1\nMILK,P1\n"
    )
    assert [(each.code, each.verdict.status) for each in report.items] == [("MILK", "diverged")]


cells = st.sampled_from(["2.00,", "2.00,", "2.00,", "1.995,", "2.50,", "2.50,2.00", "2.00,1.50", ",", "soon,", None])
items = st.tuples(
    cells, cells, cells, st.sampled_from([None, "2.00", "1.995", ""]), st.sampled_from([None, "digital", "all"])
)


@settings(max_examples=25)
@given(st.lists(items, min_size=40, max_size=40))
def test_no_row_that_the_rules_are_not_shown_would_be_on_a_list(drawn):
    def table(header, at, spelled="{}"):
        return header + "".join(
            f"X{n},{spelled.format(item[at])}\n" for n, item in enumerate(drawn) if item[at] is not None
        )

    texts = {surface: table("item_ref,price,sale_price\n", at) for at, surface in enumerate(SURFACES)}
    texts |= {
        "batch": table("item_ref,batch_price\nB,1\n", 3),
        "promotions": table("item_ref,scope,price\n", 4, "{},1.50"),
    }
    comparison = reconcile(**texts).comparison
    assert not any(each.verdict.listed for each in comparison.outcomes_of(comparison.rows.filter(~pl.col("judged"))))

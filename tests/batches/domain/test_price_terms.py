"""Units, offers and labels, from files to verdicts."""

import csv
import io
from random import Random

import pytest

from batches.domain.reconcile import Setting, reconcile_tables
from batches.readers.profiles import Profile
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Refusal
from pricedesk.cli.reports import report_json
from rulebooks.terms import Surface
from tests.batches.readers.helpers import TODAY, source, workbook, zipped

_USUAL = {"tag_unconfirmed", "no_batch"}


def reconcile(profiles=None, store=None, **texts):
    files = {
        Role(r): (source(text, r), Profile.from_settings((profiles or {}).get(r, {}))) for r, text in texts.items()
    }
    surfaces = tuple(Surface(role) for role in SURFACE_ROLES if role in texts)
    return reconcile_tables(files, Setting(TODAY, surfaces=surfaces, store=store))


def verdicts(**texts):
    """By code: its status, the surfaces at issue, any overcharge, and its flags."""
    said = {}
    for item in report_json(reconcile(**texts))["items"]:
        excess = f"{item['overcharge_minor']:+}" if item["overcharge_minor"] else ""
        parts = item["divergence"], *item["surfaces_at_issue"], excess, *(f for f in item["flags"] if f not in _USUAL)
        said[item["item_ref"]] = " ".join(filter(None, parts))
    return said


def column(name, *cells):
    return f"sku,{name}\n" + "".join(f"{code},{cell}\n" for code, cell in zip("ABCDEFGH", cells, strict=False))


def test_units_with_no_batch():
    shelf = column("price", "1.99/100g", "1.99/100g", "1.99/lb", "1.99/100g", "2 each", "2/bag", "1.99/100g")
    pos = column("price", "19.94/kg", "1.99/kg", "4.39/kg", "24.90/kg", "2/kg", "2/bag", "1.99")
    assert verdicts(shelf=shelf, pos=pos) == {
        "A": "aligned",
        "B": "diverged shelf pos -1791",
        "C": "aligned",
        "D": "diverged shelf pos +500",
        "E": "not_determinable shelf pos units_differ",
        "F": "aligned",
        "G": "aligned",
    }


def test_units_against_a_batch_and_a_promotion():
    texts = {
        "batch": "sku,was,new price,unit\nA,18,19.94,kg\nB,17.90,19.90,kg\nC,18,19.90,kg\nD,18,19.90,\n",
        "shelf": column("price", "19.90/kg", "1.79/100g", "1.49/100g", "1.99/100g"),
        "pos": column("price", "1.99/100g", "19.90/kg", "14.90/kg", "19.90/kg"),
        "promotions": "sku,scope,price\nC,in_store,14.90/kg\n",
    }
    assert verdicts(**texts) == {
        "A": "diverged shelf",
        "B": "not_propagated shelf +200",
        "C": "authorised_channel_price",
        "D": "aligned",
    }
    assert (
        reconcile(**texts).items[1].verdict.reason.startswith("The previous price 17.90/kg is still on the shelf tag")
    )


def test_deals_and_members_prices():
    shelf = (
        "sku,price,deal,card price\nA,3,2 for 5,\nB,3,2 for 5,\nC,3,,2\nD,3,half price,\nE,3,,\nF,3,,3\nG,3,2 for 5,\n"
    )
    pos = "sku,price,deal,card price\nA,3,2/5.50,\nB,3,,\nC,3,,2.75\nD,3,2 for 5,\nE,3,2 for 5,\nF,3,,0\nG,3,2 for 5,\n"
    assert verdicts(shelf=shelf, pos=pos, digital=column("price", *"3333333")) == {
        "A": "diverged shelf pos +50 deal_differs",
        "B": "diverged shelf pos +100 deal_differs",
        "C": "diverged shelf pos +75 member_price_differs",
        "D": "aligned offer_unchecked",
        "E": "diverged shelf pos deal_differs",
        "F": "aligned",
        "G": "aligned",
    }


def test_an_offer_that_one_file_alone_can_state_is_unchecked():
    assert verdicts(shelf=column("price,card price", "3,2", "3,"), pos=column("price", "3", "3")) == {
        "A": "aligned offer_unchecked",
        "B": "aligned",
    }


def test_a_tag_that_shows_only_a_deal_is_not_blamed_for_the_tills_single_price():
    texts = {"shelf": column("price", "2/$5", "2/$5"), "pos": column("price,deal", "3.10,2 for 5", "2.99,2 for 5")}
    assert verdicts(batch=column("new price", "2.99", "2.99"), **texts) == {"A": "diverged pos", "B": "aligned"}
    assert verdicts(**texts) == {"A": "aligned", "B": "aligned"}


def test_a_chains_promotions_in_xml_with_multi_buys_and_clubs():
    def promotion(codes, quantity, price, club):
        items = "".join(f"<Item><Code>{code}</Code></Item>" for code in codes)
        terms = f"<MinQty>{quantity}</MinQty><Sum>{price}</Sum>"
        return f"<Promo>{terms}<Items>{items}</Items><Clubs><Id>{club}</Id></Clubs></Promo>"

    rows = (
        ("AB", "2.00", 5, 0),
        ("C", 1, 2.5, 1),
        ("D", 2, 4, 1),
        ("E", 1, 2, 3),
        ("F", "0.01", 2, 0),
        ("G", 3, "", 0),
    )
    columns = {"item_ref": "Items/Item/Code", "price": "Sum", "audience": "Clubs/Id"}
    said = verdicts(
        promotions=f"<Root>{''.join(promotion(*row) for row in rows)}</Root>",
        profiles={"promotions": {"record": "Promo", "columns": columns, "values": {"scope": "in_store"}}},
        batch=column("new price", *"3333333"),
        pos=column("price,deal,member price", "3,2 for 5,", "3,,", "3,,2.50", "3,,", "3,,", "2,,", "3,,"),
    )
    assert said == {
        "A": "aligned",
        "B": "diverged pos deal_differs",
        "C": "aligned",
        **dict.fromkeys("DEG", "aligned offer_unchecked"),
        "F": "authorised_channel_price",
    }


def test_one_odd_column_makes_no_flood():
    codes = [f"A{n}" for n in range(200)]
    shelf = "sku,price,unit,offer\n" + "".join(f"{code},1,ko,Week {n}\n" for n, code in enumerate(codes))
    pos = "sku,price,unit,deal\n" + "".join(f"{code},{1 + (code == 'A0')},each,3 for 2\n" for code in codes)
    report = reconcile(shelf=shelf, pos=pos)
    assert ([each.code for each in report.listed], report.summary.route) == (["A0"], "decide")
    assert report.comparison.coverage == (200, 0)


def test_a_tax_rate_may_come_from_the_catalogue_and_a_missing_one_clears_nothing():
    texts = {"shelf": column("price", "2.40", "2.00"), "pos": column("net price", "2.00", "2.00")}
    assert verdicts(catalogue="sku,tax rate\nA,20\nTotal,1\n", **texts) == {"A": "aligned", "B": "not_determinable pos"}


def test_one_file_is_enough_for_its_labels():
    shelf = column(
        "price,sale price,net content,unit price,unit price unit,prior price",
        "2.40,,500 g,4.00,kg,",
        "1.25,,0.08 kg,16.67,kg,",
        "2.40,1.80,500 g,4.80,kg,2.40",
        "2.40,,0.5,4.00,kg,",
        "2.40,,500 ml,4.00,kg,",
        "0.59,0.49,,,,0.49",
    )
    report = reconcile(shelf=shelf)
    assert {each.code: each.verdict.reason.split(". ")[-1] for each in report.listed} == {
        "A": "The unit price on the shelf tag is 4.00/kg, but the price 2.40 makes it 4.80/kg.",
        "F": "The sale price 0.49 on the shelf tag is not below 0.49, its stated lowest price of 30 days.",
    }


def test_a_column_that_may_change_the_price_is_named_until_it_is_set_aside():
    texts = {"batch": column("new price", "5"), "pos": column("price,Discount amount,syntax", "5,1,x")}
    report = reconcile(**texts)
    assert ([(p.line, "Discount amount" in p.message) for p in report.problems], report.summary.route) == (
        [(1, True)],
        "clear",
    )
    assert reconcile({"pos": {"ignore": ["discount amount"]}}, **texts).problems == []


def test_a_wrong_check_digit_is_reported_and_loses_no_row():
    texts = {"batch": "ean,new price\n4006381333932,1\n", "pos": "ean,price\n4006381333932.0,1\n"}
    report = reconcile({"batch": {"key": "gtin"}}, **texts)
    assert ([(p.file, p.line) for p in report.problems], report.summary.route) == ([("batch", 2)], "clear")


@pytest.mark.parametrize("pos", [column("price", "£1"), column("price,currency", "1,GBP"), column("Price (GBP)", "1")])
def test_files_in_different_currencies_never_agree(pos):
    assert verdicts(shelf=column("price", "€1"), pos=pos)["A"].startswith("not_determinable")
    assert verdicts(shelf=column("price", "£1"), pos=pos) == {"A": "aligned"}


def test_an_archive_gives_the_file_of_the_store_that_is_asked_for():
    texts = {"batch": column("new price", "2"), "pos": zipped({f"till_{n}.csv": column("price", n) for n in (1, 2)})}
    assert verdicts(store="2", **texts) == {"A": "aligned"}
    for store in (None, "3"):
        with pytest.raises(Refusal, match=r"several stores \(1, 2\)"):
            reconcile(store=store, **texts)


@pytest.mark.parametrize("seed", range(3))
def test_converting_every_surface_to_other_units_changes_no_verdict(seed):
    chance = Random(seed)
    items = [[chance.choice((10, 20, 30)) for _ in range(5)] for _ in range(150)]

    def files(units):
        texts = dict.fromkeys(("shelf", "pos", "digital"), "sku,price,unit\n")
        texts["batch"] = "sku,was,new price,unit\n"
        for n, (was, new, *shown) in enumerate(items):
            for role, prices in zip(texts, ([shown[0]], [shown[1]], [shown[2]], [was, new]), strict=True):
                unit, kilos = units[0] if role == "batch" else chance.choice(units)
                texts[role] += f"A{n},{','.join(f'{price * kilos:.2f}' for price in prices)},{unit}\n"
        return texts

    def statuses(texts):
        return {
            code: [word for word in said.split() if word[0] not in "+-"] for code, said in verdicts(**texts).items()
        }

    by_kilo, mixed = files([("kg", 1)]), files([("kg", 1), ("100 g", 0.1), ("lb", 0.45359237), ("oz", 0.028349523125)])
    assert statuses(mixed) == statuses(by_kilo)
    assert statuses(mixed | {"batch": mixed["batch"][:200].rpartition("\n")[0]}).items() <= statuses(by_kilo).items()
    del by_kilo["batch"], mixed["batch"]
    assert statuses(mixed) == statuses(by_kilo)


@pytest.mark.parametrize("seed", range(3))
def test_no_row_that_the_rules_are_not_shown_would_be_listed_or_flagged(seed):
    chance = Random(seed)
    cells = (
        ("2.40", "2.40", "2.40", "2/$4.80"), ("", "", "", "1.80"), ("", "", "each", "kg"),
        ("", "", "2 for 4", "3 for 2", "odd"), ("", "", "2.00"), ("", "500 g"),
        ("", "4.80", "4.79", "4.00"), ("kg",), ("", "1.80", "2.40"),
    )  # fmt: skip
    head = "sku,price,sale price,price unit,deal,member price,net content,unit price,unit price unit,prior price\n"
    rows = [[chance.choice(each) for each in cells] for _ in range(300)]

    def nearly_alike():
        altered = (
            [chance.choice(each) if chance.random() < 0.08 else cell for cell, each in zip(row, cells, strict=True)]
            for row in rows
        )
        return head + "".join(f"A{n},{','.join(row)}\n" for n, row in enumerate(altered))

    comparison = reconcile(shelf=nearly_alike(), pos=nearly_alike()).comparison
    unseen = comparison.outcomes_of(comparison.rows.filter(judged=False))
    assert len(unseen) > 30
    assert [each.code for each in unseen if each.verdict.listed or set(each.verdict.flags) - _USUAL] == []
    assert all(each.verdict.blamed and each.verdict.reason for each in comparison.outcomes if each.verdict.listed)


@pytest.mark.parametrize("seed", range(3))
def test_the_new_columns_left_blank_change_nothing(seed):
    chance, further = (
        Random(seed),
        ("unit", "deal", "member price", "tax included", "deposit", "unit price", "valid to"),
    )
    prices = {
        role: [chance.choice(("1", "1", "2", "", "x")) for _ in range(60)] for role in ("batch", *map(str, Surface))
    }

    def items(columns):
        head, tail = ",".join(("sku", "price", *columns)), "," * len(columns)
        texts = {role: head + "".join(f"\nA{n},{p}{tail}" for n, p in enumerate(own)) for role, own in prices.items()}
        return list(report_json(reconcile(**texts))["items"])

    assert items(further) == items(())


SAMPLE = [
    ["SKU", "Price", "Price unit", "Deal", "Member price", "Tax included", "Tax rate", "Deposit", "Valid from"],
    ["A", "19.90", "kg", "", "", "yes", "", "", "2026-01-01"],
    ["B", "2.99", "each", "2 for 5.00", "2.50", "yes", "", "0.25", ""],
    ["C", "2.00", "100 g", "3 for 2", "", "no", "5.5%", "", ""],
    ["D", "1.29 + 0.25 deposit", "", "", "", "", "", "", ""],
]


def saved(rows, separator=",", title=""):
    text = io.StringIO(title)
    text.seek(0, io.SEEK_END)
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        saved([[cell.replace(".", ",") for cell in row] for row in SAMPLE], ";"),
        saved([[cell.upper() for cell in row] for row in SAMPLE], "\t").encode("utf-16"),
        saved([[f" {cell} " for cell in row] for row in SAMPLE], "|", title="Price list\n\n"),
        workbook(*([float(cell) if cell.replace(".", "").isdigit() else cell for cell in row] for row in SAMPLE)),
    ],
    ids=["decimal commas", "capitals", "title and padding", "workbook"],
)
def test_a_sample_reads_the_same_however_it_is_saved(data):
    def read(text):
        report = reconcile(batch=column("new price", *"1111"), pos=text)
        return [(item["pos_price"], item["pos_terms"]) for item in report_json(report)["items"]], report.problems

    assert read(data) == read(saved(SAMPLE))
    assert [price for price, _ in read(data)[0]] == ["19.90", "2.99", "2.11", "1.29"]

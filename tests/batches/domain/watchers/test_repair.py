from datetime import date

import pytest

from batches.domain.watchers.repair import Agreement, propose_repair
from batches.domain.watchers.snapshot import prices_of
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Source
from rulebooks.money import money

ITEMS = range(40)
CELLS = {
    "code": lambda n: f"A{n}",
    "name": lambda n: f"Tinned item {n}",
    "price": lambda n: f"{n + 2}.99",
    "today": lambda n: f"{n + 2}.{99 if n > 3 else 49}",
    "sale": lambda n: f"{n + 1}.50" if n % 4 == 0 else "",
    "cost": lambda n: f"{n + 1}.10",
    "currency": lambda n: "EUR",
    "stamp": lambda n: "2026-03-01",
}
HEALTHY = {f"A{n}": money(CELLS["price"](n)) for n in ITEMS}


def repair(columns, stated=None, healthy=HEALTHY, header=True, **options):
    """`columns` gives each header the kind of cells under it."""
    rows = [*[columns] * header, *([CELLS[kind](n) for kind in columns.values()] for n in ITEMS)]
    source = Source("till.csv", "".join(",".join(row) + "\n" for row in rows).encode())
    before = prices_of(healthy.items())
    return propose_repair(source, Role.POS, Profile(columns=stated or {}), before, date(2026, 3, 7), **options)


def test_renamed_columns_are_found_by_their_values():
    found = repair({"K1": "cost", "K2": "today", "K3": "code"}, {"item_ref": "Nr", "price": "VK"})
    assert found.profile.columns == {"item_ref": "K3", "price": "K2"}
    assert found.agreement == Agreement(40, 40, 40, 40, 36)
    assert [(column.old, column.new) for column in found.columns] == [("Nr", "K3"), ("VK", "K2")]
    assert Profile.from_settings(found.to_json()["profile"]) == found.profile


def test_values_outrank_names():
    assert repair({"sku": "code", "price": "cost", "cost": "price"}).profile.columns["price"] == "cost"


def test_a_past_price_does_not_win_by_agreeing_slightly_better():
    assert repair({"sku": "code", "Old price": "price", "Now": "today"}).profile.columns["price"] == "Now"


def test_the_sale_column_is_found_too():
    healthy = HEALTHY | {f"A{n}": money(CELLS["sale"](n)) for n in ITEMS if n % 4 == 0}
    found = repair({"a": "sale", "b": "code", "c": "cost", "d": "price"}, healthy=healthy)
    assert found.profile.columns == {"item_ref": "b", "price": "d", "sale_price": "a"}
    assert found.agreement.prices_equal == 40


def test_moved_columns_in_a_file_with_no_header():
    stated = {"item_ref": 1, "description": 2, "price": 3}
    found = repair({1: "code", 2: "cost", 3: "name", 4: "price"}, stated, header=False)
    assert found.profile.columns == {"item_ref": 1, "description": 3, "price": 4}


def test_only_fields_that_the_feed_had_are_guessed():
    columns = {"sku": "code", "x": "price", "y": "name", "z": "currency", "w": "stamp"}
    had = {"item_ref": "sku", "price": "price", "currency": "currency", "stamped_on": "stamped"}
    found = repair(columns, headers=had)
    assert found.profile.columns == {"item_ref": "sku", "price": "x", "currency": "z", "stamped_on": "w"}
    assert [column.field for column in found.columns if not column.by_value] == ["stamped_on", "currency"]


@pytest.mark.parametrize(
    "columns", [{"sku": "code", "Preis": "cost"}, {"sku": "name", "x": "price"}, {"sku": "code", "price": "price"}]
)
def test_nothing_is_proposed_where_nothing_fits_or_nothing_is_wrong(columns):
    assert repair(columns) is None


@pytest.mark.parametrize("data", [b"", b"<html><body>Sign in</body></html>", b"[]", b"sku,price\n"])
def test_a_file_with_no_table_has_no_repair(data):
    assert (
        propose_repair(Source("till", data), Role.POS, Profile(), prices_of(HEALTHY.items()), date(2026, 3, 7)) is None
    )

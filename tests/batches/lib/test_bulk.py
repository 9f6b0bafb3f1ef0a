from datetime import timedelta
from operator import attrgetter

import polars as pl
import pytest

from batches.captures.products import ensure_products
from batches.lib import bulk
from batches.models import Capture, Product
from batches.readers.tables.digests import digest_of_rows

AWKWARD = ["tab\there", "line\nend\r", "back\\slash \\N", "100%s ?", "it's", "ščř 🛒", ""]


@pytest.mark.parametrize("size", [1, 2, 5001])
def test_any_number_of_rows_is_stored_as_given(db, size):
    columns = {
        "code": [f"P{number}" for number in range(size)],
        "description": [AWKWARD[number % len(AWKWARD)] for number in range(size)],
        "surfaces": [("shelf", "pos")] * size,
    }
    bulk.insert_columns(Product, columns, aisle=AWKWARD[3])
    stored = Product.objects.order_by("pk").values_list(*columns, "aisle", "listed")
    assert list(stored) == [(*row, AWKWARD[3], False) for row in zip(*columns.values(), strict=True)]


def test_columns_may_be_any_sequences(db):
    bulk.insert_columns(Product, {"code": pl.Series(["A", "B"]), "listed": (True, False), "id": range(7, 9)})
    assert list(Product.objects.order_by("pk").values_list("pk", "code", "listed")) == [(7, "A", True), (8, "B", False)]


@pytest.mark.parametrize("others", [0, 40_000])
def test_a_lookup_takes_any_number_of_values(db, others):
    codes = [*AWKWARD, '"{a,b}"', "NULL"]
    bulk.insert(Product, ({"code": code} for code in (*codes, "unasked")))
    found = Product.objects.filter(code__in=bulk.among([*codes, *map(str, range(others))]))
    assert sorted(product.code for product in found) == sorted(codes)
    ids = bulk.among([*(product.pk for product in found), *range(-others, 0)])
    assert Product.objects.filter(pk__in=ids).count() == len(codes)


def test_each_code_gets_its_own_product_whether_it_is_new_or_not(db):
    known = ensure_products(["M", "B"])
    ids = ensure_products(["Z", "B", "A", "Z"])
    assert {code: Product.objects.get(pk=pk).code for code, pk in ids.items()} == {"Z": "Z", "B": "B", "A": "A"}
    assert ids["B"] == known["B"]


def test_a_digest_ignores_the_order_of_rows_and_nothing_else():
    digest = digest_of_rows(["A", "B"], [1, 2], [None, 0])
    assert digest == digest_of_rows(["B", "A"], [2, 1], [0, None])
    others = [
        digest_of_rows(["A", "B"], [2, 1], [None, 0]),
        digest_of_rows(["A", "B"], [1, 2], [0, 0]),
        digest_of_rows(["A", "C"], [1, 2], [None, 0]),
        digest_of_rows(["A", "B"], [None, 0], [1, 2]),
        digest_of_rows(["A"], [1], [None]),
    ]
    assert len({digest, *others}) == 6


def test_many_rows_are_updated_as_one_by_one(world):
    world.send(pos="item_ref,price\nX,1\n")
    world.at(1, "05:00").send(pos="item_ref,price\nX,2\n")
    captures, names = list(Capture.objects.order_by("pk")), ["columns", "digest", "news_at", "full", "store", "items"]
    for capture, text in zip(captures, ("null", "Č \"\\n' %s {1}\t😀"), strict=True):
        capture.columns, capture.digest, capture.full, capture.items = {text: [None, text]}, text, False, 2**31 - 1
        capture.news_at, capture.store = capture.news_at + timedelta(microseconds=1), None
    bulk.update(Capture, captures, names)
    stored = list(Capture.objects.order_by("pk"))
    assert [attrgetter(*names)(each) for each in stored] == [attrgetter(*names)(each) for each in captures]

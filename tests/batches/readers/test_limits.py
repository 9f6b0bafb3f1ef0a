import gzip
import tracemalloc

import pytest

from batches.readers import limits
from batches.readers.source import Refusal

from .helpers import read, workbook, zipped

CSV = b"sku,price\nA,1\n"


def peak_megabytes_of_refusing(data, cause):
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=cause):
            read(data)
        return tracemalloc.get_traced_memory()[1] / limits.MEGABYTE
    finally:
        tracemalloc.stop()


def test_a_bomb_is_refused_without_being_held():
    assert peak_megabytes_of_refusing(gzip.compress(b"0" * limits.MEGABYTE) * 600, "unpacks to more") < 20


@pytest.mark.parametrize(
    "data",
    [
        "sku,price\n" + "A,1\n" * 101,
        "[" + ",".join(['{"sku": "A", "price": 1}'] * 101) + "]",
        "<r>" + '<i sku="A" price="1"/>' * 101 + "</r>",
        workbook(["sku", "price"], *[["A", 1]] * 101),
    ],
    ids=["csv", "json", "xml", "xlsx"],
)
def test_the_row_limit(monkeypatch, data):
    monkeypatch.setattr(limits, "ROWS", 100)
    with pytest.raises(Refusal, match="limit of 100 rows"):
        read(data)


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(CSV) - 1)
    with pytest.raises(Refusal, match="over the limit"):
        read(CSV)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("[" * 100_000, "nests deeper"),
        ("<a>" * 100_000, "nests deeper"),
        (gzip.compress(gzip.compress(zipped({"a.csv": CSV}))), "nested more than 2"),
        ('<!DOCTYPE r [<!ENTITY a "1"><!ENTITY b "&a;&a;">]><r><i><sku>A</sku><price>&b;</price></i></r>', "entities"),
        ('<!DOCTYPE r [<!ENTITY a SYSTEM "prices.txt">]><r><i><sku>A</sku><price>&a;</price></i></r>', "entities"),
        ("sku,price\n" + "x" * 5 * limits.MEGABYTE, "too long"),
        (workbook(["sku", "price"], first_cell=(1_000_000, 16_000)), "mostly empty"),
    ],
    ids=["json", "xml", "archives", "entities", "external entity", "long line", "far cell"],
)
def test_hostile_shapes_are_refused_in_little_memory(data, cause):
    assert peak_megabytes_of_refusing(data, cause) < 40

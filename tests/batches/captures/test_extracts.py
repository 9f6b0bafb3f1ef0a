from base64 import b64decode

import pytest
from django.core.files.base import ContentFile
from polars.testing import assert_frame_equal

from batches.captures import extracts
from batches.lib import storage
from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.price_lists import SCHEMA
from tests.batches.readers.helpers import price_list

TILL = "sku,price,sale_price,stamped_on\n017,2.00,1.50,2026-03-06\nB,3,,\nC,x,,\nD,1,,\nD,2,,\nE,,,\n"
# What release 0.1.0 stored for that file, and for one with no rows.
RELEASED = (
    "KLUv/SD57QUA8oopL3A36vxvG0EDVaml1mg7CGLhB8kv4CZq71K0pWNJbUDhH8sjgowsxf/Dr8Pbk7QU/xWHB63lRV0AWr0pPlJ8pihGDN3XYhS+"
    "HaNQkKUcHQ1oS2hLYjoz6y3/lf93wO+DeB4GRDAean1lNTPbRVnRUG66mUZYui15zWqv93/xv/mf+M/8XxzwSjovbnLJI4f8AcWGK61acXTigc1A"
    "EiwomMKyKtAdBAcAeyDAKCOBA1gwvMuupiTbx84M"
)
RELEASED_EMPTY = (
    "KLUv/SBYwQIAiaZmb3JtYXQBo2tleaRndGlupWNvZGVzoKVsaW5lc8QAp3Nwb2lsZWSQpnByaWNlc5KQxACncHJpbnRlZJKQxACmc3RhbXBzkpDE"
    "AKdvbl9zYWxlkpDEAA=="
)


@pytest.mark.parametrize("text", [TILL, "sku,price\n"])
def test_what_is_saved_is_what_is_loaded(world, text):
    prices = price_list(text, key="gtin")
    sha256 = extracts.save(prices)
    extracts.load.cache_clear()
    assert extracts.load(sha256).key == "gtin"
    assert_frame_equal(extracts.load(sha256).frame, prices.frame)


@pytest.mark.parametrize(("text", "stored"), [(TILL, RELEASED), ("sku,price\n", RELEASED_EMPTY)])
def test_an_extract_of_the_first_release_loads(world, text, stored):
    old = extracts.load(storage.keep(extracts.FOLDER, ContentFile(b64decode(stored))))
    assert (old.key, old.frame.schema) == ("gtin", SCHEMA)
    # It kept no regular price beside a sale's.
    unknown = ("regular_price", "regular_printed")
    assert_frame_equal(old.frame.drop(unknown), price_list(text).frame.drop(unknown))
    assert old.frame["regular_price"].to_list() == [None, 3_000_000, None, None, None][: len(old)]


def test_digests_are_those_of_the_first_release():
    prices = price_list(TILL, key="gtin")
    assert extracts.digest(prices, with_dates=True) == "fb065f9a3e035d7f4f2603b48a88c157"
    assert extracts.digest(prices, with_dates=False) == "fb065f9a3e035d7f"
    assert extracts.digest(price_list("sku,price\n"), with_dates=True) == "0" * 32
    batch = digest_of_rows(["A", "B"], [1, None], [5, 5], [False, True])
    assert batch == "aef23b2a2929d797dedb980100c87e724bdde4229354f129"

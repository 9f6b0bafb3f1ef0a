"""A capture's readings, kept beside its original so that no check has to parse a file again.

An extract is zlib over JSON. Its columns of few values are each a list of those values, with a row's number in it.
"""

import base64
import hashlib
import json
import sys
import zlib
from array import array
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import count
from typing import Any

from django.core.files.base import ContentFile

from . import storage
from .readers.lines import each_once, picked
from .readers.readings import PriceList, Readings

FORMAT = 1
FOLDER = "extracts"
# Every store's check reads the same chain-wide capture, and a new capture is read by its check and its history.
_CACHED_ROWS = 400_000
_cache: OrderedDict[str, PriceList] = OrderedDict()


def save(prices: PriceList) -> str:
    rows = prices.rows
    document = {
        "format": FORMAT,
        "key": prices.key,
        "codes": rows.codes,
        "lines": _packed(rows.lines),
        "spoiled": sorted(rows.spoiled.items()),
        **{name: _coded(getattr(rows, name)) for name in ("prices", "printed", "stamps", "on_sale")},
    }
    text = json.dumps(document, default=date.isoformat, separators=(",", ":"))
    sha256 = storage.keep(FOLDER, ContentFile(zlib.compress(text.encode(), level=1)))
    _remember(sha256, prices)
    return sha256


def load(sha256: str) -> PriceList:
    """The list is shared, and must not be changed."""
    if (prices := _cache.get(sha256)) is None:
        document = json.loads(zlib.decompress(storage.fetch(FOLDER, sha256)))
        document["stamps"][0] = [stamp and date.fromisoformat(stamp) for stamp in document["stamps"][0]]
        amounts, printed, stamps, on_sale = (_decoded(*document[n]) for n in ("prices", "printed", "stamps", "on_sale"))
        spoiled = {at: tuple(map(tuple, conflict)) for at, conflict in document["spoiled"]}
        rows = Readings(document["codes"], amounts, _unpacked(document["lines"]), printed, stamps, on_sale, spoiled)
        prices = PriceList("", document["key"], rows)
    _remember(sha256, prices)
    return prices


def digest(prices: PriceList, *, with_dates: bool) -> str:
    """The same for the same items and prices, whatever their order or spelling."""
    columns = [each_once(str, prices.rows.prices), *([each_once(str, prices.rows.stamps)] if with_dates else [])]
    rows = sorted(map("\t".join, zip(prices.row_keys, *columns, strict=True)))
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()


def _remember(sha256: str, prices: PriceList) -> None:
    _cache.pop(sha256, None)
    _cache[sha256] = prices
    while sum(len(kept) + 1000 for kept in _cache.values()) > _CACHED_ROWS:
        _cache.popitem(last=False)


def _coded(column: Sequence[Any]) -> tuple[list[Any], str | int]:
    if column and column.count(column[0]) == len(column):
        return [column[0]], len(column)
    numbers = dict(zip(dict.fromkeys(column), count()))
    return list(numbers), _packed(map(numbers.__getitem__, column))


def _decoded(values: list[Any], numbers: str | int) -> list[Any]:
    return values * numbers if isinstance(numbers, int) else picked(values, _unpacked(numbers))


def _packed(numbers: Iterable[int]) -> str:
    return base64.b64encode(_little_endian(array("I", numbers))).decode()


def _unpacked(text: str) -> "array[int]":
    return _little_endian(array("I", base64.b64decode(text)))


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers

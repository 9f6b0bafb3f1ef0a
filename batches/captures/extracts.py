"""A capture's readings, kept beside its original so that no check has to parse a file again.

A column of few values is a list of those, with each row's number in it.
"""

import sys
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from itertools import count
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from django.core.files.base import ContentFile

from batches.lib import packing, storage
from batches.lib.columns import is_uniform, picked
from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.readings import PriceList, Readings

FORMAT = 1
FOLDER = "extracts"
_CODED = ("prices", "printed", "stamps", "on_sale")
# No reader lets this into a code. One long text packs and unpacks in a fraction of the time.
_APART = "\0"
# Every store's check reads the same chain-wide capture, and a new capture is read by its watchers and its check.
# Only a few lists are held: with more, the memory that is used next has gone cold, and all reading slows down.
_CACHED_ROWS, _CACHED_LISTS = 400_000, 6
_cache: LRUCache[str, PriceList] = LRUCache(
    _CACHED_ROWS, lambda prices: max(len(prices), _CACHED_ROWS // _CACHED_LISTS)
)
_cache_lock = Lock()


def save(prices: PriceList) -> str:
    rows = prices.rows
    document = {
        "format": FORMAT,
        "key": prices.key,
        "codes": _APART.join(rows.codes),
        "lines": _packed(rows.lines),
        "spoiled": sorted(rows.spoiled.items()),
        **{name: _coded(getattr(rows, name)) for name in _CODED},
    }
    sha256 = storage.keep(FOLDER, ContentFile(packing.pack(document)))
    with _cache_lock, suppress(ValueError):  # It is larger than the whole cache.
        _cache[sha256] = prices
    return sha256


@cached(_cache, key=str, lock=_cache_lock)
def load(sha256: str) -> PriceList:
    """The list is shared, and must not be changed."""
    document = packing.unpack(storage.fetch(FOLDER, sha256))
    document["stamps"][0] = [stamp and date.fromisoformat(stamp) for stamp in document["stamps"][0]]
    amounts, printed, stamps, on_sale = (_decoded(*document[name]) for name in _CODED)
    spoiled = {at: tuple(map(tuple, conflict)) for at, conflict in document["spoiled"]}
    codes = document["codes"].split(_APART) if amounts else []
    rows = Readings(codes, amounts, _unpacked(document["lines"]), printed, stamps, on_sale, spoiled)
    return PriceList("", document["key"], rows)


def in_memory(sha256: str) -> PriceList | None:
    with _cache_lock:
        return _cache.get(sha256)


def digest(prices: PriceList, *, with_dates: bool) -> str:
    """The same for the same items and prices, whatever their order or spelling."""
    return digest_of_rows(prices.row_keys, prices.rows.prices, *[prices.rows.stamps] * with_dates)


def _coded(column: Sequence[Any]) -> tuple[list[Any], bytes | int]:
    if is_uniform(column):
        return [column[0]], len(column)
    numbers = dict(zip(dict.fromkeys(column), count()))
    return list(numbers), _packed(picked(numbers, column))


def _decoded(values: list[Any], numbers: bytes | int) -> list[Any]:
    return values * numbers if isinstance(numbers, int) else picked(values, _unpacked(numbers))


def _packed(numbers: Iterable[int]) -> bytes:
    return _little_endian(array("I", numbers)).tobytes()


def _unpacked(packed: bytes) -> "array[int]":
    return _little_endian(array("I", packed))


def _little_endian(numbers: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers

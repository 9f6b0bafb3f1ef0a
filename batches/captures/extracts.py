"""A capture's price list, kept beside its original as Parquet so that no check has to parse a file again."""

import io
from contextlib import suppress
from threading import Lock

import polars as pl
from cachetools import LRUCache, cached
from django.core.files.base import ContentFile

from batches.lib import storage
from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.price_lists import PriceList

from .first_extracts import read_first_format

FOLDER = "extracts"
_PARQUET = b"PAR1"
# Every store's check reads the same chain-wide capture, and a new capture is read by its watchers and its check.
_CACHED_ROWS, _CACHED_LISTS = 400_000, 12
_cache: LRUCache[str, PriceList] = LRUCache(
    _CACHED_ROWS, lambda prices: max(len(prices), _CACHED_ROWS // _CACHED_LISTS)
)
_cache_lock = Lock()


def save(prices: PriceList) -> str:
    file = io.BytesIO()
    prices.frame.write_parquet(file, compression="zstd", compression_level=1, metadata={"key": prices.key})
    sha256 = storage.keep(FOLDER, ContentFile(file.getvalue()))
    with _cache_lock, suppress(ValueError):  # It is larger than the whole cache.
        _cache[sha256] = PriceList("", prices.key, prices.frame)
    return sha256


@cached(_cache, key=str, lock=_cache_lock)
def load(sha256: str) -> PriceList:
    """The list is shared, and must not be changed. It has no file name and no problems."""
    data = storage.fetch(FOLDER, sha256)
    if not data.startswith(_PARQUET):
        return read_first_format(data)
    return PriceList("", pl.read_parquet_metadata(io.BytesIO(data))["key"], pl.read_parquet(data))


def digest(prices: PriceList, *, with_dates: bool) -> str:
    """The same for the same items and prices, whatever their order or spelling."""
    return digest_of_rows(*prices.keyed.select("key", "price", *["stamped_on"] * with_dates))

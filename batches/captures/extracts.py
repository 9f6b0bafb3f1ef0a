"""A capture's price list, kept beside its original as Parquet so that no check has to parse a file again."""

import io
from contextlib import suppress
from threading import Lock

import polars as pl
from cachetools import LRUCache, cached
from django.core.files.base import ContentFile

from batches.lib import storage
from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.price_lists import PriceList, with_all_columns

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
    rows = prices.with_later
    used = (name for name in rows.columns if rows[name].null_count() < rows.height or name == "code")
    metadata = {"key": prices.key, "later": str(len(prices.later))}
    rows.select(used).write_parquet(file, compression="zstd", compression_level=1, metadata=metadata)
    sha256 = storage.keep(FOLDER, ContentFile(file.getvalue()))
    with _cache_lock, suppress(ValueError):  # It is larger than the whole cache.
        _cache[sha256] = PriceList("", prices.key, prices.frame, later=prices.later)
    return sha256


@cached(_cache, key=str, lock=_cache_lock)
def load(sha256: str) -> PriceList:
    """The list is shared, and must not be changed. It has no file name and no problems."""
    data = storage.fetch(FOLDER, sha256)
    if not data.startswith(_PARQUET):
        return read_first_format(data)
    metadata, rows = pl.read_parquet_metadata(io.BytesIO(data)), with_all_columns(pl.read_parquet(data))
    current = rows.height - int(metadata.get("later", 0))
    return PriceList("", metadata["key"], rows[:current], later=rows[current:])


def digest(prices: PriceList, *, with_dates: bool) -> str:
    """The same for the same items and prices, whatever their order or spelling."""
    rows = pl.concat([prices.keyed, prices.later.with_columns(key="code")])
    columns = [pl.col("key", "price", *["stamped_on"] * with_dates)]
    if rows["terms"].null_count() < rows.height:
        columns.append(pl.col("terms").struct.json_encode())
    return digest_of_rows(*rows.select(*columns, *["valid_from"] * (not prices.later.is_empty())))

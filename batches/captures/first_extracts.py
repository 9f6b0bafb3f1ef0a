"""Read the extracts that release 0.1.0 stored: MessagePack, with most columns as values and each row's number."""

import struct
from datetime import date
from typing import Any

import msgpack
import zstandard

from batches.readers.tables.price_lists import PriceList, PriceRow, frame_of


def read_first_format(data: bytes) -> PriceList:
    document = msgpack.unpackb(zstandard.decompress(data))
    columns = (_column(*document[name]) for name in ("prices", "printed", "stamps", "on_sale"))
    spoiled = dict(document["spoiled"])
    cells = zip(document["codes"].split("\0"), _numbers(document["lines"]), *columns, strict=False)
    rows = [
        PriceRow(code, price, line, text, day and date.fromisoformat(day), at in spoiled, spoiled.get(at, ()), on_sale)
        for at, (code, line, price, text, day, on_sale) in enumerate(cells)
    ]
    return PriceList("", document["key"], frame_of(rows))


def _column(values: list[Any], numbers: bytes | int) -> list[Any]:
    """One value for every row comes with their count."""
    return values * numbers if isinstance(numbers, int) else [values[number] for number in _numbers(numbers)]


def _numbers(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}I", packed)

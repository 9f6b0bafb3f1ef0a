"""The stored form of columns that are too many for rows of their own: Zstandard over MessagePack."""

from datetime import date
from typing import Any

import msgpack
import zstandard


def pack(document: Any) -> bytes:
    """A date becomes its ISO text."""
    return zstandard.compress(msgpack.packb(document, default=date.isoformat), level=1)


def unpack(packed: bytes | memoryview) -> Any:
    return msgpack.unpackb(zstandard.decompress(packed))

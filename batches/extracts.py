"""A capture's readings, kept beside its original so that no check has to parse a file again."""

import hashlib
import json
import zlib
from datetime import date
from functools import lru_cache

from django.core.files.base import ContentFile

from . import storage
from .readers.surfaces import PriceList, Reading

FORMAT = 1


def save(prices: PriceList) -> str:
    document = {"format": FORMAT, "key": prices.key, "readings": prices.readings}
    packed = zlib.compress(json.dumps(document, default=date.isoformat, separators=(",", ":")).encode(), level=1)
    return storage.keep("extracts", ContentFile(packed))


# Every store's check reads the same chain-wide capture.
@lru_cache(maxsize=6)
def load(sha256: str) -> PriceList:
    document = json.loads(zlib.decompress(storage.fetch("extracts", sha256)))
    readings = {
        key: Reading(
            code, price, line, printed, stamp and date.fromisoformat(stamp), spoiled, tuple(map(tuple, conflict))
        )
        for key, (code, price, line, printed, stamp, spoiled, conflict) in document["readings"].items()
    }
    return PriceList("", document["key"], readings)


def digest(prices: PriceList, *, with_dates: bool) -> str:
    """The same for the same items and prices, whatever their order or spelling."""
    rows = sorted(f"{key}\t{r.price}\t{with_dates and r.stamped_on}" for key, r in prices.readings.items())
    return hashlib.sha256("\n".join(rows).encode()).hexdigest()

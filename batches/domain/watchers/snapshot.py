"""One capture, as the watchers see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.price_column import Prices


@dataclass(frozen=True)
class Snapshot:
    prices: Prices
    digest: str
    # The share of blank cells in each mapped column, less the prices and the sale's dates.
    blanks: Mapping[str, float] = field(default_factory=dict)
    full: bool = True
    # How many items take their price from the sale column. None where no such column is mapped.
    on_sale: int | None = None
    # Why the file could not be read.
    fault: str = ""

    @classmethod
    def unreadable(cls, fault: str) -> Self:
        return cls({}, "", fault=fault)


def digest_of(prices: Prices) -> str:
    """The same for the same items and prices, in any order."""
    return digest_of_rows(prices, list(prices.values()))

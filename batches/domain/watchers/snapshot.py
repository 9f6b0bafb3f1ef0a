"""One capture, as the watchers see it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from batches.readers.tables.digests import digest_of_rows
from batches.readers.tables.price_lists import PriceList
from rulebooks.money import Money

# It has the columns `key` and `price`.
Prices = pl.DataFrame


def prices_of(pairs: Iterable[tuple[str, Money | None]] = ()) -> Prices:
    return pl.DataFrame(list(pairs), {"key": pl.String, "price": pl.Int64}, orient="row")


def prices_in(price_list: PriceList) -> Prices:
    return price_list.keyed.select("key", "price")


def overlaid(*layers: Prices) -> Prices:
    """A key's price in a later layer takes the place of that in an earlier."""
    return layers[0] if len(layers) == 1 else pl.concat(layers).unique("key", keep="last", maintain_order=True)


@dataclass(frozen=True, eq=False)
class Snapshot:
    prices: Prices
    digest: str
    # The share of blank cells in each mapped column, less the prices and the sale's dates.
    blanks: Mapping[str, float] = field(default_factory=dict)
    full: bool = True
    # How many items take their price from the sale column. None where no such column is mapped.
    on_sale: int | None = None
    # Which of the sale's dates are mapped, and how many columns are not.
    sale_dates: Sequence[str] = field(default_factory=list)
    unmapped: int = 0
    # Whether its rows end a file that lacks other stores' rows.
    at_cut: bool = False
    # Why the file could not be read.
    fault: str = ""

    @classmethod
    def unreadable(cls, fault: str) -> Self:
        return cls(prices_of(), "", fault=fault)


def digest_of(prices: Prices) -> str:
    """The same for the same items and prices, in any order."""
    return digest_of_rows(prices["key"], prices["price"])

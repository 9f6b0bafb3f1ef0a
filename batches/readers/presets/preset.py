"""What a preset is: a vendor's headers, and the vendor's own rules for which price a shopper sees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

import polars as pl

from batches.readers.formats.text import fold
from batches.readers.roles import Role, number_flag
from batches.readers.values.prices import are_blank

# The columns of a table's frame that say what a row costs.
PRICING = ("price", "sale_price", "sale_from", "sale_to")


def extra(header: str) -> str:
    """The name in a table's frame of a column that is no field."""
    return f"extra:{header.strip()}"


class Export(NamedTuple):
    """A vendor's file, as text."""

    rows: pl.LazyFrame
    role: Role
    # The headers of the columns that only the rules read.
    extras: list[str]

    def word(self, *headers: str) -> pl.Expr:
        """The first of those columns that the file has, in lower case, or else blanks."""
        there = (found for header in headers for found in self.extras if fold(found) == fold(header))
        cells = next((pl.col(extra(found)) for found in there), pl.repeat("", pl.len()))
        return cells.str.strip_chars(" \t'").str.to_lowercase()


class Listings(NamedTuple):
    """What the rules make of an export."""

    # For a store that is none of the locations. None where there is no telling.
    rows: pl.LazyFrame | None
    by_location: Mapping[str, pl.LazyFrame] = {}


@dataclass(frozen=True)
class Preset:
    label: str
    # For each field, the headers that the vendor uses. The first that a file has is taken.
    columns: Mapping[str, tuple[str, ...]]
    # A file that has all the headers of one of these sets is the vendor's.
    signs: tuple[tuple[str, ...], ...]
    rules: Callable[[Export], Listings]
    # Patterns for folded headers: those that the rules read, and those that only sound as if they changed a price.
    extras: str = ""
    harmless: str = ""
    # Fields that only a web shop's table takes.
    online_only: tuple[str, ...] = ()
    # Elsewhere a sale price of 0 is no sale.
    free_sales: bool = False
    # Elsewhere a sale price holds even above the regular one.
    lower_sales_only: bool = False
    # Whether a sale's times of day count, and the zone of those that name none, if it is not the store's.
    timed_sales: bool = False
    usual_zone: tzinfo | None = None


def is_unpriced(name: str) -> pl.Expr:
    return are_blank(pl.col(name))


def blanked(where: pl.Expr, *names: str) -> list[pl.Expr]:
    return [pl.when(where).then(pl.lit("")).otherwise(name).alias(name) for name in names]


def not_for_sale(where: pl.Expr) -> list[pl.Expr]:
    """Such a row stays, with no price, so that it ends an older file's. It takes nothing from a live twin."""
    return blanked(where, *PRICING, "description")


def taken_from(other: str, name: str, where: pl.Expr) -> list[pl.Expr]:
    """Put the column `other` in the place of the field `name`."""
    pairs = [(other, name), (number_flag(other), number_flag(name))][: 1 + name.endswith("price")]
    return [pl.when(where).then(source).otherwise(target).alias(target) for source, target in pairs]


def overlaid(main: pl.LazyFrame, own: pl.LazyFrame, inherits: Mapping[str, pl.Expr]) -> pl.LazyFrame:
    """A location's own rows, and the main ones of all other items. `inherits` says which cells are the main row's."""
    names = {name: f"main:{name}" for name in own.collect_schema()}
    flags = {number_flag(name): number_flag(names[name]) for name in PRICING if number_flag(name) in names}
    beside = main.unique("item_ref", keep="first", maintain_order=True).rename(names | flags)
    has_main = pl.col("main:line").is_not_null()
    filled = own.join(beside, left_on="item_ref", right_on="main:item_ref", how="left").with_columns(
        cells for name, where in inherits.items() for cells in taken_from(names[name], name, where & has_main)
    )
    return pl.concat([main.join(own, "item_ref", "anti"), filled.select(*names)]).sort("line")

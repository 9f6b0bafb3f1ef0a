"""Which codes are one item, and where it is sold."""

from collections.abc import Mapping
from functools import cached_property
from uuid import UUID

import polars as pl

from batches.readers.tables.batches import ParsedBatch
from batches.readers.tables.catalogue import CatalogueEntry
from batches.readers.tables.cells import looked_up
from batches.readers.values.codes import as_gtin, as_gtins
from rulebooks.terms import Surface

SoldOn = Mapping[str, tuple[Surface, ...]]


class Catalogue:
    """An item that it does not list has just its own code."""

    def __init__(self, entries: Mapping[str, CatalogueEntry] | None = None, version: UUID | None = None) -> None:
        self.entries, self.version = entries or {}, version
        self._owners = {alias: code for code, entry in self.entries.items() for alias in entry.aliases}

    @cached_property
    def _barcode_owners(self) -> dict[str, str | None]:
        """None for a barcode that several items share at full length."""
        owners: dict[str, str | None] = {}
        for code, entry in self.entries.items():
            for barcode in map(as_gtin, (code, *entry.aliases)):
                owners[barcode] = code if owners.get(barcode, code) == code else None
        return owners

    def item_code(self, code: str, key: str = "text") -> str:
        """The catalogue's own code for an item, given any of its codes."""
        if code in self._owners:
            return self._owners[code]
        if key == "gtin" and code not in self.entries:
            return self._barcode_owners.get(as_gtin(code)) or code
        return code

    def codes(self, code: str) -> tuple[str, ...]:
        code = self.item_code(code)
        return (code, *entry.aliases) if (entry := self.entries.get(code)) else (code,)

    def barcodes(self, code: str) -> list[str]:
        """The item's codes at full length, less any that another item shares at that length."""
        spellings = dict.fromkeys(map(as_gtin, self.codes(code)))
        return [spelling for spelling in spellings if self._barcode_owners.get(spelling, code)]

    def owner(self, code: pl.Expr) -> pl.Expr:
        """The catalogue's own code, or null."""
        return code.replace_strict(*self._owner_columns, default=None, return_dtype=pl.String)

    def identity(self, code: pl.Expr, is_barcode: pl.Expr) -> pl.Expr:
        """What all codes that mean one item share."""
        barcode = as_gtins(code)
        by_barcode = barcode.replace(*self._barcode_columns)
        return pl.coalesce(self.owner(code), pl.when(is_barcode).then(by_barcode), code)

    def identities(self, batch: ParsedBatch) -> pl.Series:
        """What two lines of the batch share if they mean the same item."""
        return batch.frame.select(self.identity(pl.col("item_ref"), pl.lit(batch.key == "gtin"))).to_series()

    def tax_rates(self, code: pl.Expr, key: str) -> pl.Expr:
        rates = {own: entry.tax_rate for own, entry in self.entries.items() if entry.tax_rate is not None}
        return looked_up(self.identity(code, pl.lit(key == "gtin")), rates, pl.Int64())

    @cached_property
    def sold_on(self) -> pl.DataFrame:
        """Of the items that are not sold everywhere."""
        return sold_on_frame(
            {code: entry.surfaces for code, entry in self.entries.items() if entry.surfaces is not None}
        )

    @cached_property
    def _owner_columns(self) -> tuple[pl.Series, pl.Series]:
        return _columns({code: code for code in self.entries} | self._owners)

    @cached_property
    def _barcode_columns(self) -> tuple[pl.Series, pl.Series]:
        return _columns({barcode: owner for barcode, owner in self._barcode_owners.items() if owner})


def sold_on_frame(sold_on: SoldOn) -> pl.DataFrame:
    columns = {f"{surface}_sold": [surface in surfaces for surfaces in sold_on.values()] for surface in Surface}
    return pl.DataFrame(
        {"identity": list(sold_on)} | columns, {"identity": pl.String} | dict.fromkeys(columns, pl.Boolean)
    )


def _columns(mapping: Mapping[str, str]) -> tuple[pl.Series, pl.Series]:
    return pl.Series(list(mapping), dtype=pl.String), pl.Series(list(mapping.values()), dtype=pl.String)

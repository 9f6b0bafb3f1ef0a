"""Shopify's product export."""

import polars as pl

from batches.readers.roles import Role

from .preset import Export, Listings, Preset, not_for_sale


def _rules(export: Export) -> Listings:
    handle = export.word("Handle", "URL handle")

    def of_product(cells: pl.Expr) -> pl.Expr:
        """Only a product's first row has its title and status. Its variants follow, under the same handle."""
        return cells.replace("", None).forward_fill().over(handle).fill_null("")

    off = of_product(export.word("Status")).is_in(["draft", "archived"])
    # A product that is kept off the online store may still be sold at the till.
    if export.role is Role.DIGITAL:
        off |= of_product(export.word("Published", "Published on online store")) == "false"
    is_variant = (handle != "") & (pl.col("item_ref") != "")
    title = pl.when(is_variant).then(of_product(pl.col("description"))).otherwise("description")
    return Listings(export.rows.with_columns(description=title).with_columns(not_for_sale(off)))


PRESET = Preset(
    label="Shopify",
    columns={"item_ref": ("Variant SKU", "SKU"), "price": ("Variant Price", "Price"), "description": ("Title",)},
    signs=(("Handle", "Variant SKU", "Variant Price"), ("URL handle", "SKU", "Price")),
    rules=_rules,
    extras="(url)?handle|status|published(ononlinestore)?",
    harmless=".*tax.*",
)

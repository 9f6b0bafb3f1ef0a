"""WooCommerce's product export."""

import polars as pl

from .preset import Export, Listings, Preset, blanked, is_unpriced, not_for_sale


def _rules(export: Export) -> Listings:
    # 0 is private, and -1 a draft.
    off = ~export.word("Published").is_in(["", "1", "1.0", "true"])
    # A variation names its product by SKU, or else as id:123.
    names = pl.col("item_ref").str.strip_chars().str.to_lowercase(), "id:" + export.word("ID")
    parent = export.word("Parent")
    of_hidden_product = pl.any_horizontal(parent.is_in(name.filter(off).implode()) for name in names) & (parent != "")
    # Nothing is on sale without a regular price to be below.
    rows = export.rows.with_columns(blanked(is_unpriced("price"), "sale_price"))
    return Listings(rows.with_columns(not_for_sale(off | of_hidden_product)))


PRESET = Preset(
    label="WooCommerce",
    columns={
        "item_ref": ("SKU",),
        "price": ("Regular price",),
        "sale_price": ("Sale price",),
        "sale_from": ("Date sale price starts",),
        "sale_to": ("Date sale price ends",),
        "description": ("Name",),
    },
    signs=(("SKU", "Regular price", "Type", "Published"),),
    rules=_rules,
    extras="id|published|parent",
    harmless="tax(status|class)",
    free_sales=True,
    lower_sales_only=True,
    timed_sales=True,
)

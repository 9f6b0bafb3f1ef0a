"""Magento's product export, where a product's row is followed by one for each store view that changes something."""

import polars as pl

from .preset import PRICING, Export, Listings, Preset, blanked, extra, is_unpriced, not_for_sale, overlaid

# Magento's own names for the values that all views start from, and for the view that a new shop has.
_BASE, _FIRST_VIEW = "admin", "default"


def _rules(export: Export) -> Listings:
    view, kind = export.word("store_view_code"), export.word("product_type")

    def listed(rows: pl.LazyFrame) -> pl.LazyFrame:
        # These cost what their parts do, whatever their own cell says.
        of_parts = kind.is_in(["configurable", "grouped"]) | (export.word("bundle_price_type") == "dynamic")
        # 1 is enabled, and 2 disabled.
        off = export.word("product_online").str.contains(r"^(?:[02](?:\.0*)?|disabled|no)$")
        return rows.with_columns(blanked(of_parts, *PRICING)).with_columns(
            *not_for_sale(off), sale_is_percent=kind == "bundle"
        )

    base = export.rows.filter(view.is_in(["", _BASE]))
    names = export.rows.select(view.unique(maintain_order=True)).collect().to_series()
    inherits = {name: is_unpriced(name) for name in (*PRICING, "description", *map(extra, export.extras))}
    views = {
        name: listed(overlaid(base, export.rows.filter(view == name), inherits))
        for name in names
        if name not in ("", _BASE)
    }
    if list(views) == [_FIRST_VIEW]:
        rows = views[_FIRST_VIEW]
    else:
        # With no view chosen, an item that the views price differently is left with rival prices, and so with none.
        rivals = (own.filter(~view.is_in(["", _BASE])) for own in views.values())
        rows = pl.concat([listed(base), *(own.with_columns(description=pl.lit("")) for own in rivals)]).sort("line")
    return Listings(rows, {_BASE: listed(base)} | views)


PRESET = Preset(
    label="Magento",
    columns={
        "item_ref": ("sku",),
        "price": ("price",),
        "sale_price": ("special_price",),
        "sale_from": ("special_price_from_date", "special_from_date"),
        "sale_to": ("special_price_to_date", "special_to_date"),
        "description": ("name",),
    },
    signs=(("sku", "price", "store_view_code"), ("sku", "price", "product_online")),
    rules=_rules,
    extras="storeviewcode|producttype|productonline|bundlepricetype",
    harmless="taxclass.*",
    free_sales=True,
    lower_sales_only=True,
)

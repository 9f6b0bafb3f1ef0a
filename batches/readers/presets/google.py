"""Google Merchant Center's product feed, and its feed of each store's local inventory."""

from datetime import UTC

import polars as pl

from .preset import Export, Listings, Preset, is_unpriced, overlaid

NAMESPACE = "base.google.com/ns/1.0"


def _rules(export: Export) -> Listings:
    store = pl.col("store").str.strip_chars()
    # A store's row with no price has the main feed's, so it must not hide that one.
    says_nothing = is_unpriced("price") & is_unpriced("sale_price") & pl.col("fault").is_null()
    main, local = export.rows.filter(store == ""), export.rows.filter(store != "", ~says_nothing)
    if main.head(1).collect().is_empty():
        return Listings(local)
    inherits = {"price": is_unpriced("price"), "description": is_unpriced("description")}
    codes = export.rows.select(store.filter(store != "").unique(maintain_order=True)).collect().to_series()
    return Listings(main, {code: overlaid(main, local.filter(store == code), inherits) for code in codes})


PRESET = Preset(
    label="Google Merchant Center",
    columns={
        "item_ref": ("id", "itemid"),
        "price": ("price",),
        "sale_price": ("sale_price",),
        "sale_from": ("sale_price_effective_date",),
        "sale_to": ("sale_price_effective_date",),
        "description": ("title",),
        "store": ("store_code",),
    },
    signs=(
        ("id", "price", "sale_price_effective_date"),
        ("id", "price", "availability", "image_link"),
        ("id", "price", "availability", "store_code"),
    ),
    rules=_rules,
    harmless="tax.*",
    lower_sales_only=True,
    timed_sales=True,
    usual_zone=UTC,
)

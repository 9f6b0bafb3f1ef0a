"""Square's item library, which has a price for all and then columns for each location."""

import re

import polars as pl

from batches.readers.roles import Role

from .preset import Export, Listings, Preset, blanked, extra, is_unpriced, not_for_sale, taken_from

_OF_A_LOCATION = re.compile(r"(enabled|price)[ _]+(.+)", re.IGNORECASE)
_NO, _YES = ["n", "no", "false"], ["y", "yes", "true"]


def _rules(export: Export) -> Listings:
    off = export.word("Archived").is_in(_YES)
    if export.role is Role.DIGITAL:
        off |= export.word("Square Online Item Visibility") == "unavailable"

    def listed(rows: pl.LazyFrame, off: pl.Expr) -> pl.LazyFrame:
        # The cashier types such a price in.
        variable = pl.col("price").str.strip_chars().str.to_lowercase() == "variable"
        return rows.with_columns(blanked(variable, "price")).with_columns(not_for_sale(off))

    columns = {
        (match[1].lower(), match[2]): match[0] for match in map(_OF_A_LOCATION.fullmatch, export.extras) if match
    }
    by_location, own_prices = {}, [pl.lit(False)]
    for location in [name for kind, name in columns if kind == "enabled"] or [name for _, name in columns]:
        rows = export.rows
        if header := columns.get(("price", location)):
            rows = rows.with_columns(taken_from(extra(header), "price", ~is_unpriced(extra(header))))
            own_prices.append((~is_unpriced(extra(header)) & (pl.col(extra(header)) != pl.col("price"))).any())
        by_location[location] = listed(rows, off | export.word(f"Enabled {location}").is_in(_NO))
    if len(by_location) == 1:
        return Listings(next(iter(by_location.values())), by_location)
    differ = export.rows.select(pl.any_horizontal(own_prices)).collect().item()
    return Listings(None if differ else listed(export.rows, off), by_location)


PRESET = Preset(
    label="Square",
    columns={
        "item_ref": ("SKU",),
        "price": ("Price",),
        "sale_price": ("Online Sale Price",),
        "description": ("Item Name",),
    },
    signs=(("Token", "Item Name", "SKU", "Price"),),
    rules=_rules,
    extras="(enabled|price).+|archived|squareonlineitemvisibility",
    harmless="tax.*|onlinesaleprice",
    online_only=("sale_price",),
)

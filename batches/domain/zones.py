"""Which stores of a zone are dearer than nearly all the others. Pure."""

from collections.abc import Mapping

import polars as pl

FEWEST_STORES = 10
AGREEING_PCT = 90


def dearer_than_the_rest(tills: Mapping[int, pl.DataFrame]) -> pl.DataFrame:
    """From each store's `identity`, `code`, `price` and `terms`: the `store`, `code`, `price` and `usual` price."""
    unit = pl.col("terms").struct.field("unit").fill_null("").replace("each", "")
    rows = pl.concat(
        till.lazy().filter(pl.col("price") > 0).select("identity", "code", "price", unit, store=pl.lit(store, pl.Int64))
        for store, till in tills.items()
    )
    item, charging, listing = (
        ["identity", "unit"],
        pl.col("charging"),
        pl.col("charging").sum().over("identity", "unit"),
    )
    usual = (
        rows.group_by(*item, usual="price")
        .len("charging")
        .filter(listing >= FEWEST_STORES, 100 * charging >= AGREEING_PCT * listing, charging < listing)
    )
    dearer = rows.join(usual, item).filter(pl.col("price") > pl.col("usual"))
    return dearer.select("store", "code", "price", "usual").collect()

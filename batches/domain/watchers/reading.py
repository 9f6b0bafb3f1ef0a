"""From a file that has been read to a snapshot. Nothing else here looks inside a table."""

import polars as pl

from batches.readers.roles import FIELDS
from batches.readers.tables.price_lists import PriceList
from batches.readers.tables.table import Table
from batches.readers.values.prices import are_blank

from .snapshot import Snapshot, digest_of, prices_in

# Feeds leave the price blank while a sale price stands, so blank prices are counted by item and not by cell.
_SALE_DATES = ("sale_from", "sale_to")
_PRICING = ("price", "sale_price", *_SALE_DATES)
# Offers and labels come and go. These say what every price means.
_STEADY = ("price_unit", "tax_included", "tax_rate", "deposit_included")


def snapshot_of(table: Table, price_list: PriceList, *, full: bool = True, digest: str = "") -> Snapshot:
    """`table` holds one store's rows, and `price_list` is what was read from them."""
    unwatched = {*_PRICING, *(each.name for each in FIELDS[table.role] if each.further)}.difference(_STEADY)
    shares = table.frame.select(are_blank(pl.col(name)).mean() for name in table.headers if name not in unwatched)
    blanks = {column.name: column.item() or 0.0 for column in shares}
    on_sale = int(price_list.frame["on_sale"].sum()) if "sale_price" in table.headers else None
    prices, sale_dates = prices_in(price_list), [name for name in _SALE_DATES if name in table.headers]
    return Snapshot(prices, digest or digest_of(prices), blanks, full, on_sale, sale_dates, table.unmapped)

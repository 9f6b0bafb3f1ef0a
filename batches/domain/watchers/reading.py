"""From a file that has been read to a snapshot. Nothing else here looks inside a table."""

from batches.readers.tables.readings import PriceList
from batches.readers.tables.table import Table
from batches.readers.values.prices import BLANKS, is_blank

from .snapshot import Snapshot, digest_of

# Feeds leave the price blank while a sale price stands, so blank prices are counted by item and not by cell.
_PRICING = ("price", "sale_price", "sale_from", "sale_to")
_LONGEST_BLANK = max(map(len, BLANKS))


def snapshot_of(table: Table, price_list: PriceList, *, full: bool = True, digest: str = "") -> Snapshot:
    """`table` holds one store's rows, and `price_list` is what was read from them."""
    rows = max(len(table.lines), 1)
    blanks = {name: _blanks(table, name) / rows for name in table.headers if name not in _PRICING}
    on_sale = price_list.rows.on_sale.count(True) if "sale_price" in table.headers else None
    return Snapshot(price_list.prices, digest or digest_of(price_list.prices), blanks, full, on_sale)


def _blanks(table: Table, name: str) -> int:
    column = table.column(name)
    cells = map(column.__getitem__, table.lines.unusual) if name == "item_ref" else column
    distinct = column if name == "description" else set(cells)
    blank = {text for text in distinct if len(text.strip()) <= _LONGEST_BLANK + 1 and is_blank(text)}
    return sum(map(column.count, blank))

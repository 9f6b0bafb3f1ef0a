"""From a file that has been read to a snapshot. Nothing else here looks inside a table."""

from batches.readers.prices import is_blank
from batches.readers.surfaces import PriceList
from batches.readers.table import Table

from .snapshot import Snapshot, digest_of

# Feeds leave the price blank while a sale price stands, so blank prices are counted by item and not by cell.
_PRICING = ("price", "sale_price", "sale_from", "sale_to")


def snapshot_of(table: Table, price_list: PriceList, *, full: bool = True, digest: str = "") -> Snapshot:
    """`table` holds one store's rows, and `price_list` is what was read from them."""
    prices = {key: reading.price for key, reading in price_list.readings.items()}
    columns = {name: table.index(name) for name in table.headers if name not in _PRICING}
    blanks = {
        name: sum(is_blank(line.cells[at]) for line in table.lines) / max(len(table.lines), 1)
        for name, at in columns.items()
    }
    on_sale = None
    if "sale_price" in table.headers:
        regular, sale = table.index("price"), table.index("sale_price")
        offers = {(n, cells[sale].strip()) for n, cells, _ in table.lines if cells[sale] not in ("", cells[regular])}
        on_sale = sum(bool(r.price) and (r.line, r.printed) in offers for r in price_list.readings.values())
    return Snapshot(prices, digest or digest_of(prices), blanks, full, on_sale)

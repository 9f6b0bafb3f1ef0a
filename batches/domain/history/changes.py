"""What each capture changes on a surface, worked out from the captures alone. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import ne
from typing import Any, Self

from batches.lib.columns import picked, where
from batches.readers.tables.price_column import ABSENT, Difference, Prices, differences
from batches.readers.tables.readings import PriceList


@dataclass
class PriceChanges:
    is_barcode: bool
    # The new rows, in columns that are named as their fields are. A key that is no longer listed has only its code.
    rows: dict[str, list[Any]]
    # Where a file has gone over to barcodes or from them: the keys of the other kind, which all end.
    others_gone: list[str]
    # Keys whose price went up, came off promotion or came back. An empty one stands for every item.
    may_have_risen: list[str]

    def __len__(self) -> int:
        return len(self.rows["code"]) + len(self.others_gone)


@dataclass(frozen=True)
class _Held:
    prices: Prices = field(default_factory=dict)
    # An item that is left out has None, as in a file with no sale column.
    on_sale: Mapping[str, bool | None] = field(default_factory=dict)

    @classmethod
    def of(cls, prices: PriceList) -> Self:
        flags = prices.rows.on_sale
        unknown = flags.count(None) == len(flags)
        return cls(prices.prices, {} if unknown else dict(zip(prices.row_keys, flags, strict=True)))


class SurfacePrices:
    """What a surface shows. Reading that from the stored states would take far longer."""

    def __init__(self) -> None:
        # By whether the keys are barcodes.
        self._held = {False: _Held(), True: _Held()}

    def put(self, prices: PriceList, *, full: bool) -> None:
        is_barcode = prices.key == "gtin"
        if full:
            self._held = {is_barcode: _Held.of(prices), not is_barcode: _Held()}
        else:
            before, flags = self._held[is_barcode], zip(prices.row_keys, prices.rows.on_sale, strict=True)
            merged = dict(chain(before.prices.items(), prices.prices.items()))
            self._held[is_barcode] = _Held(merged, {**before.on_sale, **dict(flags)})

    def change_to(self, prices: PriceList, *, full: bool, shared: bool = False) -> PriceChanges:
        """`shared` says that files which are not held here price this surface too."""
        is_barcode, keys, rows = prices.key == "gtin", prices.row_keys, prices.rows
        before, other = self._held[is_barcode], self._held[not is_barcode]
        self.put(prices, full=full)
        after = self._held[is_barcode]
        moved = dict(differences(before.prices, after.prices)) if before.prices else {}
        if before.prices and (before.on_sale or after.on_sale):
            for row in where(map(ne, rows.on_sale, map(before.on_sale.get, keys))):
                moved.setdefault(keys[row], Difference(rows.prices[row], rows.prices[row]))
        if not full and (shared or other.prices):
            # What it restates may be news, after a price from the other source.
            moved |= {key: Difference(ABSENT, price) for key, price in prices.prices.items()}
        at = [prices.positions[key] for key in moved if key in prices.positions] if before.prices else range(len(keys))
        # In the order of their index, which a large first file would otherwise fill at random.
        begun = sorted(at, key=keys.__getitem__)
        dropped = sorted(key for key, (_, now) in moved.items() if now == ABSENT)
        stated: dict[str, Sequence[Any]] = {"price": rows.prices, "on_sale": rows.on_sale, "line": rows.lines}
        columns = {name: picked(column, begun) + [None] * len(dropped) for name, column in stated.items()}
        risen = sorted(key for key, each in moved.items() if _may_be_a_rise(each, before.on_sale.get(key)))
        return PriceChanges(
            is_barcode,
            columns | {"code": picked(keys, begun) + dropped},
            list(other.prices) if full else [],
            [""] if full and other.prices else risen,
        )


def _may_be_a_rise(difference: Difference, was_on_sale: bool | None) -> bool:
    was, now = difference.was or 0, difference.now or 0
    return now > 0 and (bool(was_on_sale) or now > was)

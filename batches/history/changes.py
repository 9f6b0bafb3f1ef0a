"""What each capture changes on a surface, worked out from the captures alone. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import ne
from typing import Any, Self

from batches.readers.lines import picked, where
from batches.readers.price_column import ABSENT, Difference, Prices, differences
from batches.readers.readings import PriceList


@dataclass
class Change:
    is_barcode: bool
    # The states that begin, in columns that are named as their fields are.
    begun: dict[str, list[Any]]
    # The keys of those that end.
    ended_codes: list[str]
    ended_barcodes: list[str]
    # Keys whose price went up, came off promotion or came back.
    may_have_risen: list[str]

    def __len__(self) -> int:
        return len(self.begun["code"]) + len(self.ended_codes) + len(self.ended_barcodes)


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


class Shown:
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

    def change_to(self, prices: PriceList, *, full: bool) -> Change:
        is_barcode, keys, rows = prices.key == "gtin", prices.row_keys, prices.rows
        before, other = self._held[is_barcode], self._held[not is_barcode]
        self.put(prices, full=full)
        after = self._held[is_barcode]
        moved = dict(differences(before.prices, after.prices)) if before.prices else {}
        if before.prices and (before.on_sale or after.on_sale):
            for at in where(map(ne, rows.on_sale, map(before.on_sale.get, keys))):
                moved.setdefault(keys[at], Difference(rows.prices[at], rows.prices[at]))
        begun: Sequence[int] = range(len(keys))
        if before.prices:
            begun = sorted(prices.positions[key] for key in moved if key in prices.positions)
        columns: dict[str, Sequence[Any]] = {
            "code": keys,
            "price": rows.prices,
            "on_sale": rows.on_sale,
            "line": rows.lines,
        }
        replaced = sorted(key for key, (was, _) in moved.items() if was != ABSENT)
        ended = {is_barcode: replaced, not is_barcode: list(other.prices) if full else []}
        return Change(
            is_barcode,
            {name: picked(column, begun) for name, column in columns.items()},
            ended[False],
            ended[True],
            sorted(key for key, each in moved.items() if _may_be_a_rise(each, before.on_sale.get(key))),
        )


def _may_be_a_rise(difference: Difference, was_on_sale: bool | None) -> bool:
    was, now = difference.was or 0, difference.now or 0
    return now > 0 and (bool(was_on_sale) or now > was)

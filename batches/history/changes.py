"""What each capture changes on a surface, worked out from the captures alone. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import repeat
from operator import ne
from typing import Self

from batches.readers.lines import picked, where
from batches.readers.readings import PriceList
from rulebooks.money import Money

_ABSENT = -1


@dataclass
class Change:
    prices: PriceList
    # Positions in `prices` of the states that begin, and by whether they are barcodes, the keys of those that end.
    begun: list[int]
    ended: dict[bool, list[str]]
    # Keys whose price went up, came off promotion or came back.
    may_have_risen: list[str]


@dataclass(frozen=True)
class _Held:
    prices: Mapping[str, Money | None] = field(default_factory=dict)
    # An item that is left out has None, as in a file with no sale column.
    on_sale: Mapping[str, bool | None] = field(default_factory=dict)

    @classmethod
    def of(cls, prices: PriceList) -> Self:
        flags = prices.rows.on_sale
        unknown = flags.count(None) == len(flags)
        return cls(prices.prices, {} if unknown else dict(zip(prices.row_keys, flags, strict=True)))

    def may_rise_to(self, key: str, price: Money | None) -> bool:
        return bool(price) and (bool(self.on_sale.get(key)) or (price or 0) > (self.prices.get(key) or 0))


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
            self._held[is_barcode] = _Held({**before.prices, **prices.prices}, {**before.on_sale, **dict(flags)})

    def change_to(self, prices: PriceList, *, full: bool) -> Change:
        is_barcode, keys, rows = prices.key == "gtin", prices.row_keys, prices.rows
        before, other = self._held[is_barcode], self._held[not is_barcode]
        self.put(prices, full=full)
        moved = set(where(map(ne, rows.prices, map(before.prices.get, keys, repeat(_ABSENT)))))
        if before.on_sale or self._held[is_barcode].on_sale:
            moved.update(where(map(ne, rows.on_sale, map(before.on_sale.get, keys))))
        begun = sorted(moved)
        ended = {is_barcode: list(filter(before.prices.__contains__, picked(keys, begun)))}
        if full:
            ended[is_barcode] += before.prices.keys() - prices.prices.keys()
            ended[not is_barcode] = list(other.prices)
        risen = [keys[at] for at in begun if before.may_rise_to(keys[at], rows.prices[at])] if before.prices else []
        return Change(prices, begun, ended, risen)

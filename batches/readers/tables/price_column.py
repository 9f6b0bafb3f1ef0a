"""A file's prices by key, and how two such differ."""

import weakref
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from itertools import count
from typing import NamedTuple

from rulebooks.money import Money

# No position and no price is negative.
ABSENT = -1


class Difference(NamedTuple):
    """A side that lacks the key is ABSENT."""

    was: Money | None
    now: Money | None


Prices = Mapping[str, Money | None]
Differences = Mapping[str, Difference]


class PriceColumn(Prices):
    """Unlike a dict, it indexes its keys only once one is looked up. Last night's file is merely gone through."""

    def __init__(self, row_keys: Sequence[str], column: Sequence[Money | None]) -> None:
        self.row_keys, self.column = row_keys, column
        self._last_compared: tuple[weakref.ref[PriceColumn], Differences] | None = None

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.row_keys, count()))

    def __getitem__(self, key: str) -> Money | None:
        return self.column[self.positions[key]]

    def __contains__(self, key: object) -> bool:
        return key in self.positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.row_keys)

    def __len__(self) -> int:
        return len(self.row_keys)

    def values(self) -> ValuesView[Money | None]:
        return _Values(self)

    def items(self) -> ItemsView[str, Money | None]:
        return _Items(self)

    def since(self, old: "PriceColumn") -> Differences:
        """The watchers and price history ask this one after the other."""
        last = self._last_compared
        if last is None or last[0]() is not old:
            last = self._last_compared = weakref.ref(old), self.compared_with(old)
        return last[1]

    def compared_with(self, old: Prices) -> Differences:
        unmatched, prices = self.positions.copy(), [*self.column, ABSENT]
        take = unmatched.pop
        found = {key: Difference(was, now) for key, was in old.items() if (now := prices[take(key, ABSENT)]) != was}
        return found | {key: Difference(ABSENT, prices[at]) for key, at in unmatched.items()}


class _Values(ValuesView[Money | None]):
    _mapping: PriceColumn

    def __iter__(self) -> Iterator[Money | None]:
        return iter(self._mapping.column)


class _Items(ItemsView[str, Money | None]):
    _mapping: PriceColumn

    def __iter__(self) -> Iterator[tuple[str, Money | None]]:
        return zip(self._mapping.row_keys, self._mapping.column, strict=True)


def differences(old: Prices, new: Prices) -> Differences:
    """The keys that only one of them has, or for which their prices differ."""
    if not isinstance(new, PriceColumn):
        new = PriceColumn(list(new), list(new.values()))
    return new.since(old) if isinstance(old, PriceColumn) else new.compared_with(old)

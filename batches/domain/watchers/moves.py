"""How prices differ between two captures. One pass finds the changes, and all other work is on those alone."""

from operator import countOf
from typing import NamedTuple

from batches.readers.tables.price_column import ABSENT, Prices, differences
from rulebooks.money import Money


class Move(NamedTuple):
    key: str
    old: Money
    new: Money

    def is_wild(self, factor: int) -> bool:
        return self.new > self.old * factor or self.new * factor < self.old


class Moves(NamedTuple):
    changed: list[Move]
    # Counts of the newer capture's items: in both, priced above zero, and with a price in both to compare.
    known: int
    priced: int
    compared: int


def moves_between(old: Prices, new: Prices) -> Moves:
    """A move to zero is a move. A move from zero, or to or from a blank, is not."""
    priced = len(list(filter(None, new.values())))
    if not old:
        return Moves([], 0, priced, 0)
    if len(old) > 2 * len(new):
        old = {key: old[key] for key in new if key in old}
    different = sorted((key, was, price) for key, (was, price) in differences(old, new).items() if price != ABSENT)
    changed = [Move(key, was, price) for key, was, price in different if was and was != ABSENT and price is not None]
    unchanged = priced - sum(bool(price) for _, _, price in different)
    return Moves(
        changed, len(new) - countOf((was for _, was, _ in different), ABSENT), priced, unchanged + len(changed)
    )

"""How prices differ between two captures."""

from typing import NamedTuple

import polars as pl

from .snapshot import Prices


class Moves(NamedTuple):
    # It has the columns `key`, `old` and `new`.
    changed: pl.DataFrame
    # Counts of the newer capture's items: in both, priced above zero, and with a price in both to compare.
    known: int
    priced: int
    compared: int


def moves_between(old: Prices, new: Prices) -> Moves:
    """A move to zero is a move. A move from zero, or to or from a blank, is not."""
    both = new.rename({"price": "new"}).join(old.rename({"price": "old"}), on="key")
    compared = both.filter(pl.col("old") > 0, pl.col("new").is_not_null())
    # Wide enough for the largest price to be multiplied by a threshold.
    changed = compared.filter(pl.col("old") != pl.col("new")).cast({"old": pl.Int128, "new": pl.Int128})
    return Moves(changed, both.height, int((new["price"] > 0).sum()), compared.height)


def is_wild(factor: int) -> pl.Expr:
    return (pl.col("new") > pl.col("old") * factor) | (pl.col("new") * factor < pl.col("old"))

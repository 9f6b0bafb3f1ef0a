"""What an advisory declares. Each module of rulebooks.advisories holds one, as ADVISORY."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from .facts import Ruling
from .item_prices import ItemPrices
from .sentences import Figure
from .terms import Surface


@dataclass(frozen=True)
class Advisory:
    code: str
    label: str
    sentence: str
    # The rows of a store's joined prices on which it could hold. It is shown those, whatever other rules need.
    rows: pl.Expr
    # The figures for its sentence, or None where it does not hold.
    holds: Callable[[ItemPrices, Ruling], Mapping[str, Figure] | None]
    # For a case whose figures name its own sentence, as `code`.
    other_sentences: Mapping[str, str] = field(default_factory=dict)
    # Columns of those rows that it reads from `ItemPrices.given`.
    needs: tuple[str, ...] = ()
    # The surfaces to put right, where none is off its expected price. The default is those that its sentence names.
    blames: tuple[Surface, ...] = ()
    # Whether its code is a flag too, under any status.
    flagged: bool = True

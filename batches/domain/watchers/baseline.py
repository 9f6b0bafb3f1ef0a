"""What a capture is judged against."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from rulebooks.money import Money

from .snapshot import Prices, prices_of
from .terms import Health

BASELINE_CAPTURES = 7
# The fewest in which a median outvotes one broken capture.
ENOUGH_HISTORY = 3


@dataclass(frozen=True)
class Figures:
    """What is kept of a capture once its prices are no longer loaded."""

    items: int
    full: bool = True
    # By column. Under "price" is the share of items with no usable price, or a price of zero.
    blanks: Mapping[str, float] = field(default_factory=dict)
    on_sale: int | None = None
    # For a sample of the items that are marked down, the price that they fell from.
    marked_down_from: Mapping[str, Money] = field(default_factory=dict)
    sale_dates: Sequence[str] = field(default_factory=list)
    unmapped: int = 0
    at_cut: bool = False

    @property
    def sale_columns(self) -> list[str]:
        return [] if self.on_sale is None else ["sale_price", *self.sale_dates]


@dataclass(frozen=True)
class Past:
    # Of the last healthy captures, oldest first.
    figures: Sequence[Figures] = ()
    # Of the last healthy capture.
    prices: Prices = field(default_factory=prices_of)
    # Of the previous capture, healthy or not.
    digest: str = ""
    verdict: Health | None = None
    repeats: int = 0

    @property
    def cold(self) -> bool:
        return len(self.figures) < ENOUGH_HISTORY

    @property
    def full_figures(self) -> list[Figures]:
        return [figures for figures in self.figures if figures.full]


@dataclass(frozen=True)
class Context:
    """What is known from outside the feed, under the same keys as the snapshot's prices."""

    # The prices that due batches and promotions ask for. A key may have several.
    due: Prices = field(default_factory=prices_of)
    # Other surfaces by their names, and other stores by any other. Asked only where the feed's own past cannot speak.
    peers: Callable[[], Mapping[str, Prices]] = dict

    def unexplained(self, moves: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `new` price nothing asks for."""
        if self.due.is_empty():
            return moves
        return moves.join(self.due.select("key", new=pl.col("price").cast(moves["new"].dtype)), ["key", "new"], "anti")

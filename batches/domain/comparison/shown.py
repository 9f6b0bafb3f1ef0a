"""What one surface shows: its newest full file, under the partial ones that came since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

import polars as pl

from batches.readers.tables.price_lists import SCHEMA, PriceList, as_of, counting_on, has_dates, merged

_LAYER = {"capture": pl.Int64, "is_barcode": pl.Boolean, "context": pl.Boolean}
_ONE_ROW = ["code", "is_barcode", "context", "valid_from", "valid_to"]


class Origin(NamedTuple):
    """The capture, or the person's look, that a price is from."""

    taken_at: datetime
    holds_from: datetime
    # When its content was first taken: earlier for a repeat.
    news_at: datetime
    capture: int | None = None
    observation: int | None = None
    full: bool = False
    suspect: bool = False
    model_read: bool = False
    # The day on which it vouches that its tags were up, as electronic labels do.
    confirms_on: date | None = None


class Wait(NamedTuple):
    """For a price taken since a moment. Once `until` has passed, it is late."""

    since: datetime
    until: datetime


def layer(prices: PriceList, capture: int, *, context: bool = False) -> pl.DataFrame:
    """The lines of a batch record are `context`: they price an item, and bring none into the comparison."""
    return prices.with_later.with_columns(
        capture=pl.lit(capture, pl.Int64), is_barcode=pl.lit(prices.key == "gtin"), context=pl.lit(context)
    )


def stacked(layers: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Each code's newest row. Layers are given oldest first, and rows stay in that order."""
    first, *later = list(layers) or [pl.DataFrame(schema=dict(SCHEMA) | _LAYER)]
    if not later:
        return first
    return pl.concat([first, *later]).unique(_ONE_ROW, keep="last", maintain_order=True)


@dataclass(frozen=True)
class ShownPrices:
    # The local day that the rows' own dates are held against.
    day: date
    rows: pl.DataFrame = field(default_factory=lambda: stacked([]))
    # Newest first.
    origins: Sequence[Origin] = ()
    # From when the newest sound file holds that speaks for the items which it leaves out, too.
    reported_at: datetime | None = None
    # For today's file. None where files have no hours.
    today: Wait | None = None
    # A suspect file is left out of these rows.
    doubted: bool = False

    @property
    def full(self) -> Origin | None:
        return next((origin for origin in self.origins if origin.full), None)

    def counts_from(self, wait: Wait, now: datetime) -> datetime | None:
        """None for any time: a feed of changes that has reported by its hour has left older prices standing."""
        reported = self.reported_at is not None and self.reported_at >= wait.since and now >= wait.until
        return None if reported else wait.since

    def by_item(self, identity: pl.Expr) -> pl.DataFrame:
        """One row for each item, from the newest file that has any of its codes."""
        rows = as_of(self.rows, self.day).with_columns(identity=identity)
        if has_dates(rows):
            rows = counting_on(rows, self.day, "capture", "identity")
        if len(self.origins) > 1:
            newest = pl.col("capture") == pl.col("capture").last().over("identity")
            rows = rows.with_columns(pl.col("context").all().over("identity")).filter(newest)
        return merged(rows, "identity")

    def next_turn(self) -> date | None:
        """The next day on which a row's own dates change its price."""
        sales = self.rows.filter(pl.col("sale_price").is_not_null())
        firsts, lasts = (pl.concat([sales[f"sale_{end}"], self.rows[f"valid_{end}"]]) for end in ("from", "to"))
        days = [*firsts.drop_nulls().unique(), *map(_day_after, lasts.drop_nulls().unique())]
        return min((day for day in days if day > self.day), default=None)


def _day_after(day: date) -> date:
    return day + timedelta(days=day < date.max)

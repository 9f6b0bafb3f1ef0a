"""Which line of which batch gives each item its expected price."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

from rulebooks.definition import PIR_1, Rules
from rulebooks.terms import Surface

from .shown import Wait

LINES = pl.Schema(
    {
        "code": pl.String,
        "is_barcode": pl.Boolean,
        "item": pl.Int64,
        "batch": pl.Int64,
        "previous_price": pl.Int64,
        "batch_price": pl.Int64,
        "batch_unit": pl.String,
        "conflicting": pl.Boolean,
        "marks": pl.String,
        # A later revision has replaced its batch.
        "dropped": pl.Boolean,
        # Its batch's check still answers for it. Otherwise the batch has settled.
        "open": pl.Boolean,
    }
)


class DueBatch(NamedTuple):
    pk: int
    reference: str
    effective_on: date
    received_at: datetime
    # Of its open lines.
    rules: Rules = PIR_1
    # Empty where its prices count whenever they were taken.
    waits: Mapping[Surface, Wait] = {}


def newest_lines(lines: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """For each code, the last line that stands and the last that was dropped. They are given oldest first."""
    return pl.concat([LINES.to_frame(), *lines]).unique(["code", "dropped"], keep="last", maintain_order=True)


@dataclass(frozen=True)
class ExpectedPrices:
    lines: pl.DataFrame = field(default_factory=LINES.to_frame)
    # In the order in which they take items over from each other.
    batches: Sequence[DueBatch] = ()

    def of_batch(self, name: str, dtype: pl.DataType | type[pl.DataType]) -> pl.Expr:
        values = {batch.pk: getattr(batch, name) for batch in self.batches}
        return pl.col("batch").replace_strict(values, default=None, return_dtype=dtype)

    def candidates(self, identity: pl.Expr) -> pl.DataFrame:
        """Each item's last standing line, followed by a dropped one of another batch if that is later still."""
        ranks = {batch.pk: rank for rank, batch in enumerate(self.batches)}
        rank = pl.col("batch").replace_strict(ranks, default=None, return_dtype=pl.Int64)
        lines = self.lines.with_columns(identity=identity, rank=rank).sort("rank", "open", maintain_order=True)
        lines = lines.unique(["identity", "dropped"], keep="last", maintain_order=True)
        if lines["dropped"].any():
            reference = self.of_batch("reference", pl.String)
            follows_another = reference != reference.shift().over("identity")
            lines = lines.filter(~pl.col("dropped") | follows_another)
        return lines.drop("rank")

"""How much of a store was compared, and whether its files use the same codes at all."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import polars as pl

from batches.readers.tables.proposal import near_misses
from rulebooks.sentences import coded, joined
from rulebooks.terms import SURFACES, Surface, Term

from .scene import Scene

FEWEST_TAGS = 20
_EXAMPLES = 3
ON_A_SURFACE = pl.any_horizontal(f"{surface}_listed" for surface in SURFACES)


class Gap(Term):
    """Why an item was not compared."""

    SHELF = "only_shelf", "Only the tag file prices it"
    POS = "only_pos", "Only the till prices it"
    DIGITAL = "only_digital", "Only the web shop prices it"
    UNREADABLE = "unreadable", "Its price is unreadable, or given twice differently"


class Coverage(NamedTuple):
    items: int
    compared: int


class UnjoinedCodes(NamedTuple):
    # The surface whose codes are not the store's.
    surface: Surface
    coded_reason: str


def coverage_of(rows: pl.DataFrame, held_to_promotion: Collection[str]) -> tuple[Coverage, pl.DataFrame]:
    """Also gives the rows that were not compared, each with its `gap`."""
    items = rows.filter(ON_A_SURFACE)
    prices = pl.sum_horizontal(f"{surface}_priced" for surface in SURFACES)
    has_yardstick = pl.col("batch_price").is_not_null() | pl.col("identity").is_in(list(held_to_promotion))
    alone = (pl.when(f"{surface}_listed").then(pl.lit(f"only_{surface}")) for surface in SURFACES)
    unreadable = pl.sum_horizontal(f"{surface}_listed" for surface in SURFACES) > prices
    gap = pl.coalesce(pl.when(unreadable).then(pl.lit(Gap.UNREADABLE.value)), *alone)
    left = items.filter(prices + has_yardstick < 2).with_columns(gap=gap)
    return Coverage(len(items), len(items) - len(left)), left


def unjoined_codes(rows: pl.DataFrame, scene: Scene) -> Iterator[UnjoinedCodes]:
    """Only a full file shows that a code is absent."""
    full = {surface for surface, shown in scene.shown.items() if shown.full}
    tags = rows.filter("shelf_listed", "pos_sold")
    if Surface.POS in full and len(tags) >= FEWEST_TAGS:
        yield from _too_few(
            Surface.POS, "tags_not_on_till", tags, rows, pl.col("pos_listed"), scene.thresholds.tags_on_till_pct
        )
    if full - {Surface.DIGITAL} and scene.shown.get(Surface.DIGITAL) and scene.shown[Surface.DIGITAL].reported_at:
        online = rows.filter("digital_listed", pl.col("shelf_sold") | pl.col("pos_sold"))
        in_store = pl.col("shelf_listed") | pl.col("pos_listed")
        yield from _too_few(
            Surface.DIGITAL, "web_not_in_store", online, rows, in_store, scene.thresholds.web_in_store_pct
        )


def _too_few(
    surface: Surface, cause: str, sought: pl.DataFrame, rows: pl.DataFrame, found: pl.Expr, least_pct: float
) -> Iterator[UnjoinedCodes]:
    absent = sought.filter(~found)["code"].to_list()
    if 100 * (len(sought) - len(absent)) >= least_pct * len(sought):
        return
    counts = {"found": f"{len(sought) - len(absent):,}", "sought": f"{len(sought):,}"}
    hints = (
        coded(miss.cause, count=f"{miss.codes:,}", example=miss.in_file, other=miss.in_catalogue)
        for miss in near_misses(absent, rows.filter(found)["code"].to_list())
    )
    yield UnjoinedCodes(surface, joined(coded(cause, **counts, examples=", ".join(absent[:_EXAMPLES])), *hints))

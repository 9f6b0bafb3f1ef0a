"""How much of a store was compared, and whether its files use the same codes at all."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl

from batches.readers.tables.proposal import near_misses
from rulebooks.measures import kind_of
from rulebooks.sentences import coded, joined
from rulebooks.terms import SURFACES, Basis, Surface, Term

from .scene import Scene

FEWEST_TAGS = 20
FEWEST_TILL_ITEMS = 100
FEWEST_UNIT_CLASHES, UNIT_CLASH_SHARE = 50, 0.05
_EXAMPLES = 3
ON_A_SURFACE = pl.any_horizontal(f"{surface}_listed" for surface in SURFACES)


class Gap(Term):
    """Why an item was not compared."""

    SHELF = "only_shelf", "Only the tag file prices it"
    POS = "only_pos", "Only the till prices it"
    DIGITAL = "only_digital", "Only the web shop prices it"
    UNREADABLE = "unreadable", "Its price is unreadable, or given twice differently"
    UNITS = "units", "The files name different units for it"


class Coverage(NamedTuple):
    items: int
    compared: int


class UnjoinedCodes(NamedTuple):
    # The surface whose file does not fit the others.
    surface: Surface
    coded_reason: str
    # So few of its codes join that those which do not are no findings of their own.
    wholesale: bool = True


def coverage_of(rows: pl.DataFrame, held_to_promotion: Collection[str]) -> tuple[Coverage, pl.DataFrame]:
    """Also gives the rows that were not compared, each with its `gap`."""
    prices = pl.sum_horizontal(f"{surface}_priced" for surface in SURFACES)
    has_yardstick = pl.col("batch_price").is_not_null() | pl.col("identity").is_in(list(held_to_promotion))
    alone = (pl.when(f"{surface}_listed").then(pl.lit(f"only_{surface}")) for surface in SURFACES)
    unreadable = pl.sum_horizontal(f"{surface}_listed" for surface in SURFACES) > prices
    clashing = pl.when("units_in_doubt").then(pl.lit(Gap.UNITS.value))
    gap = pl.coalesce(clashing, pl.when(unreadable).then(pl.lit(Gap.UNREADABLE.value)), *alone)
    left = rows.filter(ON_A_SURFACE, (prices + has_yardstick < 2) | pl.col("units_in_doubt")).with_columns(gap=gap)
    items = rows.select(ON_A_SURFACE.sum()).item()
    return Coverage(items, items - len(left)), left


def with_units_in_doubt(rows: pl.DataFrame) -> tuple[pl.DataFrame, list[UnjoinedCodes]]:
    """Units of different kinds on a great many items say that a column means something else. That is one fault."""
    stated = [*(pl.col(f"{surface}_terms").struct.field("unit") for surface in SURFACES), pl.col("batch_unit")]
    units = rows.select(unit.replace("", None).alias(str(at)) for at, unit in enumerate(stated))
    kinds = {unit: kind_of(unit) for column in units for unit in column.drop_nulls().unique()}
    if len(set(kinds.values())) > 1:
        each = [pl.col(name).replace(kinds) for name in units.columns]
        clash = units.select((pl.min_horizontal(each) != pl.max_horizontal(each)).fill_null(False)).to_series()
        if (count := int(clash.sum())) >= max(FEWEST_UNIT_CLASHES, UNIT_CLASH_SHARE * len(rows)):
            example = " and ".join(dict.fromkeys(filter(None, units.filter(clash).row(0))))
            reason = coded("units_do_not_match", found=f"{count:,}", examples=example)
            return rows.with_columns(units_in_doubt=clash), [UnjoinedCodes(Surface.POS, reason, wholesale=False)]
    return rows.with_columns(units_in_doubt=False), []


def unjoined_codes(rows: pl.DataFrame, scene: Scene) -> list[UnjoinedCodes]:
    """Only a full file shows that a code is absent."""
    # Each filter copies the columns that it is given.
    rows = rows.select("code", "basis", *(f"{s}_{name}" for s in SURFACES for name in ("code", "listed", "sold")))
    full, web = {surface for surface, shown in scene.shown.items() if shown.full}, scene.shown.get(Surface.DIGITAL)
    found = [_of_the_till(rows, scene, with_all_tags=Surface.SHELF in full)] if Surface.POS in full else []
    if full - {Surface.DIGITAL} and web and web.reported_at:
        found.append(_of_the_web(rows, scene))
    return [each for each in found if each]


def _of_the_till(rows: pl.DataFrame, scene: Scene, *, with_all_tags: bool) -> UnjoinedCodes | None:
    tags, on_till = rows.filter("shelf_listed", "pos_sold"), rows.filter("pos_listed", "shelf_sold")
    lone_tags, untagged = tags.filter(~pl.col("pos_listed")), on_till.filter(~pl.col("shelf_listed"))
    least = scene.thresholds.tags_on_till_pct
    if len(tags) >= FEWEST_TAGS and (cause := _too_few("tags_not_on_till", tags, lone_tags, least)):
        return UnjoinedCodes(Surface.POS, joined(cause, *_near_matches(lone_tags["shelf_code"], untagged["pos_code"])))
    # However few they are, a tag and a till line that are plainly one item could hide an overcharge.
    unbatched = lone_tags.filter(pl.col("basis") != Basis.BATCH.value)
    if least and (near := _near_matches(unbatched["shelf_code"], untagged["pos_code"])):
        return UnjoinedCodes(Surface.POS, joined(coded("tags_nearly_on_till"), *near), wholesale=False)
    cause = _too_few("till_without_tags", on_till, untagged, scene.thresholds.till_with_tags_pct)
    is_cut_short = with_all_tags and len(on_till) >= FEWEST_TILL_ITEMS and cause
    return UnjoinedCodes(Surface.POS, cause, wholesale=False) if is_cut_short else None


def _of_the_web(rows: pl.DataFrame, scene: Scene) -> UnjoinedCodes | None:
    online = rows.filter("digital_listed", pl.col("shelf_sold") | pl.col("pos_sold"))
    in_store = pl.col("shelf_listed") | pl.col("pos_listed")
    absent = online.filter(~in_store)
    if not (cause := _too_few("web_not_in_store", online, absent, scene.thresholds.web_in_store_pct)):
        return None
    return UnjoinedCodes(Surface.DIGITAL, joined(cause, *_near_matches(absent["code"], rows.filter(in_store)["code"])))


def _too_few(cause: str, sought: pl.DataFrame, absent: pl.DataFrame, least_pct: int) -> str:
    """The coded reason, or "" if enough were found."""
    found = len(sought) - len(absent)
    if 100 * found >= least_pct * len(sought):
        return ""
    return coded(cause, found=f"{found:,}", sought=f"{len(sought):,}", examples=", ".join(absent["code"][:_EXAMPLES]))


def _near_matches(absent: pl.Series, others: pl.Series) -> list[str]:
    misses = near_misses(absent.drop_nulls(), others.drop_nulls().to_list()) if len(absent) else []
    return [
        coded(each.cause, count=f"{each.codes:,}", example=each.in_file, other=each.in_catalogue) for each in misses
    ]

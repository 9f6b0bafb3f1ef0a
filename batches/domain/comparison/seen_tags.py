"""A person's look at a tag outranks the exports until the tag is reprinted."""

from datetime import UTC, date
from typing import Any

import polars as pl

from rulebooks.terms import Basis, Surface

from .scene import Scene

_MOMENT = pl.Datetime("us", "UTC")
_TAGS: dict[str, Any] = {
    "code": pl.String,
    "observation": pl.Int64,
    "seen_price": pl.Int64,
    "seen_printed": pl.String,
    "seen_at": _MOMENT,
    "exported_price": pl.Int64,
    "seen_on": pl.Date,
}


def with_seen_tags(rows: pl.DataFrame, scene: Scene) -> pl.DataFrame:
    if not scene.seen_tags:
        return rows.with_columns(**dict.fromkeys(("observation", "outranked", "outranked_by"), pl.lit(None, pl.Int64)))
    tags = pl.DataFrame(
        [(*tag, tag.seen_at.astimezone(scene.zone).date()) for tag in scene.seen_tags], _TAGS, orient="row"
    )
    tags = tags.with_columns(identity=scene.identity).sort("observation").unique("identity", keep="last").drop("code")
    reprinted = _reprinted(scene, scene.now.astimezone(scene.zone).date())
    rows = rows.join(tags, "identity", "left", maintain_order="left").with_columns(
        pl.when(pl.col("shelf_sold") & ~_predates_batch(scene) & ~reprinted).then("observation"),
        outranked=pl.when(reprinted).then("observation"),
        outranked_by="shelf_capture",
    )
    # The export's unit and offers stand. What it works out from its own price does only if the tag shows that.
    same, terms = pl.col("seen_price") == pl.col("shelf_price"), pl.col("shelf_terms")
    own = terms.struct.with_fields(deal_only=pl.lit(False), unit_price=pl.lit(0, pl.Int64))
    instead = {
        "terms": pl.when(same | terms.is_null()).then(terms).otherwise(own),
        "on_sale": pl.when(same).then("shelf_on_sale"),
        "price": pl.col("seen_price"),
        "printed": pl.col("seen_printed"),
        "stamp": pl.col("seen_on"),
        "holds_from": pl.col("seen_at"),
        **dict.fromkeys(("spoiled", "doubted"), pl.lit(False)),
        **dict.fromkeys(("line", "conflict", "regular", "capture"), pl.lit(None)),
    }
    seen = pl.col("observation").is_not_null()
    return rows.with_columns(
        pl.when(seen).then(value).otherwise(f"shelf_{name}").alias(f"shelf_{name}") for name, value in instead.items()
    ).drop(_TAGS.keys() - {"code", "observation"})


def _predates_batch(scene: Scene) -> pl.Expr:
    """A look at the tag before the change says nothing about it."""
    since = {
        b.pk: b.waits[Surface.SHELF].since.astimezone(UTC) for b in scene.expected.batches if Surface.SHELF in b.waits
    }
    before_its_hour = pl.col("seen_at") < pl.col("batch").replace_strict(since, default=None, return_dtype=_MOMENT)
    return (before_its_hour | (pl.col("seen_on") < scene.expected.of_batch("effective_on", pl.Date))).fill_null(False)


def _reprinted(scene: Scene, today: date) -> pl.Expr:
    stamp, seen_on, exported = pl.col("shelf_stamp"), pl.col("seen_on"), pl.col("exported_price")
    newer = ~pl.col("shelf_suspect") & (pl.col("shelf_news_at") > pl.col("seen_at"))
    confirmed = stamp.is_not_null() & (
        pl.col("shelf_confirms_on").is_not_null() | ((stamp > seen_on) & (stamp <= today))
    )
    # Where no batch is open, nothing else would say that the price has changed since the look.
    could_be_later = (
        (stamp == seen_on)
        | (scene.expected.of_batch("received_at", _MOMENT) > pl.col("seen_at"))
        | (pl.col("basis") != Basis.BATCH.value)
    )
    priced = pl.col("shelf_price").is_not_null()
    # An item that leaves the export has lost its tag, unless the export was already wrong about it.
    moved = pl.when(priced).then(pl.col("shelf_price") != exported).otherwise(pl.col("seen_price") == exported)
    return (newer & ((priced & confirmed) | (moved & could_be_later))).fill_null(False)

"""One row for each item of a store: its expected price, and what each surface shows. Rules read these columns.

| Column | Holds |
|---|---|
| identity, code, description | What all of the item's codes share; the code and name that people know it by |
| basis, and those of `expected.LINES` | What it is held against |
| SURFACE_code, _price, _printed, _line, _stamp, _spoiled, _conflict | Its row on a surface |
| SURFACE_on_sale, _regular | Whether the row has it on sale, and then its regular price there |
| SURFACE_terms | Its unit, deal, members' price and label: see rulebooks.prices |
| SURFACE_turned | The row's own dates changed its price today |
| SURFACE_capture | Where the row is from, or the full file that lacks it |
| SURFACE_sold | The store and the catalogue say that it is sold there |
| SURFACE_silent, _awaited | No price has come since its open batch took effect; nor is one late yet |
| SURFACE_listed, _priced | Whatever its age: the surface has a row that is not blank; one with a price |
| observation | The look at its tag that outranks the export |
| outranked, outranked_by | A look that a reprint has ended, and the capture that shows the reprint |
| promoted, doubted | A promotion may be in force; a price, or its line of the batch, is in doubt |
| minor_unit, and those of `scene.BACKGROUND` | The currency's; what only the stored past and other stores can tell |
"""

from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from batches.domain.catalogue import sold_on_frame
from rulebooks.terms import SURFACES, Basis, Surface

from .scene import BACKGROUND, Scene
from .seen_tags import with_seen_tags
from .shown import ShownPrices

_MOMENT = pl.Datetime("us", "UTC")
_ORIGINS: dict[str, Any] = {
    "capture": pl.Int64,
    "holds_from": _MOMENT,
    "news_at": _MOMENT,
    "confirms_on": pl.Date,
    "suspect": pl.Boolean,
    "doubted": pl.Boolean,
}
_ANY_TIME = datetime(1900, 1, 1, tzinfo=UTC)
_OF_A_ROW = ("price", "printed", "line", "stamp", "conflict", "regular", "on_sale", "terms")
# Whose code and name an item takes, if no batch gives them.
_NAMING = (Surface.POS, Surface.SHELF, Surface.DIGITAL)


def join(scene: Scene, promoted: list[str], also: list[str], *, whole_range: bool) -> pl.DataFrame:
    """`also` are identities that get a row whether or not a file lists them."""
    lines = scene.expected.candidates(scene.identity)
    shown = {surface: scene.shown.get(surface) or ShownPrices(scene.day) for surface in SURFACES}
    by_item = {surface: each.by_item(scene.identity) for surface, each in shown.items()}
    rows = lines
    if whole_range:
        named = pl.Series("identity", [*also, *scene.identities([tag.code for tag in scene.seen_tags])], pl.String)
        listed = pl.concat([*(by_item[s].filter(~pl.col("context"))["identity"] for s in _NAMING), named])
        others = listed.unique(maintain_order=True).to_frame().join(lines, "identity", "anti", maintain_order="left")
        rows = pl.concat([lines, others], how="diagonal")
    for surface in SURFACES:
        rows = _with_surface(rows, surface, shown[surface], by_item[surface])
    rows = _with_basis(_with_places(rows, scene), scene)
    rows = with_seen_tags(rows, scene)
    for surface in SURFACES:
        rows = _as_far_as_it_counts(rows, surface, shown[surface], scene)

    identity, rows = pl.col("identity"), scene.background(scene, rows)
    return rows.with_columns(
        *(pl.lit(None, pl.Int64).alias(name) for name in BACKGROUND if name not in rows),
        minor_unit=scene.currency.minor_unit,
        code=pl.coalesce("code", scene.catalogue.owner(identity), *(f"{s}_code" for s in _NAMING), identity),
        description=pl.coalesce(*(pl.col(f"{s}_description").replace("", None) for s in _NAMING), pl.lit("")),
        promoted=identity.is_in(promoted),
        doubted=pl.any_horizontal("conflicting", pl.col("marks") != "", *(f"{s}_doubted" for s in SURFACES)),
    ).drop(f"{s}_{name}" for s in SURFACES for name in ("description", "doubted", "holds_from", "news_at"))


def _with_surface(rows: pl.DataFrame, surface: Surface, shown: ShownPrices, by_item: pl.DataFrame) -> pl.DataFrame:
    turned = (pl.col("sale_from") == shown.day) | (pl.col("sale_to") == shown.day - timedelta(days=1))
    own = by_item.select(
        *("identity", "code", "description", "price", "printed", "line", "spoiled", "conflict", "capture"),
        *("on_sale", "terms"),
        stamp="stamped_on",
        regular=pl.when("on_sale").then("regular_price"),
        turned=(turned & pl.col("sale_price").is_not_null()) | (pl.col("valid_from") == shown.day),
    )
    origins = pl.DataFrame(
        [
            (o.capture, o.holds_from, o.news_at, o.confirms_on, o.suspect, o.suspect or o.model_read)
            for o in shown.origins
        ],
        _ORIGINS,
        orient="row",
    )
    found = (
        rows.select("identity")
        .join(own, "identity", "left", maintain_order="left")
        .with_columns(
            pl.coalesce("capture", pl.lit(shown.full and shown.full.capture, pl.Int64)),
            pl.col("spoiled", "turned").fill_null(False),
        )
        .join(origins, "capture", "left", maintain_order="left")
        .with_columns(stamp=pl.when(pl.col("line").is_not_null()).then(pl.coalesce("stamp", "confirms_on")))
    )
    return rows.hstack(found.select(pl.exclude("identity").name.prefix(f"{surface}_")))


def _with_places(rows: pl.DataFrame, scene: Scene) -> pl.DataFrame:
    sold_on = pl.concat([scene.catalogue.sold_on, sold_on_frame(scene.placements)]).unique("identity", keep="last")
    return rows.join(sold_on, "identity", "left", maintain_order="left").with_columns(
        pl.col(f"{surface}_sold").fill_null(True) & (surface in scene.shown) for surface in SURFACES
    )


def _with_basis(rows: pl.DataFrame, scene: Scene) -> pl.DataFrame:
    if rows["dropped"].any():
        # Some systems use one reference for every week's batch, so a dropped price stands if it is carried everywhere.
        prices = [pl.when(f"{surface}_sold").then(f"{surface}_price") for surface in SURFACES]
        carried = (pl.min_horizontal(prices) == pl.col("batch_price")) & (
            pl.max_horizontal(prices) == pl.col("batch_price")
        )
        rows = rows.filter(pl.col("dropped").ne_missing(True) | (carried & ~_hid_a_fault(scene)))
        rows = rows.unique("identity", keep="last", maintain_order=True)
    basis = (
        pl.when(pl.col("open") & ~pl.col("dropped"))
        .then(pl.lit(Basis.BATCH.value))
        .when(pl.col("batch_price").is_not_null())
        .then(pl.lit(Basis.SETTLED.value))
        .otherwise(pl.lit(Basis.NONE.value))
    )
    return rows.with_columns(pl.col("conflicting").fill_null(False), pl.col("marks").fill_null(""), basis=basis)


def _hid_a_fault(scene: Scene) -> pl.Expr:
    """A corrected batch's line that only restated the old price, while an open batch still waits for its change."""
    days = [(batch.reference, batch.effective_on) for batch in scene.expected.batches]
    corrected = [batch.pk for batch in scene.expected.batches if days.count((batch.reference, batch.effective_on)) > 1]
    price, before = pl.col("batch_price"), pl.col("previous_price")
    restated = (price == before) | (price == before.shift().over("identity"))
    return (pl.col("batch").is_in(corrected) & pl.col("open").shift().over("identity") & restated).fill_null(False)


def _as_far_as_it_counts(rows: pl.DataFrame, surface: Surface, shown: ShownPrices, scene: Scene) -> pl.DataFrame:
    """A price counts where the item is sold and, for an open batch, if it was taken since that took effect."""

    def own(name: str) -> pl.Expr:
        return pl.col(f"{surface}_{name}")

    waits = {batch.pk: batch.waits[surface] for batch in scene.expected.batches if surface in batch.waits}
    since = {pk: (shown.counts_from(wait, scene.now) or _ANY_TIME).astimezone(UTC) for pk, wait in waits.items()}
    counts_from = pl.col("batch").replace_strict(since, default=None, return_dtype=_MOMENT)
    timed = (pl.col("basis") == Basis.BATCH.value) & counts_from.is_not_null()
    silent = timed & own("sold") & (own("holds_from") < counts_from).fill_null(True)
    counts = own("sold") & ~own("silent")
    return rows.with_columns(
        silent.alias(f"{surface}_silent"),
        (own("sold") & own("price").is_not_null()).alias(f"{surface}_priced"),
        (own("sold") & (own("price").is_not_null() | own("spoiled"))).alias(f"{surface}_listed"),
    ).with_columns(
        *(pl.when(counts).then(own(name)) for name in (*_OF_A_ROW, "capture")),
        *((own(name) & counts).fill_null(False) for name in ("spoiled", "doubted")),
        (own("silent") & pl.col("batch").is_in([pk for pk, wait in waits.items() if scene.now < wait.until])).alias(
            f"{surface}_awaited"
        ),
    )

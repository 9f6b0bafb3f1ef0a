"""What one file says that a surface shows: a frame with one row for each item."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple, Self

import polars as pl

from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtins
from batches.readers.values.prices import are_blank
from rulebooks.money import Money
from rulebooks.prices import PriceTerms

_KINDS = {str: pl.String(), bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64()}
TERMS = pl.Struct({name: _KINDS[kind] for name, kind in PriceTerms.__annotations__.items()})
SCHEMA = pl.Schema(
    {
        # As the file spells it.
        "code": pl.String(),
        "line": pl.Int64(),
        "description": pl.String(),
        "stamped_on": pl.Date(),
        # What is shown on the day that the file was read for.
        "price": pl.Int64(),
        "printed": pl.String(),
        # Null where the file has no sale column, or the row is spoiled.
        "on_sale": pl.Boolean(),
        "regular_price": pl.Int64(),
        "regular_printed": pl.String(),
        "sale_price": pl.Int64(),
        "sale_printed": pl.String(),
        "sale_from": pl.Date(),
        "sale_to": pl.Date(),
        # It had something other than a blank for a price, so no other row may stand in for it.
        "spoiled": pl.Boolean(),
        # Where rows disagree: the line and the text of each.
        "conflict": pl.List(pl.Struct({"line": pl.Int64(), "printed": pl.String()})),
        # Null for a price that is only a figure.
        "terms": TERMS,
        # Null unless they differ, as where a deal has a sale's dates.
        "terms_in_sale": TERMS,
        "terms_outside_sale": TERMS,
        # The days on which the row counts.
        "valid_from": pl.Date(),
        "valid_to": pl.Date(),
        # From a column beside its code, with spaces between.
        "barcodes": pl.String(),
    }
)
_DATES = ("valid_from", "valid_to")


class PriceRow(NamedTuple):
    """A price from a source that has no regular price beside a sale's, such as a record."""

    code: str
    price: Money | None
    line: int
    printed: str
    stamped_on: date | None = None
    spoiled: bool = False
    conflict: tuple[tuple[int, str], ...] = ()
    on_sale: bool | None = None


@dataclass(eq=False)
class PriceList:
    file: str
    # "text", or "gtin" where all lengths of a barcode are one code.
    key: str
    frame: pl.DataFrame
    problems: list[Problem] = field(default_factory=list)
    # Rows that do not count on the day that the file was read for, and may on a later one.
    later: pl.DataFrame = field(default_factory=SCHEMA.to_frame)

    @classmethod
    def of(
        cls, file: str, key: str, rows: pl.DataFrame, problems: Iterable[Problem] = (), day: date = date.min
    ) -> Self:
        """From rows that may repeat a key. Those that disagree are reported."""
        rows, later = rows.with_columns(key=_keys(key)), SCHEMA.to_frame()
        if has_dates(rows):
            counting = counting_on(rows, day, "key")
            later = rows.join(counting, "line", "anti", maintain_order="left").filter(
                pl.col("valid_to").fill_null(day) >= day
            )
            rows, later = counting, later.drop("key")
        if rows["key"].n_unique() < rows.height:
            # In a chain-wide file, a name that the rows disagree on may be another store's.
            name = pl.col("description")
            agreed = name.filter(name != "").n_unique().over("key") == 1
            rows = merged(rows.with_columns(pl.when(agreed).then(name).fill_null("")), "key")
        frame = rows.drop("key")
        found = list(problems)
        for code, rivals in frame.select("code", "conflict").drop_nulls().iter_rows():
            found += conflict_problems(file, code, [(rival["line"], rival["printed"]) for rival in rivals])
        return cls(file, key, frame, sorted(found, key=lambda problem: problem.line or 0), later)

    @cached_property
    def keyed(self) -> pl.DataFrame:
        """The frame with a column `key`: the code, or a barcode at full length."""
        return self.frame.with_columns(key=_keys(self.key))

    @property
    def with_later(self) -> pl.DataFrame:
        # Even an empty second part would have every column copied by the next join.
        return self.frame if self.later.is_empty() else pl.concat([self.frame, self.later])

    def __len__(self) -> int:
        return self.frame.height


def frame_of(rows: Sequence[PriceRow]) -> pl.DataFrame:
    columns: dict[str, list[Any]] = {name: [row[at] for row in rows] for at, name in enumerate(PriceRow._fields)}
    columns["conflict"] = [[{"line": line, "printed": text} for line, text in row.conflict] or None for row in rows]
    on_sale = pl.col("on_sale").fill_null(False)
    frame = pl.DataFrame(columns, {name: SCHEMA[name] for name in columns}).with_columns(
        description=pl.lit(""),
        regular_price=pl.when(~on_sale).then("price"),
        regular_printed=pl.when(~on_sale).then("printed").otherwise(pl.lit("")),
        sale_price=pl.when(on_sale).then("price"),
        sale_printed=pl.when(on_sale).then("printed").otherwise(pl.lit("")),
    )
    return with_all_columns(frame)


def with_all_columns(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(
        pl.col(name) if name in frame else pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items()
    )


def has_dates(rows: pl.DataFrame) -> bool:
    return any(rows[name].null_count() < rows.height for name in _DATES)


def counting_on(rows: pl.DataFrame, day: date, *item: str) -> pl.DataFrame:
    """The rows within their dates. Where an item's overlap, the one that began last counts."""
    begun = pl.col("valid_from").fill_null(date.min)
    within = rows.filter(begun <= day, pl.col("valid_to").fill_null(day) >= day)
    return within.filter(begun == begun.max().over(item))


def as_of(frame: pl.DataFrame, day: date) -> pl.DataFrame:
    """What the rows show on a local day. Only those with a sale can differ from one day to another."""
    in_dates = (pl.col("sale_from").fill_null(day) <= day) & (pl.col("sale_to").fill_null(day) >= day)
    if frame["terms_in_sale"].null_count() < frame.height:
        of_the_day = pl.when(in_dates).then("terms_in_sale").otherwise("terms_outside_sale")
        frame = frame.with_columns(terms=pl.coalesce(of_the_day, "terms"))
    if frame["sale_price"].null_count() == frame.height:
        return frame
    has_sale = pl.col("sale_price").is_not_null()
    in_force = has_sale & in_dates
    spoiled = ~in_force & pl.col("regular_price").is_null() & ~are_blank(pl.col("regular_printed"))
    shown = {
        "price": pl.when(in_force).then("sale_price").otherwise("regular_price"),
        "printed": pl.when(in_force).then("sale_printed").otherwise("regular_printed"),
        # Some systems fill the sale column with the regular price while there is no sale.
        "on_sale": pl.when(~spoiled).then(in_force & (pl.col("sale_printed") != pl.col("regular_printed"))),
        "spoiled": spoiled,
    }
    return frame.with_columns(pl.when(has_sale).then(new).otherwise(name).alias(name) for name, new in shown.items())


def merged(frame: pl.DataFrame, by: str) -> pl.DataFrame:
    """One row for each value of `by`, where its first row stood. Nulls are not each other's repeats.

    The same price is one, a blank adds nothing, and different prices leave none, as an unreadable one does.
    """
    if frame[by].n_unique() == frame.height:
        return frame
    repeated = frame[by].is_duplicated() & frame[by].is_not_null()
    rows, priced = frame.with_row_index("_place"), pl.col("price").is_not_null()
    own = pl.when(priced).then(pl.concat_list(pl.struct("line", "printed")))
    unit = pl.col("terms").struct.field("unit")
    ranked = rows.filter(repeated).sort(~pl.col("spoiled"), ~priced, "line", maintain_order=True)
    groups = ranked.group_by(by).agg(
        pl.exclude("_place", "description", "stamped_on", "conflict", "^terms.*$", "barcodes").first(),
        pl.when(pl.col("terms").n_unique() == 1)
        .then(pl.col("terms_in_sale", "terms_outside_sale").first())
        .name.keep(),
        _merged_terms(priced | ~priced.any()),
        pl.col("barcodes").drop_nulls().unique(maintain_order=True).str.join(" ").replace("", None),
        pl.col("_place").min(),
        pl.col("description").filter(pl.col("description") != "").first().fill_null(""),
        pl.col("stamped_on").filter(priced | ~priced.any()).max(),
        conflict=pl.coalesce("conflict", own).drop_nulls().list.explode().unique().sort(),
        _first_code=pl.col("code").sort_by("line").first(),
        _differ=(pl.col("price").drop_nulls().n_unique() > 1)
        | (unit.filter(priced, unit != "").n_unique() > 1)
        | pl.col("conflict").is_not_null().any(),
        # Rows that agree only on their sale price leave none once it is over.
        _regulars_differ=pl.col("regular_price").drop_nulls().n_unique() > 1,
    )
    differ = pl.col("_differ")
    spoiled = pl.col("spoiled") | differ
    groups = groups.with_columns(
        pl.when(~spoiled).then(pl.col("price", "stamped_on", "on_sale", "sale_price")).name.keep(),
        pl.when(differ).then(pl.lit("")).otherwise(pl.col("printed", "regular_printed", "sale_printed")).name.keep(),
        code=pl.when(differ).then("_first_code").otherwise("code"),
        line=pl.when(differ).then(pl.col("conflict").list.first().struct.field("line")).otherwise("line"),
        regular_price=pl.when(~spoiled & ~pl.col("_regulars_differ")).then("regular_price"),
        spoiled=spoiled,
        conflict=pl.when(differ).then("conflict"),
    )
    return pl.concat([rows.filter(~repeated), groups.select(rows.columns)]).sort("_place").drop("_place")


def _merged_terms(counts: pl.Expr) -> pl.Expr:
    """Those of the row that says most. Rows with different offers leave them unchecked."""
    terms = pl.col("terms").filter(counts)
    part = terms.struct.field
    quantity, member = part("deal_quantity"), part("member_price")
    deal = pl.concat_str(quantity, part("deal_total"), part("deal_paid_for"), separator=" ")
    rivals = (deal.filter(quantity > 0).n_unique() > 1) | (member.filter(member > 0).n_unique() > 1)
    fullest = terms.get(((quantity > 0).cast(pl.Int8) + (member > 0)).fill_null(0).arg_max())
    unchecked = fullest.struct.with_fields(
        can_state_deal=pl.lit(False), can_state_member_price=pl.lit(False), unread_offer=pl.lit("several")
    )
    return pl.when(rivals).then(unchecked).otherwise(fullest).alias("terms")


def conflict_problems(file: str, code: str, conflict: Sequence[tuple[int, str]]) -> list[Problem]:
    rivals = ", ".join(f"{quoted(printed)} on line {line}" for line, printed in conflict[:5])
    message = f"{quoted(code)} has different prices ({rivals}), so none is used."
    return [Problem(file, line, message) for line, _ in conflict]


def _keys(key: str) -> pl.Expr:
    return as_gtins(pl.col("code")) if key == "gtin" else pl.col("code")

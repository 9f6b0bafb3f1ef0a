"""A batch's own list of items."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from typing import NamedTuple

import polars as pl

from batches.readers import limits
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.values.codes import as_gtins
from batches.readers.values.dates import NotADate, parse_moment
from batches.readers.values.prices import are_blank
from rulebooks.money import Money
from rulebooks.terms import Flag

from .amounts import Amounts, TaxRates
from .cells import as_printed, descriptions_in
from .places import Place, specificity
from .table import Table

SCHEMA = pl.Schema(
    {
        "item_ref": pl.String(),
        "description": pl.String(),
        "previous_price": pl.Int64(),
        "batch_price": pl.Int64(),
        "line": pl.Int64(),
        "previous_printed": pl.String(),
        "batch_printed": pl.String(),
        "spoiled": pl.Boolean(),
        "conflicting": pl.Boolean(),
        "unit": pl.String(),
        # The flags' values, joined by spaces.
        "marks": pl.String(),
    }
)


class ParsedItem(NamedTuple):
    item_ref: str
    description: str
    previous_price: Money | None
    batch_price: Money | None
    line: int
    previous_printed: str = ""
    batch_printed: str = ""
    spoiled: bool = False
    conflicting: bool = False
    unit: str = ""
    # Any of READING_MARKS.
    marks: tuple[Flag, ...] = ()


def frame_of_items(items: Iterable[ParsedItem]) -> pl.DataFrame:
    return pl.DataFrame([(*item[:-1], " ".join(item.marks)) for item in items], SCHEMA, orient="row")


def items_in(frame: pl.DataFrame) -> list[ParsedItem]:
    rows = frame.select(SCHEMA.names()).iter_rows()
    return [ParsedItem._make((*values, tuple(map(Flag, marks.split())))) for *values, marks in rows]


@dataclass(eq=False)
class ParsedBatch:
    file: str
    reference: str | None = None
    effective_from: date | None = None
    key: str = "text"
    frame: pl.DataFrame = field(default_factory=SCHEMA.to_frame)
    problems: list[Problem] = field(default_factory=list)
    # Lines that look like price changes but name no item. They keep the batch from being clear.
    unread_rows: int = 0
    # Naive for a local time, aware for one with an offset, and None for a date alone.
    effective_at: datetime | None = None

    @property
    def effective_text(self) -> str:
        """Such as "2026-03-07" or "2026-03-07 18:00"."""
        if not (at := self.effective_at):
            return str(self.effective_from)
        return at.isoformat(" ", "seconds" if at.second else "minutes")

    def report(self, line: int, message: str) -> None:
        self.problems.append(Problem(self.file, line, message))

    def merge_repeats(self, identities: pl.Series) -> None:
        """Leave one item for each of the rows' identities, where it first stood. Where lines disagree, none wins."""
        if not (repeated := identities.is_duplicated()).any():
            return
        groups: dict[str, list[ParsedItem]] = {}
        for identity, item in zip(identities.filter(repeated), items_in(self.frame.filter(repeated)), strict=True):
            groups.setdefault(identity, []).append(item)
        rows = self.frame.with_row_index()
        places = rows.filter(repeated & identities.is_first_distinct()).select("index")
        merged = places.hstack(frame_of_items(map(self._merged, groups.values())))
        self.frame = pl.concat([rows.filter(~repeated), merged]).sort("index").drop("index")

    def _merged(self, rows: list[ParsedItem]) -> ParsedItem:
        new = {(row.batch_price, row.unit): row for row in reversed(rows) if row.batch_price is not None}
        old = {row.previous_price: row for row in reversed(rows) if row.previous_price is not None}
        item = next((row for row in rows if row.spoiled), None) or next(iter(new.values()), rows[0])
        if len(old) > 1:
            self._report_all(rows, "previous prices")
            item = item._replace(previous_price=None, previous_printed="")
        elif old:
            [row] = old.values()
            item = item._replace(previous_price=row.previous_price, previous_printed=row.previous_printed)
        if len(new) > 1:
            self._report_all(rows, "batch prices")
            item = item._replace(batch_price=None, batch_printed="", spoiled=True, conflicting=True)
        return item._replace(item_ref=rows[0].item_ref, marks=tuple(f for f in Flag if any(f in r.marks for r in rows)))

    def _report_all(self, rows: list[ParsedItem], what: str) -> None:
        where = ", ".join(str(row.line) for row in rows[:5])
        for row in rows:
            self.report(row.line, f"{quoted(row.item_ref)} has different {what} on lines {where}, so none is used.")


def read_batches(table: Table, currency_code: str, tax_rates: TaxRates | None = None) -> list[ParsedBatch]:
    """One batch for each reference and effective moment, from rows that all apply to the same stores."""
    table, moments = _with_moments(table)
    batches = []
    for rows in _most_specific(table).partition_by("batch_ref", "effective_from"):
        batch = _batch(Amounts(replace(table, frame=rows), "batch_price", currency_code, tax_rates))
        batch.reference = rows["batch_ref"][0] or None
        batch.effective_from, batch.effective_at = moments[rows["effective_from"][0]]
        batches.append(batch)
    return batches


def combined(table: Table, batches: list[ParsedBatch]) -> ParsedBatch:
    """All of a table's batches as one, in the file's order."""
    dated = (batch for batch in batches if batch.effective_from)
    first = min(dated, key=_as_printed_moment, default=ParsedBatch(table.name))
    references = dict.fromkeys(batch.reference for batch in batches if batch.reference)
    return ParsedBatch(
        table.name,
        ", ".join(references) or None,
        first.effective_from,
        table.key,
        pl.concat([SCHEMA.to_frame(), *(batch.frame for batch in batches)]).sort("line", maintain_order=True),
        [*table.problems, *(problem for batch in batches for problem in batch.problems)],
        len(table.problems) + sum(batch.unread_rows for batch in batches),
        first.effective_at,
    )


def require_items(batch: ParsedBatch) -> None:
    if batch.frame.is_empty():
        cause = f" {batch.problems[0].message}" if batch.problems else ""
        line = batch.problems[0].line if batch.problems else None
        raise Refusal(
            batch.file, f"The batch has no items, so there is nothing to check.{cause} Export it again.", line
        )


def _as_printed_moment(batch: ParsedBatch) -> tuple[date | None, time]:
    return batch.effective_from, batch.effective_at.time() if batch.effective_at else time.min


def _with_moments(table: Table) -> tuple[Table, dict[str, tuple[date | None, datetime | None]]]:
    """Spell each moment in one way, and say what each of those spellings means."""
    moments, spellings, first = {}, {}, dict[object, str]()
    for text, line in (
        table.frame.select("effective_from", "line").unique("effective_from", keep="first").sort("line").rows()
    ):
        try:
            day, at = moments[text] = parse_moment(text, table.date_orders["effective_from"])
        except NotADate as error:
            message = f"{quoted(text)} in effective_from {error}. Correct it: it decides when the batch is due."
            raise Refusal(table.name, message, line) from None
        spellings[text] = first.setdefault(at or day, text)
    return replace(table, frame=table.frame.with_columns(pl.col("effective_from").replace(spellings))), moments


def _most_specific(table: Table) -> pl.DataFrame:
    """Leave out a row where one that names its stores more narrowly prices that item from the same moment."""
    if table.headers.keys().isdisjoint(Place._fields):
        return table.frame
    code, rank = table.codes().value, pl.col("rank")
    rows = table.frame.with_columns(rank=specificity(table), key=as_gtins(code) if table.key == "gtin" else code)
    best = rank.filter(~are_blank(pl.col("batch_price"))).max().over("key", "effective_from")
    return rows.filter((rank >= best.fill_null(0)) | (pl.col("key") == ""))


def _batch(amounts: Amounts) -> ParsedBatch:
    table = amounts.table
    code, in_place = table.codes(), pl.when(pl.col("fault").is_null())
    old, new = amounts.single_prices("previous_price"), amounts.single_prices("batch_price")
    fault, named = pl.coalesce(code.fault, "fault", new.fault), code.value != ""
    unread = ~named & ~(are_blank(pl.col("batch_price")) & are_blank(pl.col("previous_price")))
    no_code = "The row has a price but no item code, so it cannot be checked."
    problems = table.problems_in(
        table.frame,
        pl.when(named).then(fault).when(unread).then(pl.lit(no_code)),
        pl.when(named).then(in_place.then(old.fault)),
    )
    shortened = descriptions_in(code.value).str.head(limits.CODE_CHARACTERS)
    items = table.frame.filter(named).with_columns(
        item_ref=pl.when(fault.is_null()).then(code.value).otherwise(shortened),
        description=in_place.then(descriptions_in(pl.col("description"))).fill_null(""),
        previous_price=in_place.then(old.value),
        batch_price=pl.when(fault.is_null()).then(new.value),
        previous_printed=in_place.then(as_printed(pl.col("previous_price"))).fill_null(""),
        batch_printed=in_place.then(as_printed(pl.col("batch_price"))).fill_null(""),
        spoiled=fault.is_not_null(),
        conflicting=False,
        unit=amounts.unit,
        marks=pl.lit(""),
    )
    frame, unread_rows = items.select(SCHEMA.names()), table.frame.filter(unread).height
    return ParsedBatch(
        table.name, key=table.key, frame=frame, problems=problems + amounts.notes, unread_rows=unread_rows
    )

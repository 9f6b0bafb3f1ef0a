"""A table's rows as a frame of text, and one at a time.

The frame has `line`, `fault`, and a column for each of the role's fields, which holds "" if the file lacks it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from batches.readers.roles import FIELDS, FieldKind, Role
from batches.readers.source import Number


class Line(NamedTuple):
    """A row's cells in the order of the role's fields."""

    number: int
    cells: tuple[str, ...]
    # Why the row's cells cannot be trusted to be in their columns.
    fault: str | None = None


def number_flag(name: str) -> str:
    """The column that says which of a price field's cells their format marks as a `Number`."""
    return f"{name}_is_number"


def with_all_fields(cells: pl.DataFrame, role: Role) -> pl.DataFrame:
    """`cells` has `line`, and any of the other columns."""
    lacking = {
        "fault": pl.lit(None, pl.String),
        **{wanted.name: pl.lit("") for wanted in FIELDS[role]},
        **{number_flag(name): pl.lit(False) for name in _price_fields(role).values()},
    }
    columns = (pl.col(name) if name in cells else blank.alias(name) for name, blank in lacking.items())
    return cells.select(pl.col("line").cast(pl.Int64), *columns)


def frame_of_lines(lines: Sequence[Line], role: Role) -> pl.DataFrame:
    texts = {wanted.name: [line.cells[at] for line in lines] for at, wanted in enumerate(FIELDS[role])}
    flags = {name: [isinstance(cell, Number) for cell in texts[name]] for name in _price_fields(role).values()}
    return pl.DataFrame(
        [
            pl.Series("line", [line.number for line in lines], pl.Int64),
            pl.Series("fault", [line.fault for line in lines], pl.String),
            *(pl.Series(name, cells, pl.String) for name, cells in texts.items()),
            *(pl.Series(number_flag(name), marks, pl.Boolean) for name, marks in flags.items()),
        ]
    )


def lines_in(frame: pl.DataFrame, role: Role) -> Iterator[Line]:
    numbers = {at: flags for at, name in _price_fields(role).items() if (flags := frame[number_flag(name)]).any()}
    columns = [
        map(_cell, frame[wanted.name], numbers[at]) if at in numbers else frame[wanted.name]
        for at, wanted in enumerate(FIELDS[role])
    ]
    return map(Line, frame["line"], zip(*columns, strict=True), frame["fault"])


def _cell(text: str, is_number: bool) -> str:
    return Number(text) if is_number else text


def _price_fields(role: Role) -> dict[int, str]:
    return {at: wanted.name for at, wanted in enumerate(FIELDS[role]) if wanted.kind is FieldKind.PRICE}

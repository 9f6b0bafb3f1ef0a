"""A table's rows as a frame of text, and one at a time.

The frame has `line`, `fault`, and a column for each of the role's fields, which holds "" if the file lacks it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from batches.readers.presets.preset import extra
from batches.readers.roles import FIELDS, FieldKind, Role, number_flag
from batches.readers.source import Number

from .cells import Unusable


class Line(NamedTuple):
    number: int
    # By field.
    cells: dict[str, str]
    # Why the row's cells cannot be trusted to be in their columns.
    fault: str | None = None

    def cells_in_place(self) -> dict[str, str]:
        if self.fault:
            raise Unusable(self.fault)
        return self.cells


def with_all_fields(cells: pl.DataFrame, role: Role) -> pl.DataFrame:
    """`cells` has `line`, any of the other columns, and any that a preset's rules read."""
    extras = [name for name in cells.columns if name.startswith(extra("")) and not name.endswith(number_flag(""))]
    lacking = {
        "fault": pl.lit(None, pl.String),
        **{wanted.name: pl.lit("") for wanted in FIELDS[role]},
        **{number_flag(wanted.name): pl.lit(False) for wanted in FIELDS[role] if wanted.kind is FieldKind.PRICE},
        **{number_flag(name): pl.lit(False) for name in extras},
    }
    columns = (pl.col(name) if name in cells else blank.alias(name) for name, blank in lacking.items())
    return cells.select(pl.col("line").cast(pl.Int64), *columns, *extras)


def frame_of_lines(lines: Sequence[Line], role: Role) -> pl.DataFrame:
    """The lines all have the same fields."""
    texts = {name: [line.cells[name] for line in lines] for name in lines[0].cells}
    flags = {number_flag(name): [isinstance(cell, Number) for cell in cells] for name, cells in texts.items()}
    heads = {
        "line": [line.number for line in lines],
        "fault": pl.Series([line.fault for line in lines], dtype=pl.String),
    }
    return with_all_fields(pl.DataFrame(heads | texts | flags), role)


def lines_in(frame: pl.DataFrame, role: Role) -> Iterator[Line]:
    flags = {wanted.name: number_flag(wanted.name) for wanted in FIELDS[role]}
    for row in frame.iter_rows(named=True):
        cells = {name: Number(row[name]) if row.get(flag) else row[name] for name, flag in flags.items()}
        yield Line(row["line"], cells, row["fault"])

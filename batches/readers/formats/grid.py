"""The shape that every format is brought to before its columns mean anything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from batches.readers.source import Problem

Row = tuple[int, list[str]]
# Stands between the values of a cell that XML or JSON gives more than once.
JOINER = " | "


class EvenRows(NamedTuple):
    # The rows that are as wide as was asked: a column for each position from "0", and then `line`.
    frame: pl.DataFrame
    others: list[Row]


@dataclass
class Grid:
    """One way to see a file as rows: a separator, a worksheet, or a repeated element.

    `rows` starts from the top each time it is called, and yields each row with its line.
    """

    rows: Callable[[], Iterator[Row]]
    # What was detected, under the names of the profile settings that would override it.
    detected: dict[str, str]
    # XML and JSON name their columns. Elsewhere the header is one of the first rows.
    headers: list[str] | None = None
    # Rows that the format itself could not deliver, known once `rows` has run out.
    problems: list[Problem] = field(default_factory=list)
    ends_mid_line: bool = False
    # The vendor whose namespace the file declares.
    preset: str | None = None
    # A faster way to the same rows, given their usual width. It gives None for a file that it does not suit.
    even_rows: Callable[[int], EvenRows | None] = lambda _width: None

"""The shape that every format is brought to before its columns mean anything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from batches.readers.source import Problem

Row = tuple[int, list[str]]
# Stands between the values of a cell that XML or JSON gives more than once.
JOINER = " | "


class Block(NamedTuple):
    """Lines in a row that are each one row of the header's width, by column."""

    first_line: int
    columns: list[list[str]]

    def rows(self) -> Iterator[Row]:
        return enumerate(map(list, zip(*self.columns, strict=True)), start=self.first_line)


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
    # Like `rows`, but giving blocks where it can. It takes the header's line and width.
    blocks: Callable[[int, int], Iterator[Row | Block]] | None = None

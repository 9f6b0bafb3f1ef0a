"""A table's rows, kept by column: most work on a large file is then one call for each column, not one for each row."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

from batches.lib.columns import picked, where
from batches.readers.values.codes import unusual_codes


class Line(NamedTuple):
    """A row's mapped cells in the order of the role's fields, with "" for a column that the file lacks."""

    number: int
    cells: tuple[str, ...]
    # Why the row's cells cannot be trusted to be in their columns.
    fault: str = ""


class Lines:
    def __init__(self, columns: list[list[str] | None], numbers: Iterable[int] = ()) -> None:
        """A column that the file lacks is None."""
        self.columns, self.numbers = columns, array("I", numbers)
        # By line number.
        self.faults: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: int) -> Line:
        number = self.numbers[at]
        return Line(number, tuple(column[at] if column else "" for column in self.columns), self.faults.get(number, ""))

    def __iter__(self) -> Iterator[Line]:
        cells = zip(*(column or repeat("") for column in self.columns), strict=False)
        return map(Line, self.numbers, cells, map(self.faults.get, self.numbers, repeat("")))

    def column(self, at: int) -> list[str]:
        return self.columns[at] or [""] * len(self)

    def append(self, line: Line) -> None:
        self.numbers.append(line.number)
        for column, cell in zip(self.columns, line.cells, strict=True):
            if column is not None:
                column.append(cell)
        if line.fault:
            self.faults[line.number] = line.fault

    def take(self, positions: Sequence[int]) -> Self:
        columns = [None if column is None else picked(column, positions) for column in self.columns]
        taken = type(self)(columns, picked(self.numbers, positions))
        taken.faults = (
            {number: self.faults[number] for number in self.faults.keys() & taken.numbers} if self.faults else {}
        )
        return taken

    def only(self, wanted: Callable[[Line], object]) -> Self:
        return self.take(where(map(wanted, self)))

    def joined(self, *others: Self) -> Self:
        """All together, in the file's order."""
        if not any(others):
            return self
        whole = type(self)([None if column is None else [] for column in self.columns])
        for line in sorted(line for part in (self, *others) for line in part):
            whole.append(line)
        return whole

    @cached_property
    def unusual(self) -> list[int]:
        """The positions of rows that must be read one by one, for their first cell or for a fault."""
        faulty = where(map(self.faults.__contains__, self.numbers)) if self.faults else []
        return sorted({*unusual_codes(self.column(0)), *faulty})

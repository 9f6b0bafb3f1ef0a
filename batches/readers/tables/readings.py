# TEMPORARY: a view of a price list's frame for the old check.

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import repeat
from operator import eq
from typing import NamedTuple, Self

import polars as pl

from batches.lib.columns import is_uniform, picked, where
from batches.readers.source import Problem, quoted
from batches.readers.values.codes import as_gtin
from rulebooks.money import Money

ABSENT = -1
Conflict = tuple[tuple[int, str], ...]


class Reading(NamedTuple):
    """One item's price on one surface, and where it was printed."""

    code: str
    price: Money | None
    line: int
    printed: str
    stamped_on: date | None = None
    # A spoiled reading had something other than a blank for a price, so no other row may stand in for it.
    spoiled: bool = False
    # Where rows disagree: the line and the text of each.
    conflict: Conflict = ()
    # Whether the price is from the sale column. None where the file has no such column.
    on_sale: bool | None = None


_NONE = Reading("", None, 0, "")


@dataclass
class Readings:
    """Readings by column. A code of "" marks a position that has none."""

    codes: list[str]
    prices: list[Money | None]
    lines: MutableSequence[int]
    printed: list[str]
    stamps: list[date | None]
    on_sale: list[bool | None]
    # By position, each with its conflict if it has one.
    spoiled: dict[int, Conflict] = field(default_factory=dict)

    @classmethod
    def of(cls, readings: Sequence[Reading | None]) -> Self:
        size = len(readings)
        made = cls([""] * size, [None] * size, array("I", [0]) * size, [""] * size, [None] * size, [None] * size)
        for at in where(readings):
            made[at] = readings[at]
        return made

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, at: int) -> Reading | None:
        if not (code := self.codes[at]):
            return None
        values = self.prices[at], self.lines[at], self.printed[at], self.stamps[at]
        return Reading(code, *values, at in self.spoiled, self.spoiled.get(at, ()), self.on_sale[at])

    def __setitem__(self, at: int, reading: Reading | None) -> None:
        new = reading or _NONE
        self.codes[at], self.prices[at], self.lines[at], self.printed[at] = new.code, new.price, new.line, new.printed
        self.stamps[at], self.on_sale[at] = new.stamped_on, new.on_sale
        if new.spoiled:
            self.spoiled[at] = new.conflict
        else:
            self.spoiled.pop(at, None)

    def take(self, positions: Sequence[int], codes: Sequence[str] | None = None) -> Self:
        """A position of ABSENT takes none. Giving the `codes` that are there saves looking them up."""
        if not self.codes:
            return self.of([None] * len(positions))
        spoiled = where(map(self.spoiled.__contains__, positions)) if self.spoiled else []
        size = len(positions)
        taken = type(self)(
            picked(self.codes, positions) if codes is None else list(codes),
            picked(self.prices, positions),
            array("I", picked(self.lines, positions)),
            picked(self.printed, positions),
            self.stamps[:1] * size if is_uniform(self.stamps) else picked(self.stamps, positions),
            self.on_sale[:1] * size if is_uniform(self.on_sale) else picked(self.on_sale, positions),
            {at: self.spoiled[positions[at]] for at in spoiled},
        )
        for at in where(map(eq, positions, repeat(ABSENT))):
            taken[at] = None
        return taken


class PriceList(Mapping[str, Reading]):
    """One reading for each distinct code, by its key: the code itself, or a barcode at full length."""

    frame: pl.DataFrame

    def __init__(self, file: str, key: str, rows: Readings, problems: Iterable[Problem] = ()) -> None:
        self.file, self.key, self.rows, self.problems = file, key, rows, list(problems)

    @cached_property
    def rows(self) -> Readings:
        code, price, line, printed, stamp, on_sale = (
            self.frame[name].to_list() for name in ("code", "price", "line", "printed", "stamped_on", "on_sale")
        )
        rivals = self.frame.with_row_index().filter("spoiled").select("index", "conflict").iter_rows()
        spoiled = {at: tuple((each["line"], each["printed"]) for each in pairs or ()) for at, pairs in rivals}
        return Readings(code, price, array("I", line), printed, stamp, on_sale, spoiled)

    @cached_property
    def row_keys(self) -> list[str]:
        return list(map(as_gtin, self.rows.codes)) if self.key == "gtin" else self.rows.codes

    @classmethod
    def merged(cls, file: str, key: str, rows: Readings, problems: Iterable[Problem] = ()) -> Self:
        """`rows` may be changed."""
        made = cls(file, key, rows, problems)
        if len(made.positions) < len(rows) or "" in made.positions:
            times, repeated = Counter(made.row_keys), defaultdict(list)
            for at in where(times[row_key] > 1 for row_key in made.row_keys):
                repeated[made.row_keys[at]].append(at)
            for positions in repeated.values():
                if readings := list(filter(None, map(rows.__getitem__, positions))):
                    rows[positions[0]] = reading = merge(readings)
                    made.problems += conflict_problems(file, reading)
                for at in positions[1:]:
                    rows[at] = None
            made = cls(file, key, rows.take(where(rows.codes)), made.problems)
        made.problems.sort(key=lambda problem: problem.line or 0)
        return made

    @cached_property
    def positions(self) -> dict[str, int]:
        return {key: at for at, key in enumerate(self.row_keys)}

    def __getitem__(self, key: str) -> Reading:
        if (reading := self.rows[self.positions[key]]) is None:
            raise KeyError(key)
        return reading

    def __iter__(self) -> Iterator[str]:
        return iter(self.row_keys)

    def __len__(self) -> int:
        return len(self.rows)


def merge(rows: Sequence[Reading]) -> Reading:
    """Rows for one item: the same price is one reading, a blank adds nothing, and different prices leave none."""
    priced = [row for row in rows if row.price is not None]
    if len({row.price for row in priced}) > 1 or any(row.conflict for row in rows):
        conflict = {pair for row in rows for pair in row.conflict} | {(row.line, row.printed) for row in priced}
        return Reading(rows[0].code, None, min(conflict)[0], "", spoiled=True, conflict=tuple(sorted(conflict)))
    if spoiled := [row for row in rows if row.spoiled]:
        return spoiled[0]
    counted = priced or rows
    return counted[0]._replace(stamped_on=max((row.stamped_on for row in counted if row.stamped_on), default=None))


def conflict_problems(file: str, reading: Reading) -> list[Problem]:
    rivals = ", ".join(f"{quoted(printed)} on line {line}" for line, printed in reading.conflict[:5])
    message = f"{quoted(reading.code)} has different prices ({rivals}), so none is used."
    return [Problem(file, line, message) for line, _ in reading.conflict]

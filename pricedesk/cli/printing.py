"""Rows for a terminal or a CSV file. Text from files stays text in both."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace

from batches.readers.source import Problem

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def aligned(headers: Sequence[str], rows: Iterable[Sequence[object]], *, figures: Sequence[str] = ()) -> Iterator[str]:
    """Columns under their headers, with `figures` set to the right."""
    cells = [list(headers), *(["-" if cell is None else printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        columns = zip(row, widths, headers, strict=True)
        yield "  ".join(c.rjust(width) if name in figures else c.ljust(width) for c, width, name in columns).rstrip()


def problem_lines(problems: Sequence[Problem]) -> Iterator[str]:
    if problems:
        yield f"\nProblems ({len(problems):,})"
    for problem in problems:
        where = f"{problem.file}, line {problem.line}" if problem.line else problem.file
        yield printable(f"  {where}: {problem.message}")


def inert(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    if isinstance(cell, list | tuple):
        cell = " ".join(cell)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Cells go out as they are, so pass text through `inert` first."""
    # `writerow` returns what its file's `write` does, which here is the line.
    return map(csv.writer(SimpleNamespace(write=str)).writerow, rows)


def csv_text(fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    return "".join(csv_lines([fields, *([inert(row[name]) for name in fields] for row in rows)]))

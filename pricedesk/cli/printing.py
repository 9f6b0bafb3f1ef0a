"""Rows for a terminal or a CSV file. Text from files stays text in both."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace

from batches.readers.source import Problem

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CONTROLS_IN_A_CELL = re.compile(rf"(?!\t|\r?\n){_CONTROLS.pattern}")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet that expects semicolons ignores our quotes, and starts a cell there.
_FORMULA_AFTER_A_BREAK = re.compile(r'[;\t\n](?="*[=+\-@])')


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
    """Keep a spreadsheet from running a cell as a formula, and a terminal from obeying it."""
    if isinstance(cell, list | tuple):
        cell = " ".join(cell)
    if not isinstance(cell, str):
        return cell
    text = _CONTROLS_IN_A_CELL.sub(" ", cell)
    return _FORMULA_AFTER_A_BREAK.sub(r"\g<0>'", f"'{text}" if _FORMULA.match(text) else text)


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Cells go out as they are, so pass text through `inert` first."""
    # `writerow` returns what its file's `write` does, which here is the line.
    plain, quoted = (csv.writer(SimpleNamespace(write=str), quoting=how) for how in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    for row in map(list, rows):
        line = plain.writerow(row)
        # LibreOffice also splits at these, unless told otherwise.
        yield quoted.writerow(row) if ";" in line or "\t" in line else line


def csv_text(fields: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    return "".join(csv_lines([fields, *([inert(row[name]) for name in fields] for row in rows)]))

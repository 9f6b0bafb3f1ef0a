"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial

from batches.readers import limits
from batches.readers.source import Source

from .even_rows import split_evenly
from .grid import Grid, Row
from .text import lines, pieces

SEPARATORS = (",", ";", "\t", "|")
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\s*', re.IGNORECASE)
_LINE_ENDS = tuple(end.encode(encoding) for end in "\r\n\x1a" for encoding in ("utf-8", "utf-16-le", "utf-32-le"))
_AMOUNT = re.compile(r'[^\d"]{0,4}\d[\d.,]*[^\d"]{0,5}')

csv.field_size_limit(limits.LINE_CHARACTERS)


def grids(source: Source, encoding: str, separator: str | None) -> list[Grid]:
    """One for the stated separator, else one for each in sight. The grid that shows a header is the one read."""
    hint = _EXCEL_HINT.fullmatch(next(lines(source, encoding), ""))
    stated = separator or (hint and hint[1])
    head = next(pieces(source, encoding), "")
    present = [separator for separator in SEPARATORS if separator in head or separator == SEPARATORS[0]]
    return [
        Grid(
            partial(_rows, source, encoding, candidate),
            {"format": "csv", "encoding": encoding, "separator": candidate},
            ends_mid_line=not source.data.endswith(_LINE_ENDS),
            even_rows=partial(split_evenly, source, encoding, candidate),
        )
        for candidate in ([stated] if stated else present)
    ]


def _rows(source: Source, encoding: str, separator: str) -> Iterator[Row]:
    """In one pass. Lines that a stray quote has run together are a row each, so that no item is swallowed."""
    taken: list[str] = []

    def noting_lines() -> Iterator[str]:
        for line in lines(source, encoding):
            taken.append(line)
            yield line

    reader, number = _reader(noting_lines(), separator, strict=True), 1
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is None or (len(taken) > 1 and _are_whole_rows(taken[0], taken[-1], separator, len(cells))):
            yield from enumerate((_lone_row(line, separator) for line in taken), start=number)
        else:
            yield number, cells
        number += len(taken)
        taken.clear()


def _reader(texts: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(texts, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _lone_row(line: str, separator: str) -> list[str]:
    line = line.rstrip("\n")
    cells = line.split(separator) if line.count('"') % 2 else next(_reader([line], separator))
    return [cell.strip('"') for cell in cells]


def _are_whole_rows(first: str, last: str, separator: str, width: int) -> bool:
    """Two stray quotes, as in "12 inch and 9", make valid CSV of all the rows between them."""
    above, below = first.split(separator), last.split(separator)
    return len(above) == len(below) >= width and any(
        all(map(_AMOUNT.fullmatch, column)) for column in zip(above[1:], below[1:], strict=True)
    )

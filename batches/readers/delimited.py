"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial

from . import limits
from .grid import Grid, Row
from .source import Source
from .text import lines

SEPARATORS = (",", ";", "\t", "|")
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\s*', re.IGNORECASE)
_LINE_ENDS = tuple(end.encode(encoding) for end in "\r\n\x1a" for encoding in ("utf-8", "utf-16-le", "utf-32-le"))

_NUMBER = re.compile(r"\s*[\d.,]+\s*")

csv.field_size_limit(limits.LINE_CHARACTERS)


def grids(source: Source, encoding: str, separator: str | None) -> list[Grid]:
    hint = _EXCEL_HINT.fullmatch(next(lines(source, encoding), ""))
    stated = separator or (hint and hint[1])
    return [
        Grid(
            partial(_rows, source, encoding, candidate),
            {"format": "csv", "encoding": encoding, "separator": candidate},
            ends_mid_line=not source.data.endswith(_LINE_ENDS),
        )
        for candidate in ([stated] if stated else SEPARATORS)
    ]


def _rows(source: Source, encoding: str, separator: str) -> Iterator[Row]:
    """A stray quote spoils only its own line, where a lenient reader would swallow the rows after it."""
    unread = lines(source, encoding)
    returned: deque[str] = deque()
    held: list[str] = []
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=separator != " ")

    def feed() -> Iterator[str]:
        while (line := returned.popleft() if returned else next(unread, None)) is not None:
            held.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in reader(feed(), strict=True):
                if len(held) > 1 and _are_whole_rows(held[0], held[-1], separator, len(cells)):
                    raise csv.Error
                yield number, cells
                number += len(held)
                held.clear()
        except csv.Error:
            first, *rest = held
            returned.extendleft(reversed(rest))
            held.clear()
            first = first.rstrip("\n")
            cells = first.split(separator) if first.count('"') % 2 else next(reader([first]))
            yield number, [cell.strip('"') for cell in cells]
            number += 1
        else:
            return


def _are_whole_rows(first: str, last: str, separator: str, width: int) -> bool:
    """Two stray quotes, as in "12 inch and 9", make valid CSV of all the rows between them."""
    shapes = [[bool(_NUMBER.fullmatch(cell)) for cell in line.split(separator)] for line in (first, last)]
    return shapes[0] == shapes[1] and len(shapes[0]) == width and any(shapes[0][1:])

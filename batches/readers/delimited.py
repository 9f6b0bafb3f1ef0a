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

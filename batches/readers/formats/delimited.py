"""CSV and its relatives."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from batches.readers import limits
from batches.readers.source import Source

from .grid import Block, Grid, Row
from .text import lines, passages, pieces

SEPARATORS = (",", ";", "\t", "|")
_EXCEL_HINT = re.compile(r'"?sep=([^"\n])"?\s*', re.IGNORECASE)
_LINE_ENDS = tuple(end.encode(encoding) for end in "\r\n\x1a" for encoding in ("utf-8", "utf-16-le", "utf-32-le"))

_NUMBER = re.compile(r"\s*[\d.,]+\s*")

csv.field_size_limit(limits.LINE_CHARACTERS)


def grids(source: Source, encoding: str, separator: str | None) -> list[Grid]:
    hint = _EXCEL_HINT.fullmatch(next(lines(source, encoding), ""))
    stated = separator or (hint and hint[1])
    head = next(pieces(source, encoding), "")
    present = [separator for separator in SEPARATORS if separator in head or separator == SEPARATORS[0]]
    return [
        Grid(
            partial(_rows, source, encoding, candidate),
            {"format": "csv", "encoding": encoding, "separator": candidate},
            ends_mid_line=not source.data.endswith(_LINE_ENDS),
            blocks=partial(_scan, source, encoding, candidate),
        )
        for candidate in ([stated] if stated else present)
    ]


def _rows(source: Source, encoding: str, separator: str) -> Iterator[Row]:
    return (row for row in _scan(source, encoding, separator, 0, 0) if not isinstance(row, Block))


def _scan(source: Source, encoding: str, separator: str, header_line: int, width: int) -> Iterator[Row | Block]:
    """A stray quote spoils only its own line, where a lenient reader would swallow the rows after it."""
    unread = passages(source, encoding)
    waiting: deque[str] = deque()
    held: list[str] = []

    def feed() -> Iterator[str]:
        while True:
            if not waiting:
                waiting.extend(io.StringIO(next(filter(None, unread), "")))
            if not waiting:
                return
            held.append(waiting.popleft())
            yield held[-1]

    number = 1
    for text in unread:
        if width > 1 and number > header_line and (columns := _regular_columns(text, separator, width)):
            yield Block(number, columns)
            number += len(columns[0])
            continue
        waiting.extend(io.StringIO(text))
        reader = _reader(feed(), separator, strict=True)
        while waiting:
            try:
                cells = next(reader)
                if len(held) > 1 and _are_whole_rows(held[0], held[-1], separator, len(cells)):
                    raise csv.Error
            except csv.Error:
                waiting.extendleft(reversed(held[1:]))
                del held[1:]
                first, reader = held[0].rstrip("\n"), _reader(feed(), separator, strict=True)
                cells = first.split(separator) if first.count('"') % 2 else next(_reader([first], separator))
                cells = [cell.strip('"') for cell in cells]
            yield number, cells
            number += len(held)
            held.clear()


def _reader(texts: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(texts, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _regular_columns(text: str, separator: str, width: int) -> list[list[str]] | None:
    """None unless every line is exactly one row of this width."""
    text = text.removesuffix("\n")
    size = text.count("\n") + 1
    if not ('"' in text or f"{separator} " in text or "\n " in text or text.startswith(" ")):
        # Each line end becomes a cell of its own, which is then in its place only if every row is as wide.
        cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
        regular = len(cells) == size * (width + 1) - 1 and cells[width :: width + 1].count("\n") == size - 1
        return [cells[at :: width + 1] for at in range(width)] if regular else None
    try:
        rows = list(_reader(text.split("\n"), separator, strict=True))
    except csv.Error:
        return None
    return list(map(list, zip(*rows, strict=True))) if len(rows) == size and set(map(len, rows)) == {width} else None


def _are_whole_rows(first: str, last: str, separator: str, width: int) -> bool:
    """Two stray quotes, as in "12 inch and 9", make valid CSV of all the rows between them."""
    shapes = [[bool(_NUMBER.fullmatch(cell)) for cell in line.split(separator)] for line in (first, last)]
    return shapes[0] == shapes[1] and len(shapes[0]) == width and any(shapes[0][1:])

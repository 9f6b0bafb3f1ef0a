"""XLSX."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from batches.readers import limits
from batches.readers.source import Number, Refusal, Source

from .archives import chunks, opened_zip
from .grid import Grid, Row

# A cell with content; formatting alone leaves <c .../>.
_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_ROW = re.compile(rb"""<(?:\w+:)?row\s[^<>]*?\br=["'](\d+)["'][^<>]*(?<!/)>\s*<(?:\w+:)?c(?:>|\s(?![^<>]*\br=))""")


def grids(source: Source, sheet: str | None) -> list[Grid]:
    _check_size(source)
    with _refusing_damage(source.name):
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    sheets = [meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
    names = [
        meta.name for meta in sheets if (meta.name == sheet if sheet else meta.visible == SheetVisibleEnum.Visible)
    ]
    if not names:
        there = ", ".join(meta.name for meta in sheets)
        raise Refusal(
            source.name, f"The workbook has no such visible sheet. Set the profile's sheet to one of: {there}."
        )
    load = cache(book.get_sheet_by_name)

    def rows(name: str) -> Iterator[Row]:
        with _refusing_damage(source.name):
            yield from _rows(load(name))

    return [Grid(partial(rows, name), {"format": "xlsx", "sheet": name}) for name in names]


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    # calamine keeps empty rows above the data, but drops empty columns to its left.
    margin = [""] * sheet.start[1]
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        yield number, margin + [_text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\x00", "\ufffd")
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        # A spreadsheet keeps 15 digits. A longer code comes out with an exponent, and is reported as damaged.
        return Number(f"{cell:.15g}")
    return str(cell)


def _check_size(source: Source) -> None:
    """calamine holds a sheet as a dense array, so one far cell could take all memory."""
    allowance = limits.UNPACKED_BYTES
    with opened_zip(source) as archive:
        for member in archive.infolist():
            rows = columns = 1
            overlap = b""
            with archive.open(member) as stream:
                for chunk in chunks(source.name, stream, allowance):
                    allowance -= len(chunk)
                    cells = _CELL.findall(overlap + chunk)
                    numbers = {number for _, number in cells}.union(_ROW.findall(overlap + chunk))
                    rows = max([rows, *(int(number[:12]) for number in numbers)])
                    columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                    overlap = chunk[-1000:]
            if rows * columns > limits.SHEET_CELLS:
                message = f"A sheet spans more than the limit of {limits.SHEET_CELLS:,} cells. Save the table as CSV."
                raise Refusal(source.name, message)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = 26 * number + letter - ord("A") + 1
    return number


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (GeneratorExit, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        raise Refusal(name, "The workbook is damaged. Open it, and save it again as XLSX or CSV.") from error

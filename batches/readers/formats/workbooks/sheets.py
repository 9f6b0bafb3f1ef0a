"""A workbook's sheets as rows."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice, repeat

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_col_to_name

from batches.readers import limits
from batches.readers.formats.archives import check_unpacked_size, opened_zip
from batches.readers.formats.grid import Grid, Row
from batches.readers.source import Number, Refusal, Source, quoted

from . import ods, xlsx
from .blocks import with_errors, with_merges
from .survey import Survey
from .xls import OldWorkbook

# For each sheet that may hold the table, what gives its rows.
Sheets = dict[str, Callable[[], Iterator[Row]]]


def grids(source: Source, kind: str, sheet: str | None) -> list[Grid]:
    with _refusing_damage(source.name):
        sheets = {"xlsx": _xlsx_sheets, "ods": _ods_sheets, "xls": _xls_sheets}[kind](source, sheet)

    def rows(name: str) -> Iterator[Row]:
        with _refusing_damage(source.name):
            yield from sheets[name]()

    return [Grid(partial(rows, name), {"format": kind, "sheet": name}) for name in sheets]


def _xlsx_sheets(source: Source, sheet: str | None) -> Sheets:
    check_unpacked_size(source)
    book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    names = _chosen(source, _visible(book), sheet)
    with opened_zip(source) as archive:
        surveys = xlsx.surveys(archive, names)
    _check_span(source, surveys)
    load = cache(book.get_sheet_by_name)
    return {name: partial(_surveyed_rows, load, name, surveys[name]) for name in names}


def _ods_sheets(source: Source, sheet: str | None) -> Sheets:
    check_unpacked_size(source)
    with opened_zip(source) as archive:
        surveys = ods.surveys(archive)
    # Here calamine loads every sheet as it opens the file.
    _check_span(source, surveys)
    book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
    load, names = cache(book.get_sheet_by_name), _chosen(source, _visible(book), sheet)
    return {name: partial(_surveyed_rows, load, name, surveys[name]) for name in names}


def _xls_sheets(source: Source, sheet: str | None) -> Sheets:
    book = OldWorkbook(source.data)

    def rows(name: str) -> Iterator[Row]:
        return with_merges(enumerate(map(_texts, book.values(name)), start=1), book.merges[name])

    return {name: partial(rows, name) for name in _chosen(source, book.visible, sheet)}


def _visible(book: CalamineWorkbook) -> dict[str, bool]:
    worksheets = (meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet)
    return {meta.name: meta.visible == SheetVisibleEnum.Visible for meta in worksheets}


def _chosen(source: Source, visible: Mapping[str, bool], sheet: str | None) -> list[str]:
    if not (names := [name for name, shown in visible.items() if (name == sheet if sheet else shown)]):
        message = f"The workbook has no such visible sheet. Set the profile's sheet to one of: {', '.join(visible)}."
        raise Refusal(source.name, message)
    return names


def _check_span(source: Source, surveys: Mapping[str, Survey]) -> None:
    """calamine holds a sheet as a dense array, so one far cell could take all memory."""
    spans = {name: survey.height * survey.width for name, survey in surveys.items()}
    span, filled = sum(spans.values()), sum(survey.filled for survey in surveys.values())
    if span > max(limits.SPARSE_CELLS, limits.SPAN_FOR_EACH_CELL * filled):
        name = max(spans, key=spans.__getitem__)
        reach = f"row {surveys[name].height:,} and column {xl_col_to_name(surveys[name].width - 1)}"
        advice = "Delete the stray cells outside the table, or save it as CSV."
        raise Refusal(source.name, f"The sheet {quoted(name)} is mostly empty, yet reaches {reach}. {advice}")
    if span > limits.SHEET_CELLS:
        message = f"The sheets span more than the limit of {limits.SHEET_CELLS:,} cells. Save the table as CSV."
        raise Refusal(source.name, message)


def _surveyed_rows(load: Callable[[str], CalamineSheet], name: str, survey: Survey) -> Iterator[Row]:
    # calamine keeps empty rows above the values that it knows, and drops those below and the columns on either side.
    sheet = load(name)
    margin = [""] * sheet.start[1] if sheet.start else []
    known = (margin + _texts(values) for values in (sheet.iter_rows() if sheet.start else ()))
    padded = (cells + [""] * (survey.width - len(cells)) for cells in chain(known, repeat([])))
    rows = enumerate(islice(padded, max(survey.height, sheet.end[0] + 1 if sheet.end else 0)), start=1)
    return with_merges(with_errors(rows, survey.errors), survey.merges)


def _texts(values: Sequence[object]) -> list[str]:
    return ["" if value == "" else _text(value) for value in values]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\x00", "\ufffd")
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        # A spreadsheet keeps 15 digits. A longer code comes out with an exponent, and is reported as damaged.
        return Number(f"{cell:.15g}")
    return str(cell)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, GeneratorExit, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine's Rust is not an Exception.
        message = "The workbook is damaged, or protected by a password. Open it, and save it again as XLSX or CSV."
        raise Refusal(name, message) from error

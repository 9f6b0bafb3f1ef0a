"""Excel 97-2003. xlrd tells errors from blanks and holds only the cells that are there, and calamine does neither."""

import io
from collections.abc import Iterator

import xlrd

from .blocks import Block

# The day number of 10000-01-01. Past it, a number is no date whatever its format.
_LAST_DAY = 2_958_466


class OldWorkbook:
    def __init__(self, data: bytes) -> None:
        # Only with the formatting come the merged cells.
        self.book = xlrd.open_workbook(
            file_contents=data, logfile=io.StringIO(), formatting_info=True, ragged_rows=True, on_demand=True
        )
        self.visible: dict[str, bool] = {}
        self.merges: dict[str, list[Block]] = {}
        for name in self.book.sheet_names():
            sheet = self.book.sheet_by_name(name)
            self.visible[name] = not sheet.visibility
            self.merges[name] = [Block(top + 1, left + 1, end, right) for top, end, left, right in sheet.merged_cells]
            self.book.unload_sheet(name)

    def values(self, name: str) -> Iterator[list[object]]:
        sheet = self.book.sheet_by_name(name)
        self.book.unload_sheet(name)
        for cells in sheet.get_rows():
            yield [*map(self._value, cells), *[""] * (sheet.ncols - len(cells))] if cells else []

    def _value(self, cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < _LAST_DAY:
            moment = xlrd.xldate_as_datetime(cell.value, self.book.datemode)
            return moment.time() if cell.value < 1 else moment if cell.value % 1 else moment.date()
        return cell.value

"""Survey the sheets of an OpenDocument workbook, where one element can stand for many equal cells or rows."""

from zipfile import ZipFile

from batches.readers.values.errors import UNCALCULATED, is_error

from .blocks import Block
from .survey import Survey, by_local_name, local, walk

_CELLS = ("table-cell", "covered-table-cell")


def surveys(archive: ZipFile) -> dict[str, Survey]:
    reader = _ContentReader()
    with archive.open("content.xml") as xml:
        walk(xml, reader.start, reader.end, reader.text)
    return reader.surveys


class _ContentReader:
    def __init__(self) -> None:
        self.surveys: dict[str, Survey] = {}
        self.survey = Survey()
        # Where the last cell was, its attributes while it is open, and its last text, if it has a paragraph.
        self.place = Block(0, 0, 0, 0)
        self.cell: dict[str, str] = {}
        self.shown: str | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name, given, (top, _, bottom, right, _) = local(tag), by_local_name(attributes), self.place
        if name in _CELLS:
            self.place = Block(top, right + 1, bottom, right + int(given.get("number-columns-repeated", 1)))
            self.cell, self.shown = given, None
        elif name == "p":
            self.shown = ""
        elif name == "table-row":
            self.place = Block(bottom + 1, 0, bottom + int(given.get("number-rows-repeated", 1)), 0)
        elif name == "table":
            self.survey = self.surveys.setdefault(given.get("name", ""), Survey())
            self.place = Block(0, 0, 0, 0)

    def text(self, text: str) -> None:
        if self.shown == "":
            self.shown = text.strip()

    def end(self, tag: str) -> None:
        if local(tag) not in _CELLS:
            return
        cell, place = self.cell, self.place
        if any(name.endswith(("value", "value-type", "formula")) for name in cell):
            self.survey.fill(place.bottom, place.right)
        if error := self.error():
            self.survey.errors.append(place._replace(error=error))
        rows, columns = (int(cell.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if rows * columns > 1:
            self.survey.merges.append(Block(place.top, place.left, place.top + rows - 1, place.left + columns - 1))

    def error(self) -> str:
        if "formula" not in self.cell:
            return ""
        if self.shown and is_error(self.shown):
            return self.shown
        if self.cell.get("value-type") == "error":
            return "#VALUE!"
        return UNCALCULATED if self.shown is None and not any(name.endswith("value") for name in self.cell) else ""

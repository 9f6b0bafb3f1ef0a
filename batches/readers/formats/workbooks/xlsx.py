"""Survey the sheets of an XLSX workbook."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from string import digits
from zipfile import ZipFile

from batches.readers.values.errors import UNCALCULATED

from .blocks import Block
from .survey import Survey, by_local_name, local, walk


def surveys(archive: ZipFile, names: Collection[str]) -> dict[str, Survey]:
    book, links = _elements(archive, "xl/workbook.xml"), _elements(archive, "xl/_rels/workbook.xml.rels")
    targets = {link["Id"]: link["Target"].lstrip("/").removeprefix("xl/") for link in links["Relationship"]}
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
    never_calculated = any(settings.get("fullCalcOnLoad") in ("1", "true") for settings in book["calcPr"])
    found = {}
    for sheet in (sheet for sheet in book["sheet"] if sheet["name"] in names):
        reader = _SheetReader(never_calculated)
        with archive.open(members[f"xl/{targets[sheet['id']]}".lower()]) as xml:
            walk(xml, reader.start, reader.end, reader.text)
        found[sheet["name"]] = reader.survey
    return found


def _elements(archive: ZipFile, member: str) -> dict[str, list[dict[str, str]]]:
    """The attributes of each element, by its name."""
    found = defaultdict(list)
    with archive.open(member) as xml:
        walk(xml, lambda tag, attributes: found[local(tag)].append(by_local_name(attributes)))
    return found


class _SheetReader:
    def __init__(self, never_calculated: bool) -> None:
        self.never_calculated = never_calculated
        self.survey = Survey()
        self.row = self.column = 0
        # Of the cell that is open: its type, the elements in it, and the start of its value.
        self.kind, self.parts, self.value = "", list[str](), ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        match local(tag):
            case "c":
                self.row, self.column = _place(attributes["r"]) if "r" in attributes else (self.row, self.column + 1)
                self.kind, self.parts, self.value = attributes.get("t", ""), [], ""
            case "v" | "f" | "is" as part:
                self.parts.append(part)
            case "row":
                self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            case "mergeCell":
                first, _, last = attributes["ref"].partition(":")
                self.survey.merges.append(Block(*_place(first), *_place(last or first)))

    def text(self, text: str) -> None:
        if self.parts and self.parts[-1] != "f":
            self.value = self.value or text.strip()

    def end(self, tag: str) -> None:
        if self.parts and local(tag) == "c":
            self.survey.fill(self.row, self.column)
            if error := self.error():
                self.survey.errors.append(Block(self.row, self.column, self.row, self.column, error))
            self.parts = []

    def error(self) -> str:
        if self.kind == "e":
            return self.value or UNCALCULATED
        if "f" not in self.parts:
            return ""
        # Programs that write formulas without working them out leave no result, or a 0, and ask for a calculation.
        if self.never_calculated and self.value in ("", "0"):
            return UNCALCULATED
        gave_empty_text = self.kind in ("str", "inlineStr") and len(self.parts) > 1
        return "" if self.value or gave_empty_text else UNCALCULATED


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip(digits)
    return int(reference[len(letters) :]), _column_number(letters)


@lru_cache(maxsize=4096)
def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.replace("$", "")[:8].upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number

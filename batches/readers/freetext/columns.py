"""Tables printed as text: a header line, and the cells of the lines under it."""

import re
from dataclasses import dataclass

from . import tokens
from .slots import PRICE_SLOTS, Slot, SlotPart, TextSpan
from .vocabulary import column_named, is_private

_GAPS, _WORDS = "  ", " "
_CELLS = {
    **{mark: re.compile(rf'(?:^|(?<=[{mark}])) *(?:"[^"]*" *(?=[{mark}]|$)|[^{mark}]*)') for mark in "|\t;,"},
    _GAPS: re.compile(r"\S+(?: \S+)*"),
    _WORDS: re.compile(r"\S+"),
}


@dataclass(frozen=True)
class Header:
    # Two where the names are stacked, as "OLD" over "PRICE".
    lines: tuple[TextSpan, ...]
    separator: str
    # Counted from the start of the line.
    places: tuple[TextSpan, ...]
    slots: tuple[Slot | None, ...]
    private: tuple[bool, ...]
    private_names: tuple[TextSpan, ...]

    @property
    def span(self) -> TextSpan:
        return TextSpan(self.lines[0].start, self.lines[-1].end)

    @property
    def known(self) -> int:
        return sum(slot is not None for slot in self.slots) + sum(self.private)

    def cells(self, text: str, line: TextSpan) -> list[TextSpan] | None:
        """A span for each column, empty where the line has nothing. None if the line does not fit the columns."""
        cells = _split(line.of(text), self.separator)
        if len(cells) != len(self.places):
            cells = self._lined_up(cells) if self.separator in (_GAPS, _WORDS) else []
        found = [TextSpan(line.start + start, line.start + end) for start, end in cells]
        priced = (cell.of(text) for cell, slot in zip(found, self.slots, strict=False) if slot in PRICE_SLOTS)
        return found if found and all(tokens.is_price(cell) or tokens.is_unstated(cell) for cell in priced) else None

    def private_cells(self, text: str, line: TextSpan) -> list[TextSpan]:
        """Where a row has slipped, any of its figures could be the cost, so all but its first word go."""
        if not any(self.private):
            return []
        if line in self.lines:
            return list(self.private_names)
        if cells := self.cells(text, line):
            return [cell for cell, private in zip(cells, self.private, strict=True) if private]
        content = line.of(text)
        aligned = self.separator in (_GAPS, _WORDS) and tokens.looks_like_code(content.split()[0])
        if aligned or 2 * len(_split(content, self.separator)) >= len(self.places):
            first = re.match(r"\W*[\w/-]*", content)
            return [TextSpan(line.start + (first.end() if first else 0), line.end)]
        return []

    def _lined_up(self, cells: list[TextSpan]) -> list[TextSpan]:
        """Blank cells leave no trace between gaps, so each of the others must stand under one header alone."""
        placed: dict[int, TextSpan] = {}
        for cell in cells:
            under = [at for at, place in enumerate(self.places) if cell.start < place.end and place.start < cell.end]
            if len(under) != 1 or under[0] in placed:
                return []
            placed[under[0]] = cell
        return [placed.get(at, TextSpan(0, 0)) for at in range(len(self.places))] if len(placed) > 1 else []


def header_on(text: str, line: TextSpan, following: TextSpan, part: SlotPart) -> Header | None:
    """The line that follows is part of the header where the two together name as many columns as either alone."""
    single, stacked = _header(text, (line,), part), _header(text, (line, following), part)
    if not stacked:
        return single
    alone = filter(None, (single, _header(text, (following,), part)))
    return stacked if all(stacked.known >= header.known for header in alone) else single


def _header(text: str, lines: tuple[TextSpan, ...], part: SlotPart) -> Header | None:
    if any(not line.of(text).strip() or any(map(str.isdigit, line.of(text))) for line in lines):
        return None
    for separator in _CELLS:
        places, columns = _columns(text, lines, separator)
        names = [" ".join(cell.of(text) for cell in column) for column in columns]
        private = [is_private(name) and len(name.split()) <= 3 * len(lines) for name in names]
        slots = [None if hidden else column_named(name, part) for name, hidden in zip(names, private, strict=True)]
        known = sum(slot is not None for slot in slots) + sum(private)
        # Any sentence splits at its commas and spaces, so there nearly every cell must be a column's name.
        needed = {_WORDS: max(3, len(names)), ",": max(2, len(names) // 2)}.get(separator, 2 - any(private))
        if len(names) > 1 and known >= needed and (separator != _WORDS or Slot.ITEM_REF in slots[:1]):
            # Two columns for one value leave it open which is meant.
            single = [slot if slots.count(slot) == 1 else None for slot in slots]
            hidden = [cell for column, is_hidden in zip(columns, private, strict=True) if is_hidden for cell in column]
            return Header(lines, separator, tuple(places), tuple(single), tuple(private), tuple(hidden))
    return None


def _columns(text: str, lines: tuple[TextSpan, ...], separator: str) -> tuple[list[TextSpan], list[list[TextSpan]]]:
    """Each column's place on a line, and the cells that name it, from the top."""
    rows = [
        [
            (place, TextSpan(line.start + place.start, line.start + place.end))
            for place in _split(line.of(text), separator)
        ]
        for line in lines
    ]
    if len(rows) > 1 and (separator == _WORDS or min(map(len, rows)) < 2):
        return [], []
    if separator != _GAPS:
        if len(rows[0]) != len(rows[-1]):
            return [], []
        return [place for place, _ in rows[0]], [[cell for _, cell in column] for column in zip(*rows, strict=True)]
    places: list[TextSpan] = []
    columns: list[list[TextSpan]] = []
    for place, cell in sorted(pair for row in rows for pair in row):
        if places and place.start < places[-1].end:
            places[-1] = TextSpan(places[-1].start, max(places[-1].end, place.end))
            columns[-1] = sorted([*columns[-1], cell])
        else:
            places.append(place)
            columns.append([cell])
    return places, columns


def _split(content: str, separator: str) -> list[TextSpan]:
    cells = [tokens.trimmed(content, TextSpan(*match.span())) for match in _CELLS[separator].finditer(content)]
    if separator not in (_GAPS, _WORDS):
        # The pattern also matches the nothing between a cell's end and the separator after it.
        cells = [
            cell for at, cell in enumerate(cells) if not at or separator in content[cells[at - 1].end : cell.start]
        ]
    if separator == "|" and cells and content.lstrip().startswith("|"):
        cells = cells[1 : -1 if content.endswith("|") else None]
    return [
        TextSpan(start + 1, end - 1) if re.fullmatch('".*"', content[start:end]) else TextSpan(start, end)
        for start, end in cells
    ]

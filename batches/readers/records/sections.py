"""Cut a batch record at its headings. Personal details are dropped here, so nothing later can leak them."""

import re
from collections.abc import Iterator
from enum import Enum
from itertools import chain, pairwise
from typing import NamedTuple

from batches.readers import limits
from batches.readers.formats.archives import is_workbook, unpack
from batches.readers.formats.text import encoding_of, fold, lines
from batches.readers.source import Problem, Refusal, Source


class Section(Enum):
    BATCH = "Batch"
    EFFECTIVE = "Batch Effective From"
    NOTES = "Batch Notes"
    RULEBOOK = "Pricing Rulebook"
    ITEMS = "Items In Batch"
    SHELF = "Shelf-Edge State"
    POS = "Point Of Sale State"
    DIGITAL = "Digital Channel State"
    PROMOTIONS = "Channel Promotions On File"


class TextLine(NamedTuple):
    number: int
    text: str


_SECTIONS = {fold(section.value): section for section in Section}
_PERSONAL = re.compile(r"\W*(?:store\W*contacts?|prepared\W*by)\s*(?::|\W*$)", re.IGNORECASE)
_UNDERLINE = re.compile(r"\s*(?:[-=_]{3,}|[-–—]*[–—][-–—]*)\s*")
_HEADING_CHARACTERS = 80


def split_sections(source: Source) -> tuple[dict[Section, list[TextLine]], list[Problem]]:
    source = unpack(source)
    if is_workbook(source):
        raise Refusal(source.name, "This is a workbook, not a batch record. Send it as a batch or a surface.")
    sections: dict[Section, list[TextLine]] = {}
    problems = []
    current: Section | None = None
    for line, underlined in _with_underlining(source):
        text = line.text
        section = _SECTIONS.get(fold(text)) if len(text) < _HEADING_CHARACTERS else None
        # A note is free text, so there only an underline makes a heading.
        if section and (underlined or (current is not Section.NOTES and section not in sections)):
            if section in sections:
                message = f'"{section.value}" appears twice. Send each record in a file of its own.'
                raise Refusal(source.name, message, line.number)
            current, sections[section] = section, []
        elif _PERSONAL.match(text):
            # "Prepared by: …" on a line of its own leaves the lines around it in their section.
            if underlined or current is Section.NOTES or not text.partition(":")[2].strip():
                current = None
        elif underlined and not any(map(str.isdigit, text)) and (current is not Section.NOTES or _is_title(text)):
            if sections:
                problems.append(
                    Problem(source.name, line.number, "This heading is unknown, so its section is ignored.")
                )
            current = None
        elif current:
            sections[current].append(line)
            if len(sections[current]) > limits.ROWS:
                raise limits.too_many_rows(source.name)
    return sections, problems


def _is_title(text: str) -> bool:
    return len(text.split()) <= 4 and not text.rstrip().endswith((".", "!", "?"))


def _with_underlining(source: Source) -> Iterator[tuple[TextLine, bool]]:
    numbered = map(TextLine._make, enumerate(chain(lines(source, encoding_of(source)), [""]), start=1))
    for line, following in pairwise(numbered):
        if not _UNDERLINE.fullmatch(line.text):
            yield line, bool(line.text.strip() and _UNDERLINE.fullmatch(following.text))

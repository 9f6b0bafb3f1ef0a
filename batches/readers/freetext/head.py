"""What a record says about the batch as a whole. Code copies it wherever a heading or a label marks it."""

import re
from itertools import takewhile
from typing import NamedTuple

from batches.readers.formats.text import fold

from . import tokens
from .blocks import Outline
from .slots import SlotPart, TextSpan
from .vocabulary import RECORD_HEADINGS

_CODE = r"[:#\s]+([\w/-]*\d(?:[\w/-]*\w)?)(?![\w/-]|[.,]\d)"
_TIME = r"(?:(?:T|,? (?:at )?)\d{1,2}:\d\d(?::\d\d)?(?: ?[ap]m\b)?(?: ?(?:Z|UTC|GMT)\b)?(?:[+-]\d\d:?\d\d)?)?"
_LABELS = {
    SlotPart.REFERENCE: re.compile(
        rf"\b(?:batch|run|price change)(?: (?:ref|reference|no|id|number)\.?)?{_CODE}", re.I
    ),
    SlotPart.EFFECTIVE: re.compile(
        rf"\b(?:effective|(?:took|takes?) effect|valid from)(?: from| on| date)?[:\s]+((?:{tokens.DATE}){_TIME})",
        re.IGNORECASE,
    ),
    SlotPart.RULEBOOK: re.compile(rf"\b(?:rules|rulebook){_CODE}", re.IGNORECASE),
}
_PERSON = re.compile(r"\W*(?:store\W*contacts?|prepared\W*by)\b", re.IGNORECASE)


class Head(NamedTuple):
    reference: TextSpan | None
    effective: TextSpan | None
    rulebook: TextSpan | None
    note: str | None


def head_of(outline: Outline) -> Head:
    reference, effective, rulebook = (_marked(outline, part) for part in _LABELS)
    return Head(reference, effective, rulebook, _note(outline))


def _marked(outline: Outline, part: SlotPart) -> TextSpan | None:
    text = outline.text
    if line := next((line for line in outline.lines_of(part) if line.of(text).strip()), None):
        return tokens.trimmed(text, line)
    found = {
        match[1]: TextSpan(*match.span(1))
        for line in outline.lines_of(SlotPart.UNKNOWN)
        if not tokens.decimals_in(text, line)
        for match in _LABELS[part].finditer(text, *line)
        if part is SlotPart.EFFECTIVE or not tokens.is_date(match[1])
    }
    return next(iter(found.values())) if len(found) == 1 else None


def _note(outline: Outline) -> str | None:
    """A record's own note is copied as it stands. Any other may run on into a signature."""
    notes, original = [], outline.document.text
    for block in outline.blocks:
        if block.part is SlotPart.NOTES:
            text = original if block.heading and fold(block.heading.of(original)) in RECORD_HEADINGS else outline.text
            lines = takewhile(lambda line: not _PERSON.match(line), (line.of(text) for line, _ in block.lines))
            notes.append("\n".join(map(str.rstrip, lines)).strip())
    return "\n".join(filter(None, notes)) or None

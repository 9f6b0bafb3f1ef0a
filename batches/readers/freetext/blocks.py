"""Cut a text at its headings, and blank all that a model must not see."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby, islice

from batches.readers.formats.text import fold

from . import privacy, tokens
from .columns import Header, header_on
from .document import Document
from .slots import SLOTS_IN, SlotPart, TextSpan
from .vocabulary import RECORD_HEADINGS, casts_doubt, is_personal, part_named, surfaces_in

_RULE = re.compile(r"[-=_*~+|:#–—\s]{3,}")
_DECORATED = re.compile(r"\s*(?:[-=*#~<\[]+.*|.*:)")
_NOTE = re.compile(
    r"\W*(?:\w+ )?(?:notes?|remarks?|comments?|n\.?b\.?)(?: (?:on|for|from) [\w ]{1,20})?:\s*(?=\S)", re.I
)
_LABEL = re.compile(r"\s*(\w[\w -]*):\s*\w")
_PAGE_NUMBER = re.compile(r"(?:^\W*|\s\s|\d\s)page(?: no)?[.:]? *\d+(?: ?(?:of|/) ?\d+)?(?:\W*$|\s\s)", re.IGNORECASE)
_HEADING_WORDS = 6


@dataclass
class TextBlock:
    part: SlotPart
    heading: TextSpan | None = None
    # A blank line is kept, since it ends a paragraph. Each row of a table has its header beside it.
    lines: list[tuple[TextSpan, Header | None]] = field(default_factory=list)
    # Another block has the same heading, as when a note imitates one.
    has_twin: bool = False


@dataclass
class Outline:
    document: Document
    blocks: list[TextBlock]
    # The text with private lines, columns and details blanked. Values are looked for in this.
    text: str
    # The same, less names as well. Only parts of this are sent.
    sendable: str
    # The lines that are blanked whole.
    withheld: frozenset[TextSpan]

    def lines_of(self, *parts: SlotPart) -> list[TextSpan]:
        return [line for block in self.blocks if block.part in parts for line, _ in block.lines]


def outline_of(document: Document) -> Outline:
    original, blocks = document.text, _blocks(document)
    # A report repeats its heading on each page, which is one run.
    runs = Counter(part for part, _ in groupby(block.part for block in blocks if block.heading))
    people: list[TextSpan] = []
    hidden: list[TextSpan] = []
    for block in blocks:
        block.has_twin = runs[block.part] > 1
        lines = [line for line, _ in block.lines]
        if block.part is SlotPart.PRIVATE:
            people += lines
            continue
        rows = [(line, header) for line, header in block.lines if header and line.of(original).strip()]
        hidden += [cell for line, header in rows for cell in header.private_cells(original, line)]
        headers = {line for _, header in rows for line in header.lines}
        people += privacy.contact_lines(original, [line for line in lines if line not in headers])
    text = privacy.blanked(original, people + hidden)
    details = [*privacy.private_details(text, document.lines), *privacy.wrapped_phones(original, document.lines)]
    text = privacy.blanked(text, details)
    mentions = privacy.mentions_of_people(text, (span.of(original) for span in people))
    return Outline(document, blocks, text, privacy.blanked(text, mentions), frozenset(people))


def _blocks(document: Document) -> list[TextBlock]:
    text, lines = document.text, document.lines
    blocks, header = [TextBlock(SlotPart.UNKNOWN)], None
    # The block that goes on after a note of one paragraph, or after a label such as "OPERATOR: JSMITH".
    resumed: TextBlock | None = None
    priced = (line for line in lines if tokens.decimals_in(text, line))
    shapes = {tokens.shape_of(code.of(text)) for line in priced for code in islice(tokens.codes_in(text, line), 1)}
    for line, following in zip(lines, [*lines[1:], TextSpan(0, 0)], strict=True):
        content, block = line.of(text), blocks[-1]
        if _RULE.fullmatch(content) and content != "--":
            continue
        if header and line in header.lines:
            block.lines.append((line, header))
            continue
        part = (resumed or block).part
        if (
            part in SLOTS_IN
            and (header or part is not SlotPart.UNKNOWN)
            and _is_page_header(document, line, part, shapes)
        ):
            continue
        is_free_text = part in (SlotPart.NOTES, SlotPart.PRIVATE) or block.part is SlotPart.NOTES
        found = None if is_free_text or fold(content) in RECORD_HEADINGS else header_on(text, line, following, part)
        underlined = bool(_RULE.fullmatch(following.of(text)))
        if found:
            header = found
            if resumed:
                blocks.append(TextBlock(resumed.part, resumed.heading))
            blocks[-1].lines.append((line, header))
            resumed = None
        elif block.part in SLOTS_IN and _names_a_person(content):
            blocks.append(TextBlock(SlotPart.PRIVATE, lines=[(line, None)]))
            resumed = block
        elif _is_heading(content, block.part, underlined=underlined):
            blocks.append(TextBlock(part_named(content), line))
            # A table goes on under a subheading, or under its own heading on a new page.
            header, resumed = header if blocks[-1].part in (SlotPart.UNKNOWN, part) else None, None
        elif block.part in SLOTS_IN and (label := _NOTE.match(content)) and not _starts_with_code(content):
            blocks.append(TextBlock(SlotPart.NOTES, lines=[(TextSpan(line.start + label.end(), line.end), None)]))
            resumed = block
        elif resumed and _ends_the_break(content, block.part):
            blocks.append(TextBlock(resumed.part, resumed.heading, [(line, header)]))
            resumed = None
        else:
            block.lines.append((line, header))
    return blocks


def _names_a_person(content: str) -> bool:
    label = _LABEL.match(content)
    return bool(label and is_personal(label[1])) and _is_heading(content, SlotPart.UNKNOWN, underlined=False)


def _ends_the_break(content: str, current: SlotPart) -> bool:
    if current is SlotPart.NOTES:
        return not content or _starts_with_code(content)
    # A person's details may run on, and a phone number starts like a code.
    return bool(tokens.decimals_in(content)) and _starts_with_code(content)


def _is_page_header(document: Document, line: TextSpan, part: SlotPart, shapes: set[str]) -> bool:
    """One that could be an item's row, or that says something about the rows under it, is kept as any other line."""
    text, content = document.text, line.of(document.text)
    is_numbered = _PAGE_NUMBER.search(content)
    if not (is_numbered or (document.line_of(line) in document.page_starts and tokens.dates_in(text, line))):
        return False
    if (tokens.decimals_in if is_numbered else tokens.prices_in)(text, line):
        return False
    names_an_item = any(tokens.shape_of(code.of(text)) in shapes for code in tokens.codes_in(text, line))
    return not (names_an_item or casts_doubt(content) or set(surfaces_in(content)) - {part})


def _is_heading(content: str, current: SlotPart, *, underlined: bool) -> bool:
    words = re.findall(r"[^\W_]+", content)
    if not 0 < len(words) <= _HEADING_WORDS or any(map(str.isdigit, content)) or content.endswith((".", "!", ",")):
        return False
    decorated = bool(_DECORATED.fullmatch(content)) and not content.lstrip().startswith(("- ", "* "))
    # A name in capitals must not end a list of contacts, nor a shout end a note.
    if current in (SlotPart.NOTES, SlotPart.PRIVATE):
        return underlined or (decorated and part_named(content) is not SlotPart.UNKNOWN)
    if underlined or decorated or fold(content) in (*RECORD_HEADINGS, "storecontact", "preparedby"):
        return True
    return content.isupper() and part_named(content) is not SlotPart.UNKNOWN


def _starts_with_code(content: str) -> bool:
    return tokens.looks_like_code(content.split(maxsplit=1)[0])

"""Find the text that no item accounts for and that could still change a verdict.

Whatever code withheld, skipped or misjudged ends up here, so that it cannot vanish behind an all-clear.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from . import privacy, tokens
from .blocks import TextBlock
from .entries import RecordEntry, looks_like_a_change
from .pieces import Plan
from .slots import SLOTS_IN, SlotPart, TextSpan
from .vocabulary import casts_doubt, is_about_prices, is_cost_heading, naming_words, says_nothing, surfaces_in

_WORD = re.compile(r"\w(?:[\w/.,-]*\w)?")


class Leftover(NamedTuple):
    line: int
    # Empty where it is private.
    text: str
    # The items that a person must hold it against. With none, it is a line of the batch that was not read.
    refs: frozenset[str]


@dataclass
class _Passage:
    span: TextSpan
    block: TextBlock
    # The rows of each, including those that come after it.
    section: list[RecordEntry]
    paragraph: list[RecordEntry]
    # The nearest row above it in its paragraph.
    row: RecordEntry | None
    # It stands in a section whose heading gives the rows their meaning.
    in_known_section: bool
    is_withheld: bool


def leftovers_of(
    plan: Plan, entries: list[RecordEntry], descriptions: Mapping[str, str], reference: str
) -> list[Leftover]:
    """`descriptions` has every item that was read, by its reference."""
    search = _Search(plan, entries, descriptions, reference)
    return [found for passage in search.passages() if (found := search.judge(passage))]


class _Search:
    def __init__(self, plan: Plan, entries: list[RecordEntry], descriptions: Mapping[str, str], reference: str) -> None:
        self.outline, self.document, self.reference = plan.outline, plan.outline.document, reference
        self.read = frozenset(descriptions)
        self.by_code = {ref.upper(): ref for ref in self.read}
        self.schemes = set(map(_scheme, self.read))
        self.by_word: dict[str, set[str]] = defaultdict(set)
        for ref, description in descriptions.items():
            for word in naming_words(description):
                self.by_word[word].add(ref)
        self.rows = {entry.span: entry for entry in entries if entry.is_row}
        # Sentences that the model could have made an item of.
        self.offered = {entry.span.start for entry in entries if not entry.is_row}
        head = [span for span in (plan.head.reference, plan.head.effective, plan.head.rulebook) if span]
        accounted = [entry.span for entry in entries if self._is_accounted_for(entry)]
        self.rest = privacy.blanked(self.outline.text, head + accounted)
        self.showable = privacy.blanked(self.outline.sendable, accounted)

    def _is_accounted_for(self, entry: RecordEntry) -> bool:
        """A surface may list items outside the batch. Any other entry counts only if it is shown beside an item."""
        if not self.read.isdisjoint(entry.refs):
            return True
        if not entry.is_row or (entry.part is SlotPart.UNKNOWN and not entry.fixed):
            return False
        # A remark that starts in capitals, or with an aisle's number, passes for a row.
        if _scheme(entry.refs[0]) not in self.schemes and not (entry.exact and tokens.looks_like_code(entry.refs[0])):
            return False
        is_change = bool(entry.loose) and looks_like_a_change(self.outline.text, entry.span)
        return not (is_change or self._coded(entry.span.of(self.outline.text)))

    def passages(self) -> list[_Passage]:
        found: list[_Passage] = []
        section: list[RecordEntry] = []
        paragraph: list[RecordEntry] = []
        row, heading, is_known = None, None, False
        for block in self.outline.blocks:
            if block.heading and block.heading != heading:
                heading = block.heading
                if block.part in (SlotPart.UNKNOWN, SlotPart.PRIVATE) and casts_doubt(heading.of(self.document.text)):
                    # A remark in capitals or between stars passes for a heading.
                    found.append(_Passage(heading, block, section, paragraph, row, is_known, is_withheld=False))
                section, paragraph, row = [], [], None
                is_known = block.part in SLOTS_IN and block.part is not SlotPart.UNKNOWN
            for line, header in block.lines:
                is_withheld = line in self.outline.withheld
                if not line.of(self.document.text).strip():
                    paragraph, row = [], None
                    continue
                if line in self.rows:
                    row = self.rows[line]
                    section.append(row)
                    paragraph.append(row)
                if (header and line in header.lines) or not (is_withheld or line.of(self.rest).strip()):
                    continue
                if found and not is_withheld and self._runs_on(found[-1], block, line):
                    found[-1].span = TextSpan(found[-1].span.start, line.end)
                else:
                    found.append(_Passage(line, block, section, paragraph, row, is_known, is_withheld))
        return found

    def _runs_on(self, last: _Passage, block: TextBlock, line: TextSpan) -> bool:
        """Wrapped text is judged and shown whole."""
        adjoins = last.block is block and last.span.end + 1 == line.start and last.span != block.heading
        return adjoins and not last.is_withheld and not tokens.looks_like_code(line.of(self.rest).split()[0])

    def judge(self, passage: _Passage) -> Leftover | None:
        span, block = passage.span, passage.block
        if passage.is_withheld:
            text = privacy.without_details(span.of(self.document.text))
            shown = "" if block.part is SlotPart.PRIVATE else text
        else:
            text, shown = span.of(self.rest), span.of(self.showable)
        line, shown = self.document.line_of(span), " ".join(shown.split())
        if block.part is SlotPart.PRIVATE and self._is_a_cost(block, text):
            return None
        was_offered = not self.offered.isdisjoint(range(*span))
        if not was_offered and self._lists_an_item(text):
            return Leftover(line, shown, frozenset())
        if not (refs := self.read & self._doubted(passage, text)):
            return None
        # Nobody can vouch for text that they are not shown.
        return Leftover(line, shown, refs if shown else frozenset())

    def _doubted(self, passage: _Passage, text: str) -> set[str] | frozenset[str]:
        is_priced, is_note = bool(tokens.decimals_in(text)), passage.block.part is SlotPart.NOTES
        # A signature has words of its own, so there only talk of prices counts.
        matters = not passage.is_withheld or is_priced or is_about_prices(text)
        named = self._coded(text)
        if matters and not named:
            named = {ref for word in naming_words(text) for ref in self.by_word.get(word, ())}
        is_remark = casts_doubt(text) or is_priced if passage.is_withheld else not says_nothing(text)
        if is_remark and (beside := self._beside(passage)) is not None:
            return named | beside or (self.read if is_priced and not is_note and not passage.row else set())
        if named or is_note:
            # A note about the batch as a whole is copied for people to read, and decides nothing.
            return named
        if is_priced or any(_scheme(code) in self.schemes for code in self._other_codes(text) if not code.isdigit()):
            return self.read
        if matters and casts_doubt(text):
            return {
                ref for row in passage.paragraph if row.span.start > passage.span.start for ref in row.refs
            } or self.read
        return set()

    def _beside(self, passage: _Passage) -> set[str] | None:
        """The items whose rows a remark stands among. An indented one goes on about the row above it."""
        row, rows, text = passage.row, passage.section, self.document.text
        line = self.document.lines[self.document.line_of(passage.span) - 1]
        is_indented = row and _indent(line.of(text)) > _indent(row.span.of(text))
        # Under a last row that is outside the batch, it may as well be a footnote to them all.
        if row and is_indented and (self.read.issuperset(row.refs) or row is not passage.paragraph[-1]):
            return set(row.refs)
        leads_in = passage.in_known_section and rows and rows[-1].span.start > passage.span.start
        return {ref for each in rows for ref in each.refs} if row or leads_in else None

    def _lists_an_item(self, text: str) -> bool:
        codes = list(self._other_codes(text))
        if tokens.decimals_in(text):
            return any(_scheme(code) in self.schemes for code in codes) or bool(codes and not self._coded(text))
        return bool(codes) and _scheme(codes[0]) in self.schemes and text.strip(" |\t").startswith(codes[0])

    def _is_a_cost(self, block: TextBlock, text: str) -> bool:
        if not (block.heading and is_cost_heading(block.heading.of(self.document.text))) or surfaces_in(text):
            return False
        return bool(self._coded(text)) or len(tokens.decimals_in(text)) < 2

    def _coded(self, text: str) -> set[str]:
        return {self.by_code[word] for word in _WORD.findall(text.upper()) if word in self.by_code}

    def _other_codes(self, text: str) -> Iterator[str]:
        codes = (span.of(text) for span in tokens.codes_in(text))
        return (code for code in codes if code.upper() not in self.by_code and code != self.reference)


def _scheme(code: str) -> str:
    """Digits alone are told from a year or an extension only by their number."""
    return "9" * len(code) if code.isdigit() else tokens.shape_of(code)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t|"))

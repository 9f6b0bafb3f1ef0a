"""Give each line or sentence to its item, and find the values whose meaning the layout fixes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

from batches.readers.values.codes import tidy_code

from . import tokens
from .blocks import Outline, TextBlock
from .columns import Header
from .slots import DATE_SLOTS, PRICE_SLOTS, SLOTS_IN, Slot, SlotPart, TextSpan
from .tokens import DATE, NOT_STATED, PRICE
from .vocabulary import casts_doubt, only_labels, scope_in

_VALUE = rf"(?:{PRICE})(?: (?-i:[A-Z]{{3}}))?|{NOT_STATED}"
_WAS, _NOW = r"was|from|old(?: price)?|previous(?:ly| price)?", r"to|now|new(?: price)?|-+>|→"
_CHANGE = re.compile(rf"(?<!\w)(?:{_WAS}):? +(?P<old>{_VALUE})[,;]? +(?:{_NOW}):? +(?P<new>{_VALUE})\.?$", re.I)
_LABELLED = re.compile(rf"(?<!\w)(?:{_WAS}|{_NOW}):? +\d+[.,]\d", re.IGNORECASE)
_SHOWN = re.compile(rf"(?P<label>\D*?)(?P<price>{_VALUE})(?P<link>\D*?)(?P<date>{DATE})?\.?", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:cancel|end|expire|withdraw|not\b|no\b|pending|propos|request|draft|if\b|when|buy)", re.I)
_NEGATION = re.compile("not|none|unconfirmed", re.IGNORECASE)
_AFTERTHOUGHT = re.compile(r"(?:P\.?)+S\.?|N\.?B\.?|FYI")
_FIRST_WORD = re.compile(r"[\s*•|]*(?:- )?([^\s|]+?)[:,;]?(?=[\s|]|$)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\bNo\.)(?<!\b[SM][tr]\.)\s+|\n(?=\s*(?:[-*•>]|[\w/-]*\d[\w/-]*[:\s]))")


@dataclass
class RecordEntry:
    """A line or a sentence about an item."""

    span: TextSpan
    part: SlotPart
    # Several where a sentence names several. None for text that is about no item.
    refs: tuple[str, ...] = ()
    # What must be sent along for it to make sense: a heading, a header, or the sentence that leads in.
    context: tuple[TextSpan, ...] = ()
    # Where the layout says that each value is. An empty span says that the item has none.
    fixed: dict[Slot, TextSpan] = field(default_factory=dict)
    # Values that may be somewhere in it.
    loose: tuple[Slot, ...] = ()
    # The layout accounts for all of it, so no person need look.
    exact: bool = False
    # It is a whole line that stands alone, not a sentence.
    is_row: bool = False
    is_batch_line: bool = False
    # It stands under a heading that says nothing to code.
    aside: bool = False


def entries_of(outline: Outline, more_refs: Collection[str] = ()) -> list[RecordEntry]:
    """`more_refs` are codes that do not look like codes, such as 417 or APPLES."""
    named = [tokens.whole_word(ref) for ref in more_refs]
    entries: list[RecordEntry] = []
    after_batch = False
    for block in outline.blocks:
        if block.part not in SLOTS_IN:
            continue
        context = (block.heading,) if block.heading else ()
        rows = [(line, _row(outline, line, header, block, context)) for line, header in block.lines]
        found: list[RecordEntry] = []
        for is_prose, group in groupby(rows, key=lambda pair: pair[1] is None):
            if is_prose:
                found += _prose(outline.text, [line for line, _ in group], block.part, context, named)
            else:
                found += [entry for _, entry in group if entry and entry.refs]
        if block.part is SlotPart.UNKNOWN and block.heading:
            for entry in found:
                # The batch may go on under a subheading, such as "Dairy".
                goes_on = after_batch and not entry.fixed and looks_like_a_change(outline.text, entry.span)
                entry.aside = not (entry.is_batch_line or goes_on)
        else:
            after_batch = block.part is SlotPart.ITEMS
        entries += found
    return entries


def looks_like_a_change(text: str, span: TextSpan) -> bool:
    return bool(_LABELLED.search(text, *span)) or len(tokens.decimals_in(text, span)) > 1


def _row(
    outline: Outline, line: TextSpan, header: Header | None, block: TextBlock, context: tuple[TextSpan, ...]
) -> RecordEntry | None:
    """A line that stands alone: a row of a table, or a line under a known heading that starts with a code."""
    text, original, part = outline.text, outline.document.text, block.part
    if not line.of(text).strip():
        return None
    if header and line in header.lines:
        return RecordEntry(line, part)
    if header and (cells := header.cells(original, line)):
        entry = _table_row(text, RecordEntry(line, part, context=(*context, header.span)), header, cells)
    elif (ref := _leading_ref(text, line)) and (part is not SlotPart.UNKNOWN or _has_slipped(outline, line, header)):
        entry = RecordEntry(line, part, (tidy_code(ref.of(text)),), (*context, header.span) if header else context)
        entry.fixed = {} if part is SlotPart.UNKNOWN else _labelled(text, TextSpan(ref.end, line.end), part)
        entry.loose, entry.exact = () if entry.fixed else SLOTS_IN[part], bool(entry.fixed)
    else:
        return None
    slots = header.slots if header else ()
    entry.is_row, entry.is_batch_line = True, part is SlotPart.ITEMS or Slot.BATCH in slots
    # A quoted table is an earlier message's, and the reply may say that it no longer holds.
    if outline.document.line_of(line) in outline.document.quoted:
        entry.exact = False
    # Under an unknown heading, a table of tags and tills could be last week's, or a rival's.
    if block.has_twin if part is not SlotPart.UNKNOWN else not entry.is_batch_line:
        entry.exact = False
    if header and block.heading and header.span < block.heading and part is SlotPart.UNKNOWN:
        entry.exact = False
    return entry if entry.refs else None


def _has_slipped(outline: Outline, line: TextSpan, header: Header | None) -> bool:
    return header is not None and (header.separator in line.of(outline.document.text).strip())


def _leading_ref(text: str, line: TextSpan) -> TextSpan | None:
    if not (first := _FIRST_WORD.match(text, *line)):
        return None
    word = tidy_code(first[1])
    plain = (word.isupper() or word.isdigit()) and not _AFTERTHOUGHT.fullmatch(word)
    is_ref = tokens.looks_like_code(word) or (plain and tokens.decimals_in(text, TextSpan(first.end(), line.end)))
    return TextSpan(*first.span(1)) if is_ref else None


def _table_row(text: str, entry: RecordEntry, header: Header, cells: list[TextSpan]) -> RecordEntry:
    entry.fixed = {slot: cell for slot, cell in zip(header.slots, cells, strict=True) if slot}
    ref = entry.fixed.pop(Slot.ITEM_REF, None) or _leading_ref(text, entry.span)
    code = tidy_code(ref.of(text)) if ref else ""
    priced = any(tokens.is_price(entry.fixed[slot].of(text)) for slot in PRICE_SLOTS if slot in entry.fixed)
    if code and " " not in code and (priced or tokens.looks_like_code(code)):
        entry.refs = (code,)
    for slot in DATE_SLOTS:
        if slot in entry.fixed and not tokens.is_date(entry.fixed[slot].of(text)):
            entry.fixed[slot] = TextSpan(0, 0)
    unexplained = [cell for cell, slot in zip(cells, header.slots, strict=True) if not slot]
    has_more = any(tokens.decimals_in(text, cell) or tokens.dates_in(text, cell) for cell in unexplained)
    if has_more:
        entry.loose = tuple(slot for slot in SLOTS_IN[entry.part] if slot not in entry.fixed)
    remarks = " ".join(cell.of(text) for cell in unexplained)
    entry.exact = not (has_more or casts_doubt(remarks))
    if Slot.PROMOTION in entry.fixed and tokens.is_price(entry.fixed[Slot.PROMOTION].of(text)):
        # A status beside a promotion may say that it does not run.
        scoped = Slot.SCOPE in entry.fixed and scope_in(entry.fixed[Slot.SCOPE].of(text))
        entry.exact &= bool(scoped) and not any(cell.of(text).strip() for cell in unexplained)
    return entry


def _labelled(text: str, rest: TextSpan, part: SlotPart) -> dict[Slot, TextSpan]:
    """The values of a line whose every word is accounted for. Anything more could change what they mean."""
    rest = tokens.trimmed(text, rest)
    if part is SlotPart.ITEMS:
        change = _CHANGE.search(text, *rest)
        if not change or _LABELLED.search(text, rest.start, change.start()):
            return {}
        description = tokens.trimmed(text, TextSpan(rest.start + (text[rest.start] == ":"), change.start()))
        return {
            Slot.DESCRIPTION: description,
            Slot.PREVIOUS: TextSpan(*change.span("old")),
            Slot.BATCH: TextSpan(*change.span("new")),
        }
    if part is SlotPart.PROMOTIONS:
        prices, content = tokens.prices_in(text, rest), rest.of(text)
        plain = (
            len(prices) == 1 and scope_in(content) and not (_CONDITION.search(content) or tokens.dates_in(text, rest))
        )
        return {Slot.PROMOTION: prices[0], Slot.SCOPE: rest} if plain else {}
    shown = _SHOWN.fullmatch(text, *rest)
    if not shown or not only_labels(shown["label"] + " " + shown["link"], part) or _NEGATION.search(shown["label"]):
        return {}
    price, stamp = SLOTS_IN[part]
    dated = shown["date"] and not _NEGATION.search(shown["link"])
    return {price: TextSpan(*shown.span("price")), stamp: TextSpan(*shown.span("date")) if dated else TextSpan(0, 0)}


def _prose(
    text: str, lines: list[TextSpan], part: SlotPart, context: tuple[TextSpan, ...], named: list[re.Pattern[str]]
) -> Iterator[RecordEntry]:
    """A sentence that names no item goes on about the last one in its paragraph."""
    lead: tuple[TextSpan, ...] = ()
    for is_blank, paragraph in groupby(lines, key=lambda line: not line.of(text).strip()):
        if is_blank:
            continue
        refs: tuple[str, ...] = ()
        for sentence in _sentences(text, list(paragraph), by_line=part is not SlotPart.UNKNOWN):
            found = chain(tokens.codes_in(text, sentence), *(tokens.spans_of(ref, text, sentence) for ref in named))
            own = tuple(dict.fromkeys(span.of(text) for span in sorted(found)))
            has_value = tokens.decimals_in(text, sentence) or tokens.dates_in(text, sentence)
            if own or has_value:
                refs = own or refs
                yield RecordEntry(sentence, part, refs, context + lead, loose=SLOTS_IN[part])
            else:
                lead = lead if refs else (sentence,)
                yield RecordEntry(sentence, part, refs, context, loose=SLOTS_IN[part])


def _sentences(text: str, lines: list[TextSpan], *, by_line: bool) -> Iterator[TextSpan]:
    if by_line:
        yield from lines
        return
    start, end = lines[0].start, lines[-1].end
    for gap in _SENTENCE_END.finditer(text, start, end):
        # A wrapped line can start with a price or a date as well as with a code.
        if gap[0] == "\n" and text[gap.start() - 1] not in ".!?" and not _starts_afresh(text, TextSpan(gap.end(), end)):
            continue
        yield TextSpan(start, gap.start())
        start = gap.end()
    yield TextSpan(start, end)


def _starts_afresh(text: str, rest: TextSpan) -> bool:
    word = text[rest.start : min(rest.end, rest.start + 120)].split(maxsplit=1)[0]
    return word[0] in "-*•>" or tokens.looks_like_code(word.rstrip(":"))

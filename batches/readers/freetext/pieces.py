"""Choose what the model is shown, and share it out so that no reply has to be long."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from batches.readers.source import Refusal, Source, quoted

from . import tokens
from .blocks import Outline, outline_of
from .document import Document, read_document
from .entries import RecordEntry, entries_of
from .head import Head, head_of
from .slots import Slot, SlotPart, TextSpan

CHARACTERS = 40_000
_PRICES_NEEDED = {Slot.BATCH, Slot.SHELF, Slot.POS, Slot.DIGITAL}


class Piece(NamedTuple):
    """All that a record says about some of its items."""

    text: str
    # Those that code knows to be in the batch.
    batch_refs: tuple[str, ...]
    # A true reply lists no more items, and no more promotions for any of them.
    most_items: int
    most_promotions: int


@dataclass
class Plan:
    outline: Outline
    head: Head
    # Every price has a known place, so sections with unknown headings are not needed.
    laid_out: bool
    pieces: list[Piece]

    def entries(self, more_refs: Collection[str] = ()) -> list[RecordEntry]:
        return [entry for entry in entries_of(self.outline, more_refs) if not (self.laid_out and entry.aside)]


def plan_reading(source: Source, items_per_piece: int) -> Plan:
    outline = outline_of(read_document(source))
    entries, head = entries_of(outline), head_of(outline)
    placed = {slot for e in entries for slot in (e.fixed or (e.loose if e.part is not SlotPart.UNKNOWN else ()))}
    plan = Plan(outline, head, placed >= _PRICES_NEEDED, [])
    entries = [entry for entry in entries if not (plan.laid_out and entry.aside)]

    by_ref = defaultdict(list)
    for entry in entries:
        for ref in entry.refs:
            by_ref[ref].append(entry)
    batch = {ref for entry in entries if entry.is_batch_line for ref in entry.refs}
    refs = [ref for ref, own in by_ref.items() if ref in batch or any(may_list_an_item(plan, e) for e in own)]
    chosen = set(refs)
    others = [entry for entry in entries if chosen.isdisjoint(entry.refs) and _may_be_needed(plan, entry)]
    if not refs and not any(tokens.prices_in(outline.text, entry.span) for entry in others):
        raise _nothing_to_read(outline.document)

    for start in range(0, len(refs) or 1, items_per_piece):
        share = refs[start : start + items_per_piece]
        shown = [entry for ref in share for entry in by_ref[ref]] + (others if start == 0 else [])
        text = _text(outline, shown)
        if len(text) > CHARACTERS:
            raise Refusal(source.name, "The text is long, and its items cannot be told apart by their codes. Split it.")
        plan.pieces.append(Piece(text, tuple(ref for ref in share if ref in batch), *_bounds(outline.text, shown)))
    return plan


def _bounds(text: str, entries: list[RecordEntry]) -> tuple[int, int]:
    """In prose, 417 or APPLES could be an item's code, and any price could be a promotion."""
    refs = {ref for entry in entries for ref in entry.refs}
    unplaced = {word for entry in entries if not entry.is_row for word in tokens.possible_refs_in(text, entry.span)}
    promotions: Counter[str] = Counter()
    for entry in entries:
        loose = tokens.prices_in(text, entry.span) if Slot.PROMOTION in entry.loose else ()
        for ref in entry.refs or ("",):
            promotions[ref] += (Slot.PROMOTION in entry.fixed) + len(loose)
    return max(1, len(refs | unplaced)), max([1, *promotions.values()])


def _nothing_to_read(document: Document) -> Refusal:
    if priced := tokens.decimals_in(document.text):
        message = (
            "The only prices are in notes, in text about costs or people, or in rows that do not fit their columns. "
            "None can be sent to a model. Put the items under one line of column names."
        )
        return Refusal(document.name, message, document.line_of(priced[0]))
    if attached := [each.name for each in document.attachments if each.may_hold_items]:
        message = f"The e-mail's text has no prices. Save its attachment {quoted(attached[0])}, and send that."
        return Refusal(document.name, message)
    return Refusal(
        document.name, "The text has no prices, so there is nothing to read. Check that it is the right file."
    )


def may_list_an_item(plan: Plan, entry: RecordEntry) -> bool:
    find = tokens.decimals_in if plan.laid_out else tokens.prices_in
    text = plan.outline.text
    return Slot.BATCH in entry.loose and any(span.of(text) not in entry.refs for span in find(text, entry.span))


def _may_be_needed(plan: Plan, entry: RecordEntry) -> bool:
    """Text about no known item: it may give the batch's reference or day, or an item with an unusual code."""
    text = plan.outline.text
    if entry.part is not SlotPart.UNKNOWN or entry.fixed:
        return False
    if not plan.laid_out:
        return any(map(str.isdigit, entry.span.of(text)))
    return bool(
        (entry.refs and not plan.head.reference) or (tokens.dates_in(text, entry.span) and not plan.head.effective)
    )


def _text(outline: Outline, entries: list[RecordEntry]) -> str:
    spans: set[TextSpan] = {span for entry in entries for span in (*entry.context, entry.span)}
    parts, end = [], 0
    for span in sorted(spans):
        if content := span.of(outline.sendable).rstrip():
            gap = outline.text[end : span.start]
            parts += ["\n\n" if "\n\n" in gap else "\n" if "\n" in gap else " ", content]
            end = span.end
    # The first line keeps its indent, since it may be a header over columns.
    return "".join(parts[1:]).strip("\n")

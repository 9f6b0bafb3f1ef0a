"""Make a record out of the model's replies: its items are those that the text has, whatever the replies list."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from batches.readers import limits
from batches.readers.records.record import Record, settled_decimal
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.tables.batches import ParsedBatch, ParsedItem, frame_of_items, require_items
from batches.readers.tables.price_lists import PriceList, frame_of
from batches.readers.tables.promotions import PromotionRows
from batches.readers.values.codes import tidy_code
from batches.readers.values.dates import NotADate, date_order, parse_moment
from rulebooks.terms import SURFACES, Flag, Surface

from . import tokens
from .entries import RecordEntry, looks_like_a_change
from .grounding import GroundedItem, ItemGrounding, Spelling
from .leftovers import Leftover, leftovers_of
from .pieces import Plan, may_list_an_item
from .prompt import CopiedItem, Reply
from .slots import Slot, SlotPart, TextSpan

_PLAUSIBLE_REF = re.compile(r"[\w/.-]{1,40}")
# More unusual codes than this are not looked for in prose.
_ODD_REFS = 200
_NAMED_ITEMS = 3
_MISREAD = (Flag.MODEL_READ, Flag.MISREAD)


@dataclass
class LlmRecord:
    record: Record
    items: list[GroundedItem]
    # The batch's reference or day is the model's choice among the text's codes and dates.
    head_unconfirmed: bool

    @property
    def needs_confirmation(self) -> bool:
        return self.head_unconfirmed or any(Flag.READING_UNCONFIRMED in found.item.marks for found in self.items)

    def confirmed(self, misread: Collection[str]) -> Record:
        """The record once a person has held it against its text, and named the items that they found wrong."""
        items, problems = [], list(self.record.batch.problems)
        for item in (found.item for found in self.items):
            marks = tuple(mark for mark in item.marks if mark is not Flag.READING_UNCONFIRMED)
            if item.item_ref in misread:
                problems.append(
                    Problem(self.record.batch.file, item.line, f"{item.item_ref}: A person found it misread.")
                )
                items.append(ParsedItem(item.item_ref, item.description, None, None, item.line, marks=_MISREAD))
            else:
                items.append(item._replace(marks=marks))
        kept = [found for found in self.items if found.item.item_ref not in misread]
        batch = replace(self.record.batch, frame=frame_of_items(items), problems=problems)
        return replace(
            self.record, batch=batch, surfaces=_surfaces(batch.file, kept), promotions=_promotions(batch.file, kept)
        )

    def items_json(self) -> list[dict[str, Any]]:
        return [
            {
                "item_ref": found.item.item_ref,
                "description": found.item.description,
                "unconfirmed": Flag.READING_UNCONFIRMED in found.item.marks,
                "values": [value._asdict() for value in found.values],
                "promotion_scopes": [row.terms.scope for row in found.promotions],
                "passages": [{"line": line, "text": text} for line, text in found.passages],
                "problems": [problem.message for problem in found.problems],
            }
            for found in self.items
        ]


def assemble(plan: Plan, replies: Sequence[Reply], currency_code: str = "") -> LlmRecord:
    return _Assembly(plan, replies, currency_code).record()


def _surfaces(file: str, items: list[GroundedItem]) -> dict[Surface, PriceList]:
    readings = {s: [found.readings[s] for found in items if s in found.readings] for s in SURFACES}
    return {surface: PriceList(file, "text", frame_of(own)) for surface, own in readings.items() if own}


def _promotions(file: str, items: list[GroundedItem]) -> PromotionRows:
    return PromotionRows(file, rows=[row for found in items for row in found.promotions])


def _told(leftover: Leftover) -> str:
    if not leftover.text:
        return "The line may be about an item, but it stands in text about people or costs, which is not read."
    if not leftover.refs:
        return f'The line looks like an item, but its section is not read: "{leftover.text}"'
    about = ", ".join(sorted(leftover.refs)) if len(leftover.refs) <= _NAMED_ITEMS else f"{len(leftover.refs):,} items"
    return f'No value was read from this text, which may be about {about}: "{leftover.text}"'


class _Assembly:
    def __init__(self, plan: Plan, replies: Sequence[Reply], currency_code: str) -> None:
        self.plan, self.first, self.text, self.document = plan, replies[0], plan.outline.text, plan.outline.document
        self.copies: dict[str, list[CopiedItem]] = defaultdict(list)
        for item in (item for reply in replies for item in reply.items):
            self.copies[tidy_code(item.item_ref)].append(item)
        odd = [ref for ref in self.copies if _PLAUSIBLE_REF.fullmatch(ref) and not tokens.looks_like_code(ref)]
        self.entries = plan.entries(() if plan.laid_out else [r for r in odd if r.isdigit() or r.isupper()][:_ODD_REFS])
        self.by_ref: dict[str, list[RecordEntry]] = defaultdict(list)
        for entry in self.entries:
            for ref in entry.refs:
                self.by_ref[ref].append(entry)
        self.spelling = self.settle_spelling(currency_code)
        self.batch, self.head_unconfirmed = ParsedBatch(self.document.name), False

    def record(self) -> LlmRecord:
        batch, head, name = self.batch, self.plan.head, self.document.name
        reference = head.reference or self.copied_head("batch's reference", self.first.batch_ref)
        batch.reference = " ".join(reference.of(self.text).split())[: limits.CODE_CHARACTERS] if reference else None
        effective = head.effective or self.copied_head("effective day", self.first.effective_from)
        batch.effective_from, batch.effective_at = self.moment(effective)
        items = sorted(self.items(), key=lambda found: found.item.line)
        batch.problems += [problem for found in items for problem in found.problems]
        self.report_the_rest(items)
        batch.frame = frame_of_items(found.item for found in items)
        require_items(batch)
        rulebook = head.rulebook.of(self.text) if head.rulebook else ""
        record = Record(
            batch=batch,
            rulebook_id=re.split(r"\s*(?:--|[–—])|\s-\s", rulebook)[0] or None,
            rulebook_line=self.document.line_of(head.rulebook) if head.rulebook else None,
            note=head.note,
            surfaces=_surfaces(name, items),
            promotions=_promotions(name, items),
        )
        return LlmRecord(record, items, self.head_unconfirmed)

    def settle_spelling(self, currency_code: str) -> Spelling:
        prices = (price for entry in self.entries for price in tokens.decimals_in(self.text, entry.span))
        lines = {price.of(self.text): self.document.line_of(price) for price in prices}
        mark = settled_decimal(self.document.name, lines, currency_code)
        dates = (day.of(self.text) for day in tokens.dates_in(self.text))
        return Spelling(mark, date_order(dates), currency_code)

    def copied_head(self, what: str, copied: str | None) -> TextSpan | None:
        if not copied or tokens.is_unstated(copied):
            return None
        pattern = tokens.whole_word(copied.strip()[: limits.CODE_CHARACTERS])
        prose = (entry.span for entry in self.entries if entry.part is SlotPart.UNKNOWN and not entry.fixed)
        if match := next(filter(None, (pattern.search(self.text, *span) for span in prose)), None):
            self.head_unconfirmed = True
            return TextSpan(*match.span())
        self.problem(None, f"What the model gave for the {what} is not printed as that, and is not used.")
        return None

    def moment(self, span: TextSpan | None) -> tuple[date | None, datetime | None]:
        try:
            return parse_moment(span.of(self.text), self.spelling.date_order) if span else (None, None)
        except NotADate as error:
            if span and tokens.is_unstated(span.of(self.text)):
                return None, None
            line = self.document.line_of(span) if span else None
            raise Refusal(self.document.name, f"The effective date {error}. Write it as yyyy-mm-dd.", line) from None

    def items(self) -> Iterator[GroundedItem]:
        listed = {ref for ref, copies in self.copies.items() if self.is_in_batch(ref, copies[0])}
        for ref in self.copies.keys() - listed:
            named = quoted(ref) if _PLAUSIBLE_REF.fullmatch(ref) else "an item"
            self.problem(None, f"The model listed {named}, which the record does not have in the batch. It is dropped.")
        self.batch.problems.sort(key=lambda problem: problem.message)
        shapes = set(map(tokens.shape_of, listed))
        for ref, entries in self.by_ref.items():
            grounding = ItemGrounding(self.plan.outline, self.spelling, ref, entries)
            if ref in listed:
                copy, *others = self.copies[ref]
                differ = any(other != copy for other in others)
                yield (
                    grounding.left_out("The model listed it twice, differently.") if differ else grounding.ground(copy)
                )
            elif any(entry.is_batch_line for entry in entries):
                yield grounding.left_out("The model's reply leaves out this line of the batch.")
            elif ref != self.batch.reference and (mentions := self.unexplained_mentions(ref, listed, shapes)):
                if any(looks_like_a_change(self.text, entry.span) for entry in mentions):
                    yield grounding.left_out("This looks like a price change, and the model's reply leaves it out.")
                else:
                    self.problem(mentions[0].span, f"{quoted(ref)} has a price, but was not read as part of the batch.")

    def is_in_batch(self, ref: str, copy: CopiedItem) -> bool:
        entries = self.by_ref.get(ref, [])
        if any(entry.is_batch_line for entry in entries):
            return True
        changed = bool(copy.batch_price or copy.previous_price)
        return changed and ref != self.batch.reference and any(may_list_an_item(self.plan, e) for e in entries)

    def unexplained_mentions(self, ref: str, listed: set[str], shapes: set[str]) -> list[RecordEntry]:
        """Beside a listed item, a code of another shape is part of its name, as in "Vitamin B12"."""
        priced = [e for e in self.by_ref[ref] if Slot.BATCH in e.loose and tokens.decimals_in(self.text, e.span)]
        return [entry for entry in priced if tokens.shape_of(ref) in shapes or listed.isdisjoint(entry.refs)]

    def report_the_rest(self, items: list[GroundedItem]) -> None:
        """Text that no item accounts for goes to a person, or keeps the batch from being clear."""
        orphans = set()
        for entry in self.entries:
            orphan = Slot.BATCH in entry.loose and set(entry.refs) <= {self.batch.reference}
            if orphan and looks_like_a_change(self.text, entry.span):
                orphans.add(self.document.line_of(entry.span))
                self.unread(entry.span, "The line has a price but no item reference, so it cannot be checked.")
        descriptions = {found.item.item_ref: found.item.description for found in items}
        doubted: set[str] = set()
        for leftover in leftovers_of(self.plan, self.entries, descriptions, self.batch.reference or ""):
            doubted |= leftover.refs
            self.batch.unread_rows += not (leftover.refs or leftover.line in orphans)
            self.batch.problems.append(Problem(self.document.name, leftover.line, _told(leftover)))
        for found in items:
            if found.item.item_ref in doubted and Flag.READING_UNCONFIRMED not in found.item.marks:
                found.item = found.item._replace(marks=(*found.item.marks, Flag.READING_UNCONFIRMED))
        for name, may_hold_items in self.document.attachments:
            if may_hold_items:
                self.unread(None, f"The attachment {quoted(name)} is not read, and may hold items. Send it by itself.")
            else:
                self.problem(None, f"The picture {quoted(name)} is taken for a logo, and is not read.")

    def unread(self, span: TextSpan | None, message: str) -> None:
        self.batch.unread_rows += 1
        self.problem(span, message)

    def problem(self, span: TextSpan | None, message: str) -> None:
        self.batch.problems.append(Problem(self.document.name, self.document.line_of(span) if span else None, message))

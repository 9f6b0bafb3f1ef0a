"""Hold one item's copied values against the text. A value counts only where it is printed, in that item's entry."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from batches.readers import limits
from batches.readers.source import Problem, quoted
from batches.readers.tables.batches import ParsedItem
from batches.readers.tables.cells import description_in
from batches.readers.tables.price_lists import PriceRow
from batches.readers.tables.promotions import PromotionRow
from batches.readers.values.dates import NotADate, parse_date
from batches.readers.values.prices import NotAPrice, parse_price
from rulebooks.money import Money
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Flag, Scope, Surface

from . import tokens
from .blocks import Outline
from .entries import RecordEntry
from .prompt import CopiedItem, CopiedPromotion
from .slots import DATE_SLOTS, SURFACE_SLOTS, Slot, SlotPart, TextSpan
from .vocabulary import scope_in, surfaces_in

_SURFACE_OF = {Slot.SHELF: SlotPart.SHELF, Slot.POS: SlotPart.POS, Slot.DIGITAL: SlotPart.DIGITAL}


class Spelling(NamedTuple):
    """How the whole record writes prices and dates."""

    decimal: str
    date_order: str | None
    currency_code: str


class Value(NamedTuple):
    """Where an accepted value is printed. Both are counted from 1."""

    field: Slot
    printed: str
    line: int
    column: int


@dataclass
class GroundedItem:
    item: ParsedItem
    # What the record says about it, less private details, each with its line.
    passages: list[tuple[int, str]]
    readings: dict[Surface, PriceRow] = field(default_factory=dict)
    promotions: list[PromotionRow] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


class _Misread(Exception):
    def __init__(self, message: str, near: TextSpan) -> None:
        super().__init__(message)
        self.near = near


class ItemGrounding:
    def __init__(self, outline: Outline, spelling: Spelling, ref: str, entries: list[RecordEntry]) -> None:
        self.text, self.document, self.spelling = outline.text, outline.document, spelling
        self.ref, self.entries = ref[: limits.CODE_CHARACTERS], entries
        self.home = next((entry for entry in entries if entry.is_batch_line), entries[0]).span
        passages = [(self.document.line_of(e.span), " ".join(e.span.of(outline.sendable).split())) for e in entries]
        item = ParsedItem(self.ref, "", None, None, self.document.line_of(self.home), marks=(Flag.MODEL_READ,))
        self.found = GroundedItem(item, passages)
        self.taken: dict[Slot, TextSpan] = {}

    def left_out(self, message: str) -> GroundedItem:
        self._describe(None)
        self._doubt(_Misread(message, self.home))
        return self.found

    def ground(self, copied: CopiedItem) -> GroundedItem:
        self._describe(copied.description)
        self._batch_prices(copied)
        for surface, (price, stamp) in SURFACE_SLOTS.items():
            self._surface(surface, getattr(copied, price), getattr(copied, stamp))
        self._promotions(copied.promotions)
        if not all(entry.exact for entry in self.entries):
            self._mark(Flag.READING_UNCONFIRMED)
        return self.found

    def _describe(self, copied: str | None) -> None:
        """A description decides nothing, so one that is not found is only left blank."""
        fixed = [
            entry.fixed[Slot.DESCRIPTION].of(self.text) for entry in self.entries if Slot.DESCRIPTION in entry.fixed
        ]
        copied = " ".join((copied or "").split())
        printed = any(copied in passage for _, passage in self.found.passages)
        self.found.item = self.found.item._replace(description=description_in(fixed[0] if fixed else copied * printed))

    def _batch_prices(self, copied: CopiedItem) -> None:
        for slot, printed_as in ((Slot.PREVIOUS, "previous_printed"), (Slot.BATCH, "batch_printed")):
            try:
                if len({tokens.digits_of(span.of(self.text)) for span in self._stated(slot)}) > 1:
                    self.found.item = self.found.item._replace(conflicting=True)
                    raise _Misread(f"The record gives different values for the {slot.label}.", self.home)
                if span := self._locate(slot, getattr(copied, slot)):
                    changes = {slot.value: self._price(slot, span), printed_as: span.of(self.text)}
                    self.found.item = self.found.item._replace(**changes)  # type: ignore[arg-type]
            except _Misread as error:
                self._doubt(error)

    def _surface(self, surface: Surface, copied_price: str | None, copied_date: str | None) -> None:
        price, stamp = SURFACE_SLOTS[surface]
        try:
            rivals = [self._reading(price, span, keep=False) for span in self._stated(price)]
            if len({rival.price for rival in rivals}) > 1:
                conflict = tuple(sorted({(rival.line, rival.printed) for rival in rivals}))
                self.found.readings[surface] = PriceRow(self.ref, None, conflict[0][0], "", None, True, conflict)
                return
            span, day = self._locate(price, copied_price), self._day(stamp, copied_date)
            if span:
                self.found.readings[surface] = self._reading(price, span)._replace(stamped_on=day)
            elif blank := next((entry for entry in self.entries if price in entry.fixed), None):
                printed = blank.fixed[price].of(self.text)
                self.found.readings[surface] = PriceRow(self.ref, None, self.document.line_of(blank.span), printed, day)
        except _Misread as error:
            line = self._report(error)
            self.found.readings[surface] = PriceRow(self.ref, None, line, "", spoiled=True)

    def _promotions(self, copied: list[CopiedPromotion]) -> None:
        """One that goes unread could hide a promotion that is not live, so each printed one must be in the reply."""
        unread = [e for e in self.entries if Slot.PROMOTION in e.fixed and self._is_stated(e.fixed[Slot.PROMOTION])]
        printed = list(unread)
        try:
            for promotion in dict.fromkeys(copied):
                scope = Scope(promotion.scope)
                same = [entry for entry in printed if self._is_this_promotion(entry, promotion.price, scope)]
                unread = [entry for entry in unread if entry not in same]
                span = same[0].fixed[Slot.PROMOTION] if same else self._search(Slot.PROMOTION, promotion.price)
                terms = PromotionTerms(self._price(Slot.PROMOTION, span), scope)
                self.found.promotions.append(
                    PromotionRow(self.ref, terms, self.document.line_of(span), span.of(self.text))
                )
            if unread:
                raise _Misread("The model's reply leaves out this promotion.", unread[0].span)
        except _Misread as error:
            self._doubt(error)

    def _is_this_promotion(self, entry: RecordEntry, price: str, scope: Scope) -> bool:
        stated_scope = scope_in(entry.fixed[Slot.SCOPE].of(self.text)) if Slot.SCOPE in entry.fixed else None
        return stated_scope in (None, scope) and self._is_copy(Slot.PROMOTION, price, entry.fixed[Slot.PROMOTION])

    def _stated(self, slot: Slot) -> list[TextSpan]:
        return [
            entry.fixed[slot] for entry in self.entries if slot in entry.fixed and self._is_stated(entry.fixed[slot])
        ]

    def _is_stated(self, span: TextSpan) -> bool:
        return not tokens.is_unstated(span.of(self.text))

    def _locate(self, slot: Slot, copied: str | None) -> TextSpan | None:
        stated = self._stated(slot)
        if copied is None or tokens.is_unstated(copied):
            # Without its date a tag is only unconfirmed, which claims less.
            if stated and slot not in DATE_SLOTS:
                raise _Misread(f"The model's reply leaves out the {slot.label}.", stated[0])
            return None
        if slot in DATE_SLOTS and not stated and not any(map(str.isdigit, copied)):
            return None  # Words such as "not confirmed".
        if not stated:
            return self._search(slot, copied)
        if span := next((span for span in stated if self._is_copy(slot, copied, span)), None):
            return span
        raise _Misread(
            f"The model gave {_shown(copied)} for the {slot.label}, which is not what is printed.", stated[0]
        )

    def _search(self, slot: Slot, copied: str) -> TextSpan:
        find = tokens.dates_in if slot in DATE_SLOTS else tokens.prices_in
        spans = [
            span
            for entry in self._may_hold(slot)
            for span in find(self.text, entry.span)
            if self._is_copy(slot, copied, span) and span not in entry.fixed.values()
        ]
        if not spans:
            message = f"The model gave {_shown(copied)} for the {slot.label}, which is not printed as that."
            raise _Misread(message, self.home)
        if slot is Slot.BATCH and (was := self.taken.get(Slot.PREVIOUS)) and self._is_copy(slot, copied, was):
            spans = [span for span in spans if self._restates(was, span)]
            if not spans:
                raise _Misread(f"The model gave {_shown(copied)} for both the previous and the batch price.", was)
        return min(spans, key=lambda span: span in self.taken.values())

    def _restates(self, was: TextSpan, new: TextSpan) -> bool:
        """A price that stays the same is printed twice running. Any other such figure may be a surface's."""
        first, second = sorted((was, new))
        between = TextSpan(first.end, second.start)
        together = any(entry.span.start <= first.start < second.start < entry.span.end for entry in self.entries)
        return together and not tokens.decimals_in(self.text, between) and not surfaces_in(between.of(self.text))

    def _may_hold(self, slot: Slot) -> list[RecordEntry]:
        """Where one sentence prices the tag and another the till, neither is evidence about the other."""
        loose = [entry for entry in self.entries if slot in entry.loose]
        if slot not in _SURFACE_OF:
            return loose
        named = [(e, surfaces_in(e.span.of(self.text)), tokens.decimals_in(self.text, e.span)) for e in loose]
        about_it = [entry for entry, surfaces, prices in named if prices and _SURFACE_OF[slot] in surfaces]
        return about_it or [entry for entry, surfaces, prices in named if not surfaces or len(prices) != 1]

    def _is_copy(self, slot: Slot, copied: str, span: TextSpan) -> bool:
        printed = span.of(self.text)
        if slot in DATE_SLOTS:
            return copied.split() == printed.split()
        return copied.strip() in (printed, tokens.digits_of(printed), printed.rpartition(" ")[0] or printed)

    def _reading(self, slot: Slot, span: TextSpan, *, keep: bool = True) -> PriceRow:
        return PriceRow(self.ref, self._price(slot, span, keep=keep), self.document.line_of(span), span.of(self.text))

    def _price(self, slot: Slot, span: TextSpan, *, keep: bool = True) -> Money:
        try:
            price = parse_price(span.of(self.text), self.spelling.decimal, self.spelling.currency_code)
        except NotAPrice as error:
            raise _Misread(f"The {slot.label} {quoted(span.of(self.text))} {error}.", span) from None
        if keep:
            self._keep(slot, span)
        return price or 0

    def _day(self, slot: Slot, copied: str | None) -> date | None:
        """A wrong date is reported and dropped. The price beside it has been found on its own, and stays."""
        try:
            span = self._locate(slot, copied)
        except _Misread as error:
            self._report(error)
            return None
        if span is None:
            return None
        try:
            day = parse_date(span.of(self.text), self.spelling.date_order)
        except NotADate as error:
            self._report(_Misread(f"The {slot.label} {quoted(span.of(self.text))} {error}.", span))
            return None
        self._keep(slot, span)
        return day

    def _keep(self, slot: Slot, span: TextSpan) -> None:
        self.taken[slot] = span
        self.found.values.append(
            Value(slot, span.of(self.text), self.document.line_of(span), self.document.column_of(span))
        )

    def _report(self, error: _Misread) -> int:
        line = self.document.line_of(error.near)
        self.found.problems.append(Problem(self.document.name, line, f"{self.ref}: {error}"))
        return line

    def _doubt(self, error: _Misread) -> None:
        self._report(error)
        self._mark(Flag.MISREAD)

    def _mark(self, flag: Flag) -> None:
        self.found.item = self.found.item._replace(marks=tuple(dict.fromkeys((*self.found.item.marks, flag))))


def _shown(copied: str) -> str:
    """Figures are quoted. Words are not: they are the model's own, and could be anything."""
    return quoted(copied) if tokens.is_price(copied) or tokens.is_date(copied) else "something else"

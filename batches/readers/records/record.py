"""The batch record: one text file with a batch, its three surfaces and its promotions."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import takewhile

from batches.readers import limits
from batches.readers.source import Problem, Refusal, Source, quoted
from batches.readers.tables.batches import ParsedBatch, ParsedItem, frame_of_items, require_items
from batches.readers.tables.cells import Unusable, code_in, description_in
from batches.readers.tables.price_lists import PriceList, PriceRow, frame_of
from batches.readers.tables.promotions import PromotionRow, PromotionRows, scope_named
from batches.readers.values.codes import tidy_code
from batches.readers.values.dates import NotADate, date_order, parse_date, parse_moment
from batches.readers.values.prices import NotAPrice, decimal_mark, has_unclear_comma, parse_price
from rulebooks.money import Money
from rulebooks.promotions import PromotionTerms
from rulebooks.terms import Surface, Term

from .sections import Section, TextLine, split_sections

_ROSTER = re.compile(r"(?P<ref>\S+) (?:(?P<description>.*) )?was (?P<old>.+?) to (?P<price>.+)", re.IGNORECASE)
_SURFACE_LINES = {
    surface: (section, re.compile(rf"(?P<ref>\S+) {word} price (?P<price>.+?)(?: (?:{stamp})(?P<stamp> .*)?)?", re.I))
    for surface, section, word, stamp in (
        (Surface.SHELF, Section.SHELF, "tag", "tag reprinted|tag reprint"),
        (Surface.POS, Section.POS, "till", "activated|activation"),
        (Surface.DIGITAL, Section.DIGITAL, "online", "published|publication"),
    )
}
_PROMOTION = re.compile(
    r"(?P<ref>\S+) (?P<scope>.+?) promotional price "
    r"(?P<price>-+ not stated|(?:\D{1,3} )?\S+(?: \d{3}[.,]\d+)?(?: (?-i:[A-Z]{3}|[€£$])(?= |$))?)(?: .*)?",
    re.IGNORECASE,
)
# Word processors turn "--" into a dash.
_DASHES = str.maketrans({"–": "--", "—": "--", "‑": "-", "‐": "-"})
_NOT_STATED = re.compile(r"-+(?: ?not .*)?|not (?:stated|confirmed).*", re.IGNORECASE)
_LOOKS_LIKE_A_PRICE = re.compile(r"\d[.,]\d\d|\bwas \S*\d")
_CONDITIONS = re.compile(r"\d[-/.]\d+[-/.]\d|cancel|ended|expired|withdrawn", re.IGNORECASE)
_MAX_LINE = 2000


class Reader(Term):
    """What reads a record."""

    PLAIN = "plain", "Plain code, for the known layout"
    LLM = "model", "A language model, for any layout"


@dataclass
class Record:
    batch: ParsedBatch
    rulebook_id: str | None
    rulebook_line: int | None
    note: str | None
    # A section that the record lacks is left out here.
    surfaces: dict[Surface, PriceList]
    promotions: PromotionRows | None


def read_record(source: Source, currency_code: str = "") -> Record:
    sections, problems = split_sections(source)
    if Section.ITEMS not in sections:
        message = (
            'This is not a batch record: it has no "Items In Batch" section. '
            "Send a table as a batch or a surface, or choose the model reader for another layout."
        )
        raise Refusal(source.name, message, 1)
    reader = _RecordReader(source.name, sections, currency_code)
    batch = reader.batch()
    batch.problems += problems
    require_items(batch)
    rulebook = reader.first(Section.RULEBOOK)
    return Record(
        batch=batch,
        rulebook_id=re.split(r"\s*--|\s-\s", rulebook.text)[0].strip() or None if rulebook else None,
        rulebook_line=rulebook.number if rulebook else None,
        note="\n".join(line.text.rstrip() for line in sections.get(Section.NOTES, [])).strip() or None,
        surfaces={s: reader.prices(s) for s, (section, _) in _SURFACE_LINES.items() if section in sections},
        promotions=reader.promotions() if Section.PROMOTIONS in sections else None,
    )


def settled_decimal(file: str, prices: dict[str, int], currency_code: str) -> str:
    """The decimal mark of a whole record. `prices` has a line for each."""
    mark = decimal_mark(prices, currency_code)
    if mark is None and (unclear := next(filter(has_unclear_comma, prices), None)):
        message = f"{quoted(unclear)} could have a decimal comma or a thousands comma. Write it with a point."
        raise Refusal(file, message, prices[unclear])
    return mark or "."


class _RecordReader:
    """Messages quote a line's reference and values, never the line: it could be a misplaced personal detail."""

    def __init__(self, name: str, sections: dict[Section, list[TextLine]], currency_code: str) -> None:
        self.name, self.currency_code = name, currency_code
        self.sections = {
            section: [
                TextLine(number, " ".join(text.translate(_DASHES).split())[:_MAX_LINE])
                for number, text in lines
                if text.strip()
            ]
            for section, lines in sections.items()
        }
        patterns = {Section.ITEMS: _ROSTER, Section.PROMOTIONS: _PROMOTION} | dict(_SURFACE_LINES.values())
        self.matches = {
            section: [(line, pattern.fullmatch(line.text)) for line in self.sections.get(section, [])]
            for section, pattern in patterns.items()
        }
        self.decimal = settled_decimal(name, self.values("old", "price"), currency_code)
        effective = [line.text for line in self.sections.get(Section.EFFECTIVE, [])]
        self.order = date_order([*effective, *self.values("stamp")])
        self.surface_refs = {
            tidy_code(match["ref"])
            for section, _ in _SURFACE_LINES.values()
            for _, match in self.matches[section]
            if match
        }

    def values(self, *groups: str) -> dict[str, int]:
        """Each distinct text that the named groups matched, with a line that has it."""
        return {
            text: line.number
            for pairs in self.matches.values()
            for line, match in pairs
            if match
            for group in groups
            if (text := match.groupdict().get(group))
        }

    def first(self, section: Section) -> TextLine | None:
        return next(iter(self.sections.get(section, [])), None)

    def price(self, text: str) -> Money | None:
        try:
            return None if _NOT_STATED.fullmatch(text) else parse_price(text, self.decimal, self.currency_code)
        except NotAPrice as error:
            raise Unusable(f"The price {quoted(_figures(text))} {error}.") from None

    def day(self, text: str) -> date | None:
        return None if _NOT_STATED.fullmatch(text.strip()) else parse_date(text, self.order)

    def reference_starting(self, line: TextLine) -> str | None:
        word = tidy_code(line.text.split(" ")[0])[: limits.CODE_CHARACTERS]
        code_like = any(map(str.isdigit, word)) and word[0].isalnum() and not re.fullmatch(r"\d{1,2}|\d+[.,]\d+", word)
        return word if word in self.surface_refs or code_like else None

    def batch(self) -> ParsedBatch:
        reference = self.first(Section.BATCH)
        batch = ParsedBatch(self.name, reference.text[: limits.CODE_CHARACTERS] if reference else None)
        batch.effective_from, batch.effective_at = self.effective()
        items = []
        for index, (line, match) in enumerate(self.matches[Section.ITEMS]):
            if match and self.is_reference(match["ref"]):
                items.append(self.item(batch, line, match))
            elif (ref := self.reference_starting(line)) and (index or not _is_preamble(line, batch)):
                batch.report(line.number, f'{ref}: The line cannot be read as "REF description was P to P".')
                items.append(ParsedItem(ref, "", None, None, line.number, spoiled=True))
            elif match or _LOOKS_LIKE_A_PRICE.search(line.text):
                batch.unread_rows += 1
                batch.report(line.number, "The line has a price but no item reference, so it cannot be checked.")
            elif index:
                batch.report(line.number, "The line is not an item, and is ignored.")
        batch.frame = frame_of_items(items)
        return batch

    def is_reference(self, word: str) -> bool:
        """A plain word that no surface lists is a description that has lost its reference."""
        return not word.isalpha() or word.isupper() or word in self.surface_refs

    def item(self, batch: ParsedBatch, line: TextLine, match: re.Match[str]) -> ParsedItem:
        ref = tidy_code(match["ref"])[: limits.CODE_CHARACTERS]
        item = ParsedItem(ref, description_in(match["description"] or ""), None, None, line.number)
        try:
            code_in(match["ref"])
            item = item._replace(previous_price=self.price(match["old"]), previous_printed=match["old"])
            return item._replace(batch_price=self.price(match["price"]), batch_printed=match["price"])
        except Unusable as error:
            batch.report(line.number, f"{ref}: {error}")
            return item._replace(spoiled=True)

    def effective(self) -> tuple[date | None, datetime | None]:
        if not (line := self.first(Section.EFFECTIVE)) or _NOT_STATED.fullmatch(line.text):
            return None, None
        try:
            return parse_moment(line.text, self.order)
        except NotADate as error:
            raise Refusal(self.name, f"The effective date {error}. Write it as yyyy-mm-dd.", line.number) from None

    def prices(self, surface: Surface) -> PriceList:
        problems: list[Problem] = []
        readings = []
        for line, match in self.matches[_SURFACE_LINES[surface][0]]:
            if match:
                readings.append(self.reading(line, match, problems))
            elif ref := self.reference_starting(line):
                problems.append(Problem(self.name, line.number, f"{ref}: The line has no {surface.label} price."))
                readings.append(PriceRow(ref, None, line.number, "", spoiled=True))
            else:
                problems.append(Problem(self.name, line.number, "The line is not a price, and is ignored."))
        return PriceList.of(self.name, "text", frame_of(readings), problems)

    def reading(self, line: TextLine, match: re.Match[str], problems: list[Problem]) -> PriceRow:
        ref = tidy_code(match["ref"])[: limits.CODE_CHARACTERS]
        reading = PriceRow(ref, None, line.number, match["price"][:60])
        try:
            reading = reading._replace(price=self.price(match["price"]))
        except Unusable as error:
            problems.append(Problem(self.name, line.number, f"{ref}: {error}"))
            reading = reading._replace(spoiled=True, printed=_figures(reading.printed))
        try:
            return reading._replace(stamped_on=self.day(match["stamp"] or ""))
        except NotADate as error:
            problems.append(Problem(self.name, line.number, f"{ref}: What stands for the date {error}."))
            return reading

    def promotions(self) -> PromotionRows:
        promotions = PromotionRows(self.name)
        for line, match in self.matches[Section.PROMOTIONS]:
            try:
                if match and not self.is_reference(match["ref"]):
                    continue  # Prose, such as "No digital-only promotional price is on file".
                if match and (price := self.price(match["price"])) is not None:
                    terms = PromotionTerms(price, scope_named(match["scope"]))
                    promotions.rows.append(PromotionRow(code_in(match["ref"]), terms, line.number, match["price"]))
                    if _CONDITIONS.search(line.text, match.end("price")):
                        message = "The promotion is applied as it stands: a record's dates and conditions are not read."
                        promotions.problems.append(Problem(self.name, line.number, message))
                elif match or self.reference_starting(line):
                    raise Unusable("The line has no promotional price.")
            except Unusable as error:
                promotions.unread_lines.append(line.number)
                promotions.problems.append(Problem(self.name, line.number, f"{error} The promotion is left out."))
        return promotions


def _is_preamble(line: TextLine, batch: ParsedBatch) -> bool:
    """The opening line of prose may start with a count, or with the batch's own reference."""
    return line.text.split(" ")[0] == batch.reference or bool(re.match(r"\d+ (?:items|lines|prices)\b", line.text))


def _figures(text: str) -> str:
    """An unreadable price, less any words that ran on after it."""
    first, *rest = text.split(" ")
    return " ".join([first, *takewhile(lambda word: word[:1].isdigit(), rest)])

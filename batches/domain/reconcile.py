"""Check one batch straight from its files, with no database."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from batches.lib.columns import where
from batches.readers.profiles import Profile
from batches.readers.records.record import Record, read_record
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Problem, Refusal, Source, quoted
from batches.readers.tables.batches import ParsedBatch, ParsedItem, combined, read_batches, require_items
from batches.readers.tables.catalogue import read_catalogue
from batches.readers.tables.places import rows_for
from batches.readers.tables.promotions import PromotionRows, read_promotions
from batches.readers.tables.readings import PriceList, Reading, Readings, conflict_problems
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import Table, read_table
from batches.readers.values.codes import as_gtin
from rulebooks.definition import PIR_1, PIR_1_ID
from rulebooks.gates import Facts, Verdict, judge
from rulebooks.money import Currency
from rulebooks.promotions import PromotionTerms
from rulebooks.routing import Summary, summarise
from rulebooks.terms import SURFACES, Surface

from .join import Catalogue, Finder, aligned_verdicts, facts_of, off_batch


@dataclass(frozen=True)
class Setting:
    """What a stored check would take from its store."""

    as_of: date
    currency: Currency = Currency()  # noqa: RUF009 - frozen
    surfaces: tuple[Surface, ...] = SURFACES
    store: str | None = None


class CheckedItem(NamedTuple):
    item: ParsedItem
    readings: dict[Surface, Reading | None]
    facts: Facts
    verdict: Verdict


@dataclass
class Report:
    """`found` and `verdicts` are in the order of the roster's items."""

    roster: ParsedBatch
    currency: Currency
    found: dict[Surface, Readings]
    verdicts: list[Verdict]
    # By position, for the items that went through the gates. The others are plainly aligned.
    facts: dict[int, Facts]
    summary: Summary
    problems: list[Problem]
    files: dict[Surface, str]
    note: str | None = None
    rulebook_id: str = PIR_1_ID
    rulebook_version: int = 1

    def item(self, at: int) -> CheckedItem:
        item, compared = self.roster.items[at], self.facts[at].compared if at in self.facts else self.found
        readings = {surface: self.found[surface][at] for surface in compared}
        facts = self.facts.get(at) or facts_of(item.previous_price, item.batch_price, readings)
        return CheckedItem(item, readings, facts, self.verdicts[at])

    @cached_property
    def items(self) -> list[CheckedItem]:
        return list(map(self.item, range(len(self.verdicts))))


def reconcile_record(source: Source, setting: Setting) -> Report:
    return check_record(read_record(source, setting.currency.code), setting)


def check_record(record: Record, setting: Setting) -> Report:
    if record.rulebook_id and record.rulebook_id.upper() != PIR_1_ID:
        raise unknown_rulebook(record.roster.file, record.rulebook_id, record.rulebook_line, known=[PIR_1_ID])
    report = _check(record.roster, record.surfaces.items(), record.promotions, Catalogue(), setting)
    report.note = record.note
    report.problems.sort(key=lambda problem: problem.line or 0)
    return report


def reconcile_tables(files: Mapping[Role, tuple[Source, Profile]], setting: Setting) -> Report:
    """`files` must hold a batch. Any other file may be absent."""

    def table(role: Role) -> Table:
        source, profile = files[role]
        return rows_for(read_table(source, role, profile), setting.store)

    code = setting.currency.code
    roster = _roster(table(Role.BATCH), code)
    listed = read_catalogue(table(Role.CATALOGUE)) if Role.CATALOGUE in files else None
    promotions = read_promotions(table(Role.PROMOTIONS), code) if Role.PROMOTIONS in files else None
    # One at a time, so that only one whole file is ever in memory.
    lists = ((Surface(r), read_prices(table(r), code, setting.as_of)) for r in SURFACE_ROLES if r in files)
    report = _check(roster, lists, promotions, Catalogue(listed.entries if listed else None), setting)
    report.problems += listed.problems if listed else []
    return report


def _roster(table: Table, currency_code: str) -> ParsedBatch:
    roster = combined(table, read_batches(table, currency_code))
    require_items(roster)
    return roster


def unknown_rulebook(file: str, rulebook_id: str, line: int | None, known: list[str]) -> Refusal:
    message = f"The record names the rulebook {quoted(rulebook_id)}, which is unknown. Use {' or '.join(known)}."
    return Refusal(file, message, line)


def _check(
    roster: ParsedBatch,
    lists: Iterable[tuple[Surface, PriceList]],
    promotions: PromotionRows | None,
    catalogue: Catalogue,
    setting: Setting,
) -> Report:
    roster.merge_repeats(catalogue.identities)
    codes = catalogue.item_codes(roster.column("item_ref"), roster.key)
    problems, files, found = list(roster.problems), {}, {}
    for surface, prices in lists:
        files[surface] = prices.file
        problems += prices.problems
        if surface in setting.surfaces:
            found[surface] = Finder(prices, catalogue).find_all(codes, roster.key)
        elif prices.file != roster.file:
            problems.append(Problem(prices.file, None, f"The file is not used: the {surface.label} is not compared."))
        del prices
    found = {surface: found.get(surface) or Readings.of([None] * len(codes)) for surface in setting.surfaces}
    problems += promotions.problems if promotions else []
    terms = _promotions_by_position(promotions, codes, roster.key, catalogue)

    batch_prices, facts = roster.column("batch_price"), {}
    for at in sorted(
        {
            *off_batch(batch_prices, found.values()),
            *catalogue.narrowed(codes, setting.surfaces),
            *where(roster.column("marks")),
            *terms,
        }
    ):
        item, compared = roster.items[at], catalogue.compared(codes[at], setting.surfaces)
        for surface in found.keys() - compared:
            found[surface][at] = None
        readings = {surface: found[surface][at] for surface in compared}
        facts[at] = facts_of(
            item.previous_price,
            item.batch_price,
            readings,
            conflicting=item.conflicting,
            promotions=terms.get(at, ()),
            day=setting.as_of,
            marks=item.marks,
        )
        if facts[at].conflicting:
            problems += [p for s, reading in readings.items() if reading for p in conflict_problems(files[s], reading)]

    verdicts = aligned_verdicts(batch_prices, found, setting.currency)
    for at, known in facts.items():
        verdicts[at] = judge(known, PIR_1, setting.currency)
    summary = summarise(verdicts, PIR_1, unread_rows=roster.unread_rows)
    return Report(roster, setting.currency, found, verdicts, facts, summary, list(dict.fromkeys(problems)), files)


def _promotions_by_position(
    promotions: PromotionRows | None, codes: list[str], key: str, catalogue: Catalogue
) -> dict[int, list[PromotionTerms]]:
    if not promotions or not promotions.rows:
        return {}
    spelling = as_gtin if "gtin" in (key, promotions.key) else str
    terms = defaultdict(list)
    for row in promotions.rows:
        terms[spelling(catalogue.item_code(row.item_ref, promotions.key))].append(row.terms)
    return {at: terms[code] for at, code in enumerate(map(spelling, codes)) if code in terms}

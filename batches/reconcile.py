"""Check one batch straight from its files, with no database."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from rulebooks.definition import PIR_1, PIR_1_ID
from rulebooks.gates import Facts, Verdict, judge
from rulebooks.money import Currency
from rulebooks.promotions import PromotionTerms
from rulebooks.routing import Summary, summarise
from rulebooks.terms import SURFACES, Surface

from .join import Catalogue, Finder, facts_of
from .readers.catalogue import read_catalogue
from .readers.codes import as_gtin
from .readers.profiles import Profile
from .readers.promotions import PromotionRows, read_promotions
from .readers.record import Record, read_record
from .readers.roles import SURFACE_ROLES, Role
from .readers.rosters import Roster, RosterItem, combined, read_rosters, require_items
from .readers.source import Problem, Refusal, Source, quoted
from .readers.surfaces import PriceList, Reading, conflict_problems, read_prices
from .readers.table import Table, read_table


@dataclass(frozen=True)
class Setting:
    """What a stored check would take from its store."""

    as_of: date
    currency: Currency = Currency()  # noqa: RUF009 - frozen
    surfaces: tuple[Surface, ...] = SURFACES
    store: str | None = None


class CheckedItem(NamedTuple):
    item: RosterItem
    readings: dict[Surface, Reading | None]
    facts: Facts
    verdict: Verdict


@dataclass
class Report:
    roster: Roster
    currency: Currency
    items: list[CheckedItem]
    summary: Summary
    problems: list[Problem]
    files: dict[Surface, str]
    note: str | None = None
    rulebook_id: str = PIR_1_ID
    rulebook_version: int = 1


def reconcile_record(source: Source, setting: Setting) -> Report:
    return check_record(read_record(source, setting.currency.code), setting)


def check_record(record: Record, setting: Setting) -> Report:
    if record.rulebook_id and record.rulebook_id.upper() != PIR_1_ID:
        raise unknown_rulebook(record.roster.file, record.rulebook_id, record.rulebook_line, known=[PIR_1_ID])
    report = _check(record.roster, record.surfaces, record.promotions, Catalogue(), setting)
    report.note = record.note
    report.problems.sort(key=lambda problem: problem.line or 0)
    return report


def reconcile_tables(files: Mapping[Role, tuple[Source, Profile]], setting: Setting) -> Report:
    """`files` must hold a batch. Any other file may be absent."""

    def table(role: Role) -> Table:
        source, profile = files[role]
        return rows_of_store(read_table(source, role, profile), setting.store)

    code = setting.currency.code
    batch = table(Role.BATCH)
    roster = combined(batch, read_rosters(batch, code))
    require_items(roster)
    lists = {Surface(role): read_prices(table(role), code, setting.as_of) for role in SURFACE_ROLES if role in files}
    promotions = read_promotions(table(Role.PROMOTIONS), code) if Role.PROMOTIONS in files else None
    listed = read_catalogue(table(Role.CATALOGUE)) if Role.CATALOGUE in files else None
    report = _check(roster, lists, promotions, Catalogue(listed.entries if listed else None), setting)
    report.problems += listed.problems if listed else []
    return report


def unknown_rulebook(file: str, rulebook_id: str, line: int | None, known: list[str]) -> Refusal:
    message = f"The record names the rulebook {quoted(rulebook_id)}, which is unknown. Use {' or '.join(known)}."
    return Refusal(file, message, line)


def rows_of_store(table: Table, store: str | None) -> Table:
    """A store's rows and those that name none. One store's price must never answer for another's."""
    stores = table.by_store()
    named = sorted(code for code in stores if code)
    if store is None:
        if len(named) > 1:
            raise Refusal(
                table.name, f"The file covers {len(named)} stores ({', '.join(named[:5])}). Choose one with --store."
            )
        return table
    lines = [line for code, part in stores.items() if code.lower() in ("", store.lower()) for line in part.lines]
    return replace(table, lines=sorted(lines))


def _check(
    roster: Roster,
    lists: Mapping[Surface, PriceList],
    promotions: PromotionRows | None,
    catalogue: Catalogue,
    setting: Setting,
) -> Report:
    roster.merge_repeats(catalogue.identity)
    finders = {surface: Finder(prices, catalogue) for surface, prices in lists.items()}
    problems = [*roster.problems, *(problem for prices in lists.values() for problem in prices.problems)]

    for surface in lists.keys() - set(setting.surfaces):
        if lists[surface].file != roster.file:
            problems.append(
                Problem(lists[surface].file, None, f"The file is not used: the {surface.label} is not compared.")
            )

    spelling = as_gtin if promotions and "gtin" in (roster.key, promotions.key) else str
    terms: dict[str, list[PromotionTerms]] = defaultdict(list)
    if promotions:
        problems += promotions.problems
        for row in promotions.rows:
            terms[spelling(catalogue.item_code(row.item_ref, promotions.key))].append(row.terms)

    items = []
    for item in roster.items:
        code = catalogue.item_code(item.item_ref, roster.key)
        readings = {
            surface: finders[surface].find(code, roster.key) if surface in finders else None
            for surface in catalogue.compared(code, setting.surfaces)
        }
        facts = facts_of(
            item.previous_price,
            item.batch_price,
            readings,
            conflicting=item.conflicting,
            promotions=terms.get(spelling(code), ()),
            day=setting.as_of,
            marks=item.marks,
        )
        if facts.conflicting:
            problems += [p for s, found in readings.items() if found for p in conflict_problems(lists[s].file, found)]
        items.append(CheckedItem(item, readings, facts, judge(facts, PIR_1, setting.currency)))

    summary = summarise((checked.verdict for checked in items), PIR_1, unread_rows=roster.unread_rows)
    files = {surface: prices.file for surface, prices in lists.items()}
    return Report(roster, setting.currency, items, summary, list(dict.fromkeys(problems)), files)

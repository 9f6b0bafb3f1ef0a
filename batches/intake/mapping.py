"""Try a mapping on a sample, and save it as a feed's profile."""

import hashlib
from dataclasses import dataclass, field

from django.db import transaction

from batches.lib import clock
from batches.models import Alias, Feed, Product, SavedProfile
from batches.readers.formats.archives import unpack
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, Field, FieldKind, Role
from batches.readers.source import Problem, Source
from batches.readers.tables.cells import Unusable, code_in, naming
from batches.readers.tables.layout import Layout, best_layout
from batches.readers.tables.lines import Line
from batches.readers.tables.proposal import SAMPLE_ROWS, NearMiss, near_misses, propose
from batches.readers.tables.table import Table, read_table
from batches.readers.values.codes import as_gtin, tidy_code
from batches.readers.values.stated import parse_deal, parse_stated
from rulebooks.measures import per
from rulebooks.money import Currency

SHOWN_ROWS = 8


@dataclass
class Sample:
    layout: Layout
    rows: list[list[str]]
    proposed: dict[str, int]
    # None for a workbook, and for plain ASCII, which says nothing of how the next file will spell an accent.
    encoding: str | None

    @property
    def signature(self) -> str:
        return hashlib.sha256(repr(self.layout.headers).encode()).hexdigest()[:16]


@dataclass
class Trial:
    """How the sample reads under a profile."""

    table: Table
    labels: list[str]
    shown: list[list[str]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    codes: int = 0
    matched: int = 0
    catalogue_size: int = 0
    near_misses: list[NearMiss] = field(default_factory=list)


def sample_of(source: Source, role: Role, profile: Profile) -> Sample:
    layout = best_layout(source, role, profile)
    rows = layout.first_rows(SAMPLE_ROWS)
    encoding = None if unpack(source).data.isascii() else layout.grid.detected.get("encoding")
    return Sample(layout, rows, propose(layout, rows, role, _known_codes()), encoding)


def try_profile(source: Source, feed: Feed, profile: Profile) -> Trial:
    store = feed.served_stores().first()
    currency = store.money if store else Currency()
    table = read_table(source, Role(feed.role), profile, currency.code)
    mapped = [wanted for wanted in FIELDS[table.role] if wanted.name in table.headers]
    trial = Trial(table, [wanted.label for wanted in mapped], problems=[*table.notes, *table.problems])

    def as_read(line: Line, wanted: Field) -> str:
        try:
            if wanted.kind is FieldKind.PRICE:
                return _price_as_read(table, wanted.name, line.cells[wanted.name], currency)
            if wanted.name == "deal":
                with naming("deal", line.cells["deal"]):
                    deal = parse_deal(line.cells["deal"], table.decimals["price"], currency.code)
                return deal.in_words(currency) if deal else ""
            if wanted.kind is FieldKind.DATE:
                return str(table.day(wanted.name, line.cells[wanted.name]) or "")
            if wanted.name == "item_ref" and not (code_in(line.cells[wanted.name]) or wanted.stand_ins):
                raise Unusable("The row has no item code.")
            return code_in(line.cells[wanted.name]) if wanted.name == "item_ref" else line.cells[wanted.name].strip()
        except Unusable as error:
            trial.problems.append(Problem(source.name, line.number, str(error)))
            return "unreadable"

    for line in table.lines:
        cells = [as_read(line, wanted) for wanted in mapped]
        trial.problems += [Problem(source.name, line.number, line.fault)] if line.fault else []
        trial.shown += [cells] if len(trial.shown) < SHOWN_ROWS else []
    if "item_ref" in table.headers:
        _match_codes(trial)
    return trial


def _price_as_read(table: Table, name: str, text: str, currency: Currency) -> str:
    if table.role is Role.HISTORY:
        return currency.format(table.price(name, text, currency.code)) or ""
    with naming(name, text):
        stated = parse_stated(text, table.decimals[name], currency.code)
    price = "" if stated.price is None else currency.format(table.in_major_units(stated.price, currency.code))
    return " or ".join(filter(None, (price + per(stated.unit), stated.deal and stated.deal.in_words(currency))))


@transaction.atomic
def save_profile(feed: Feed, profile: Profile) -> None:
    """A profile that other feeds share is left as it is."""
    saved = feed.profile if feed.profile and feed.profile.feeds.count() == 1 else None
    if saved is None:
        taken = SavedProfile.objects.filter(name=feed.code).exists()
        saved = SavedProfile(name=f"{feed.code[:35]}-{clock.now():%Y%m%d%H%M%S}" if taken else feed.code)
    saved.settings = profile.to_settings()
    saved.save()
    feed.profile = saved
    feed.save(update_fields=["profile"])


def _known_codes() -> set[str]:
    return {*Product.objects.values_list("code", flat=True), *Alias.objects.values_list("code", flat=True)}


def _match_codes(trial: Trial) -> None:
    known = _known_codes()
    spelling = as_gtin if trial.table.key == "gtin" else str
    spelled = set(map(spelling, known))
    codes = [code for code in dict.fromkeys(map(tidy_code, trial.table.frame["item_ref"])) if code]
    unmatched = [code for code in codes if spelling(code) not in spelled]
    trial.codes, trial.matched, trial.catalogue_size = len(codes), len(codes) - len(unmatched), len(known)
    trial.near_misses = near_misses(unmatched, known)

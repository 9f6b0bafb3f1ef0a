"""Compare a store's prices straight from files, with no database."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cached_property

import polars as pl

from batches.readers.bundles import member_for
from batches.readers.profiles import Profile
from batches.readers.records.record import Record, read_record
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Problem, Refusal, Source, quoted
from batches.readers.tables.amounts import TaxRates
from batches.readers.tables.batches import ParsedBatch, combined, read_batches, require_items
from batches.readers.tables.catalogue import read_catalogue
from batches.readers.tables.headers import currency_in
from batches.readers.tables.places import rows_for
from batches.readers.tables.price_lists import PriceList, conflict_problems
from batches.readers.tables.promotions import PromotionRows, read_promotions
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import Table, read_table
from rulebooks.definition import PIR_1, PIR_1_ID
from rulebooks.judging import Verdict
from rulebooks.money import Currency
from rulebooks.routing import Summary, VerdictCounts, summarise
from rulebooks.terms import CLEARED, SURFACES, Surface
from rulebooks.wording import worded

from .catalogue import Catalogue
from .comparison.compare import IN_OPEN_BATCH, Comparison
from .comparison.coverage import ON_A_SURFACE
from .comparison.expected import LINES, DueBatch, ExpectedPrices
from .comparison.outcomes import Outcome
from .comparison.scene import ItemPromotion, Scene
from .comparison.shown import Origin, ShownPrices, layer
from .currencies import currency_in_dispute

# Files that are given together have no times to tell them apart.
_THEN = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Setting:
    """What a stored check would take from its store."""

    as_of: date
    currency: Currency = Currency()  # noqa: RUF009 - frozen
    surfaces: tuple[Surface, ...] = SURFACES
    store: str | None = None
    zone: str | None = None
    region: str | None = None


@dataclass
class Report:
    comparison: Comparison
    batch: ParsedBatch | None
    files: dict[Surface, str]
    problems: list[Problem] = field(default_factory=list)
    note: str | None = None
    rulebook_id: str = PIR_1_ID
    rulebook_version: int = 1

    @property
    def currency(self) -> Currency:
        return self.comparison.scene.currency

    @property
    def unread_rows(self) -> int:
        return self.batch.unread_rows if self.batch else 0

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The batch's items in its order, or else those that were compared or listed.

        Each has the `twin` whose verdict is its own: plainly aligned items with the same prices share one.
        """
        rows, identity = self.comparison.rows, pl.col("identity")
        if self.batch:
            own = self.batch.frame.select("description", batch_line="line")
            rows = rows.filter(IN_OPEN_BATCH).drop("description").hstack(own)
        else:
            left_out = self.comparison.not_compared["identity"].implode()
            listed = [outcome.identity for outcome in self.comparison.outcomes if outcome.verdict.listed]
            rows = rows.filter((ON_A_SURFACE & ~identity.is_in(left_out)) | identity.is_in(listed))
            rows = rows.with_columns(batch_line=pl.lit(None, pl.Int64))
        units = (pl.col(f"{s}_terms").struct.field("unit").alias(f"{s}_unit") for s in SURFACES)
        alike = identity.first().over(
            "judged", "batch_unit", *units, *(f"{s}_price" for s in SURFACES), pl.col("shelf_stamp").is_null()
        )
        return rows.with_columns(twin=pl.when("judged").then(identity).otherwise(alike))

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """By twin."""
        plain = self.comparison.outcomes_of(self.rows.filter(~pl.col("judged"), identity=pl.col("twin")))
        return {outcome.identity: outcome.verdict for outcome in (*self.comparison.outcomes, *plain)}

    @cached_property
    def summary(self) -> Summary:
        counts: VerdictCounts = Counter()
        for twin, items in self.rows["twin"].value_counts().iter_rows():
            verdict = self.verdicts[twin]
            counts[verdict.status, verdict.flags, verdict.advisory] += items
        # With no batch, files whose codes do not join leave as much unknown as a batch's unreadable lines do.
        return summarise(counts, PIR_1, self.unread_rows if self.batch else len(self.comparison.unjoined))

    @property
    def others_that_disagree(self) -> int:
        """Of the items outside the batch."""
        others = (outcome for outcome in self.comparison.outcomes if self.batch and not outcome.open_batch)
        return sum(outcome.verdict.status not in CLEARED for outcome in others)

    @property
    def has_labels(self) -> bool:
        stated = (
            pl.col(f"{s}_terms").struct.field(name) > 0 for s in SURFACES for name in ("unit_price", "prior_price")
        )
        return bool(self.comparison.rows.select(pl.any_horizontal(stated).any()).item())

    @cached_property
    def items(self) -> list[Outcome]:
        return self.comparison.outcomes_of(self.rows)

    @property
    def listed(self) -> list[Outcome]:
        return [each for each in self.comparison.outcomes_of(self.rows.filter("judged")) if each.verdict.listed]


def reconcile_record(source: Source, setting: Setting) -> Report:
    record = read_record(source, setting.currency.code)
    printed = [record.batch.frame["batch_printed"], *(each.frame["printed"] for each in record.surfaces.values())]
    if not setting.currency.code and (code := currency_in_dispute(printed)):
        record = read_record(source, code)
    return check_record(record, setting)


def check_record(record: Record, setting: Setting) -> Report:
    if record.rulebook_id and record.rulebook_id.upper() != PIR_1_ID:
        raise unknown_rulebook(record.batch.file, record.rulebook_id, record.rulebook_line, known=[PIR_1_ID])
    report = _compare(record.batch, record.surfaces, record.promotions, Catalogue(), setting, of_record=True)
    report.note = record.note
    report.problems.sort(key=lambda problem: problem.line or 0)
    return report


def reconcile_tables(files: Mapping[Role, tuple[Source, Profile]], setting: Setting) -> Report:
    """Any file may be absent."""
    tables = {role: table_for(source, role, profile, setting) for role, (source, profile) in files.items()}
    code = setting.currency.code or currency_in_dispute(text for each in tables.values() for text in _naming(each))
    notes = [note for each in tables.values() for note in each.notes]
    # A table's texts take more room than all that is read from them, so each is let go once it is read.
    listed = read_catalogue(tables.pop(Role.CATALOGUE)) if Role.CATALOGUE in files else None
    catalogue = Catalogue(listed.entries if listed else None)
    rates = catalogue.tax_rates
    batch = _whole_batch(tables.pop(Role.BATCH), code, rates) if Role.BATCH in files else None
    promotions = read_promotions(tables.pop(Role.PROMOTIONS), code, rates) if Role.PROMOTIONS in files else None
    lists = {
        Surface(role): read_prices(tables.pop(role), code, setting.as_of, tax_rates=rates)
        for role in SURFACE_ROLES
        if role in files
    }
    report = _compare(batch, lists, promotions, catalogue, setting)
    report.problems += [*(listed.problems if listed else ()), *notes]
    return report


def table_for(source: Source, role: Role, profile: Profile, setting: Setting) -> Table:
    """The rows for the setting's store, also from an archive of many stores' files."""
    table = read_table(member_for(source, setting.store), role, profile, setting.currency.code)
    return rows_for(table, setting.store, setting.zone, setting.region)


def _naming(table: Table) -> Iterator[pl.Series]:
    """The texts in which a table can name its currency."""
    for name in table.headers.keys() & {"price", "sale_price", "batch_price"}:
        yield table.frame[name]
        yield pl.repeat(currency_in(table.headers[name]), table.frame.height, dtype=pl.String, eager=True)
    if "currency" in table.headers:
        yield table.frame["currency"]


def _whole_batch(table: Table, currency_code: str, tax_rates: TaxRates) -> ParsedBatch:
    batch = combined(table, read_batches(table, currency_code, tax_rates))
    require_items(batch)
    return batch


def unknown_rulebook(file: str, rulebook_id: str, line: int | None, known: list[str]) -> Refusal:
    message = f"The record names the rulebook {quoted(rulebook_id)}, which is unknown. Use {' or '.join(known)}."
    return Refusal(file, message, line)


def _compare(
    batch: ParsedBatch | None,
    lists: Mapping[Surface, PriceList],
    promotions: PromotionRows | None,
    catalogue: Catalogue,
    setting: Setting,
    *,
    of_record: bool = False,
) -> Report:
    origin = Origin(_THEN, _THEN, _THEN, capture=0, full=not of_record)
    shown = {
        surface: ShownPrices(setting.as_of, layer(lists[surface], 0, context=of_record), [origin], reported_at=_THEN)
        if surface in lists
        else ShownPrices(setting.as_of)
        for surface in setting.surfaces
    }
    offers = (
        [ItemPromotion(row.item_ref, row.terms, is_barcode=promotions.key == "gtin") for row in promotions.rows]
        if promotions
        else []
    )
    scene = Scene(setting.currency, shown, setting.as_of, promotions=offers, catalogue=catalogue)
    if batch:
        # Which lines are one item depends on whether any file, the batch among them, has barcodes.
        batch.merge_repeats(
            pl.Series(replace(scene, expected=_expected(batch)).identities(batch.frame["item_ref"].to_list()))
        )
        scene = replace(scene, expected=_expected(batch))
    report = Report(Comparison(scene), batch, {surface: prices.file for surface, prices in lists.items()})

    problems = list(batch.problems if batch else ())
    for surface, prices in lists.items():
        problems += prices.problems
        if surface not in setting.surfaces and not of_record:
            problems.append(Problem(prices.file, None, f"The file is not used: the {surface.label} is not compared."))
    problems += promotions.problems if promotions else []
    for surface, file in report.files.items():
        for code, rivals in report.rows.select(f"{surface}_code", f"{surface}_conflict").drop_nulls().iter_rows():
            problems += conflict_problems(file, code, [(rival["line"], rival["printed"]) for rival in rivals])
    problems += [
        Problem(report.files.get(surface) or next(iter(report.files.values())), None, worded(reason))
        for surface, reason, _ in report.comparison.unjoined
    ]
    report.problems = list(dict.fromkeys(problems))
    return report


def _expected(batch: ParsedBatch) -> ExpectedPrices:
    alike = {"is_barcode": batch.key == "gtin", "batch": 0, "dropped": False, "open": True}
    lines = (
        batch.frame.with_columns(code="item_ref", item="line", batch_unit="unit", **alike)
        .select(LINES.names())
        .cast(LINES)
    )
    return ExpectedPrices(lines, [DueBatch(0, batch.reference or "", _THEN.date(), _THEN)])

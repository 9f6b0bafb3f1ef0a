"""Read all of an upload's files into drafts. Nothing reaches the database until every one has been read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta

import polars as pl

from batches.captures.products import load_catalogue
from batches.captures.routing import Share, check_name, currency_of, share_out, zone_of
from batches.captures.taken import TakenTime
from batches.domain.catalogue import Catalogue
from batches.domain.reconcile import unknown_rulebook
from batches.feeds.cuts import stores_cut_off
from batches.feeds.layouts import read_either
from batches.lib import clock
from batches.models import SourceFile, Store, Upload
from batches.models.batches import REFERENCE_CHARACTERS
from batches.prices.batches import BatchDraft
from batches.readers.records.record import Record, read_record
from batches.readers.roles import Role
from batches.readers.source import Problem, Refusal
from batches.readers.tables.batches import ParsedBatch, combined, read_batches, require_items
from batches.readers.tables.catalogue import CatalogueRows, read_catalogue
from batches.readers.tables.history import read_history
from batches.readers.tables.places import names
from batches.readers.tables.promotions import read_promotions
from batches.readers.tables.stores import StoreRow, read_stores
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import Table
from batches.readers.values.names import moments_in_name
from rulebooks.models import RulebookVersion
from rulebooks.terms import Surface

from .bundles import Parts, parts_of
from .captures import CaptureDraft, draft_captures
from .history import HistoryDraft
from .promotions import PromotionsDraft
from .submit import HEAD_OFFICE_ROLES


@dataclass
class CatalogueDraft:
    file: SourceFile
    rows: CatalogueRows
    columns: list[str]
    placements: list[tuple[Store, CatalogueRows]]


@dataclass
class Contents:
    upload: Upload
    stores: list[Store]
    batches: list[BatchDraft] = field(default_factory=list)
    captures: list[CaptureDraft] = field(default_factory=list)
    promotions: list[PromotionsDraft] = field(default_factory=list)
    histories: list[HistoryDraft] = field(default_factory=list)
    catalogue: CatalogueDraft | None = None
    store_rows: list[StoreRow] = field(default_factory=list)
    problems: list[tuple[SourceFile, Problem]] = field(default_factory=list)
    # Those of batches and promotions.
    tables: dict[SourceFile, Table] = field(default_factory=dict)
    # The stores whose rows a surface's file has lost.
    cut_off: dict[SourceFile, list[Store]] = field(default_factory=dict)
    # The archives of many stores' files, each of which becomes an upload of its own.
    bundles: dict[SourceFile, Parts] = field(default_factory=dict)
    # The record, where a model has read it.
    llm_record: Record | None = None

    def report(self, file: SourceFile, problems: Iterable[Problem], store_code: str = "") -> None:
        self.problems += [(file, problem._replace(store=problem.store or store_code)) for problem in problems]

    def read(self, file: SourceFile) -> None:
        role = Role(file.role)
        if role not in HEAD_OFFICE_ROLES and (parts := parts_of(file, self.stores)):
            self.bundles[file] = parts
            self.report(file, parts.problems)
            return
        check_name(file, self.stores)
        if role is Role.RECORD:
            self._read_record(file)
            return
        table = read_either(file, self.stores)
        self.report(file, [*table.problems, *table.notes])
        if role in (Role.BATCH, Role.PROMOTIONS):
            self.tables[file] = table
        match role:
            case Role.BATCH:
                self._read_batches(file, table)
            case Role.PROMOTIONS:
                self._read_promotions(file, table)
            case Role.CATALOGUE:
                self._read_catalogue(file, table)
            case Role.HISTORY:
                self._read_history(file, table)
            case Role.STORES:
                self.store_rows = read_stores(table)
            case _:
                self._read_surface(file, table, Surface(role))

    def _tax_rates(self, code: pl.Expr, key: str) -> pl.Expr:
        """A catalogue that comes with the file is the newer."""
        catalogues = [Catalogue(self.catalogue.rows.entries)] if self.catalogue else []
        return pl.coalesce(*(each.tax_rates(code, key) for each in (*catalogues, load_catalogue())))

    def _shares(self, file: SourceFile, table: Table, *, blank_means_all: bool) -> list[Share]:
        shares, problems = share_out(table, self.stores, blank_means_all=blank_means_all)
        self.report(file, problems)
        return shares

    def _rulebooks(self) -> list[RulebookVersion]:
        """Newest first, as they stood when the files came in. PIR-1 has always been there."""
        published = RulebookVersion.objects.published()
        return list(published.filter(published_at__lte=self.upload.received_at)) or list(published)[-1:]

    def _add_batch(
        self, file: SourceFile, batch: ParsedBatch, stores: Sequence[Store], rulebook: RulebookVersion
    ) -> BatchDraft:
        # A batch with no date of its own is for the day of the files sent with it, or a day to come in its name.
        today = clock.local_day(self.upload.received_at, zone_of(stores))
        named = (day for day, _ in moments_in_name(file.name, file.profile.date_order))
        coming = [day for day in named if today < day < today + timedelta(days=31)]
        day = min([draft.taken.price_day for draft in self.captures] or coming, default=today)
        taken = TakenTime.of(file, stores)
        self.batches.append(BatchDraft(batch, stores, rulebook, day, file, taken_at=taken.at if taken.exact else None))
        return self.batches[-1]

    def _apply_stated(self, batch: ParsedBatch) -> None:
        batch.reference = self.upload.batch_ref or batch.reference
        day, hour = self.upload.effective_on, self.upload.effective_time
        if day and (hour or day != batch.effective_from):
            batch.effective_from = day
            batch.effective_at = datetime.combine(day, time.fromisoformat(hour)) if hour else None

    def store_of_record(self, file: SourceFile) -> Store:
        if len(self.stores) != 1:
            raise Refusal(file.name, "A batch record holds one store's prices. Send it to exactly one store.")
        return self.stores[0]

    def _read_record(self, file: SourceFile) -> None:
        store = self.store_of_record(file)
        record, taken = self.llm_record or read_record(file.source(), store.currency), TakenTime.of(file, [store])
        rulebooks = self._rulebooks()
        named = [r for r in rulebooks if not record.rulebook_id or r.rulebook_id == record.rulebook_id.upper()]
        if not named:
            known = sorted({rulebook.rulebook_id for rulebook in rulebooks})
            raise unknown_rulebook(file.name, record.rulebook_id or "", record.rulebook_line, known)

        for surface, prices in record.surfaces.items():
            self.report(file, prices.problems, store.code)
            self.captures += draft_captures(file, surface, prices, [store], taken)
        if record.promotions:
            self.report(file, record.promotions.problems, store.code)
            self.promotions.append(PromotionsDraft(file, record.promotions, [store], taken.at))
        self._apply_stated(record.batch)
        draft = self._add_batch(file, record.batch, [store], named[0])
        draft.note, draft.model_read = record.note or "", record is self.llm_record

    def _read_batches(self, file: SourceFile, table: Table) -> None:
        rulebook = self._rulebooks()[0]
        for stores, rows, store_code in self._shares(file, table, blank_means_all=True):
            batches = read_batches(rows, currency_of(stores, file.name), self._tax_rates)
            require_items(combined(rows, batches))
            if self.upload.effective_on or any(batch.frame.is_empty() for batch in batches):
                batches = [combined(rows, batches)]
            for batch in batches:
                self._apply_stated(batch)
            # Parts of one reference with different moments are not revisions of each other.
            parts = Counter(batch.reference for batch in batches)
            for batch in batches:
                if batch.reference and parts[batch.reference] > 1:
                    when = f" ({batch.effective_text})"
                    batch.reference = batch.reference[: REFERENCE_CHARACTERS - len(when)] + when
                batch.unread_rows += len(table.problems)
                self._add_batch(file, batch, stores, rulebook).store_code = store_code

    def _read_surface(self, file: SourceFile, table: Table, surface: Surface) -> None:
        chain_wide = bool(self.upload.feed and self.upload.feed.chain_wide)
        whole = Share(self.stores, replace(table, problems=[]), "")
        shares = [whole] if chain_wide else self._shares(file, table, blank_means_all=False)
        if cut_off := stores_cut_off(file, {store for share in shares for store in share.stores}, self.stores):
            self.cut_off[file] = cut_off
        for stores, rows, store_code in shares:
            if len(stores) > 1 and not chain_wide and (self.upload.feed or surface is not Surface.DIGITAL):
                message = (
                    f"The file does not say whose prices it holds, and one store's cannot answer for {len(stores)}. "
                    "Send it to one store, add a store column, or give its feed a file name pattern."
                )
                raise Refusal(file.name, message)
            taken = TakenTime.of(file, stores)
            prices = read_prices(
                rows, currency_of(stores, file.name), taken.price_day, taken.price_hour(stores), self._tax_rates
            )
            self.report(file, prices.problems, store_code)
            drafts = draft_captures(file, surface, prices, [None] if chain_wide else stores, taken, rows)
            # The last row itself may be too mangled to name its store.
            if cut_off and rows.frame["line"][-1] == max(share.table.frame["line"][-1] for share in shares):
                drafts = [replace(d, snapshot=d.snapshot and replace(d.snapshot, at_cut=True)) for d in drafts]
            self.captures += drafts

    def _read_promotions(self, file: SourceFile, table: Table) -> None:
        shares = self._shares(file, table, blank_means_all=True)
        # A store with no row has been told that it has no promotions.
        told, no_rows = (
            {s for share in shares for s in share.stores},
            replace(table, frame=table.frame.clear(), problems=[]),
        )
        shares += [Share([store], no_rows, "") for store in self.stores if store.active and store not in told]
        for stores, rows, store_code in shares:
            promotions = read_promotions(rows, currency_of(stores, file.name), self._tax_rates)
            self.report(file, promotions.problems, store_code)
            self.promotions.append(PromotionsDraft(file, promotions, stores, TakenTime.of(file, stores).at))

    def _read_history(self, file: SourceFile, table: Table) -> None:
        for stores, rows, store_code in self._shares(file, table, blank_means_all=False):
            history = read_history(rows, currency_of(stores, file.name))
            today = clock.local_day(self.upload.received_at, zone_of(stores))
            ahead = [
                Problem(file.name, r.line, "The date is in the future. The line is left out.")
                for r in history.rows
                if r.day > today
            ]
            self.report(file, history.problems + ahead, store_code)
            past = [row for row in history.rows if row.day <= today]
            self.histories.append(HistoryDraft(file, past, stores, history.reductions))
        if not any(draft.rows for draft in self.histories):
            raise Refusal(file.name, "No line gives a price. Check the file's problems, and export it again.")

    def _read_catalogue(self, file: SourceFile, table: Table) -> None:
        rows = read_catalogue(replace(table, problems=[]))
        if not rows.entries:
            raise Refusal(file.name, "The catalogue has no items. Export it again.")
        self.report(file, rows.problems)
        placements = []
        names_store = names(table, "store") != ""
        everywhere = table.only(~names_store)
        if everywhere.frame.height < table.frame.height:
            shares, problems = share_out(table, list(Store.objects.all()), blank_means_all=True)
            self.report(file, problems)
            placements = [(s.stores[0], read_catalogue(s.table.only(names_store))) for s in shares if s.store_code]
            # Codes and names hold everywhere. Aisles and surfaces hold only where their row says.
            common = read_catalogue(everywhere).entries
            for code, entry in rows.entries.items():
                entry.surfaces, entry.aisle = (
                    (common[code].surfaces, common[code].aisle) if code in common else (None, "")
                )
        columns = [name for name in table.headers if name not in ("surfaces", "aisle") or everywhere.frame.height]
        self.catalogue = CatalogueDraft(file, rows, columns, placements)

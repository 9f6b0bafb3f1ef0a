"""Find what an upload left unread, and for which stores."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from batches.captures.routing import is_unknown, share_out, store_code_in, unplaced
from batches.models import LlmReading, SourceFile, Store, Unread, Upload
from batches.prices.batches import BatchDraft
from batches.readers import limits
from batches.readers.records.sections import Section, split_sections
from batches.readers.roles import SURFACE_ROLES, Role
from batches.readers.source import Refusal
from batches.readers.tables.cells import description_in
from batches.readers.tables.table import Table, skim_table

from .contents import Contents

Kind = Unread.Kind
# More than this in one file is some other column, mapped by mistake.
_MOST_REFERENCES = 50


class Gap(NamedTuple):
    kind: Kind
    file: SourceFile
    role: Role
    stores: Sequence[Store]
    references: Collection[str] = ("",)
    # A digest of each row that was left out.
    rows: frozenset[str] = frozenset()
    unknown_codes: Collection[str] = ()


def gaps_in(contents: Contents) -> Iterator[Gap]:
    """Of an upload that was read."""
    for batch in contents.batches:
        if batch.file and batch.parsed.unread_rows:
            table = contents.tables.get(batch.file)
            lines = {problem.line for problem in batch.parsed.problems} - set(batch.parsed.frame["line"])
            rows = _digests(batch.file, table, lines)
            yield Gap(Kind.ROWS, batch.file, Role.BATCH, batch.stores, references_of(batch, table), rows)
    for draft in contents.promotions:
        if draft.promotions.unread_lines:
            rows = _digests(draft.file, table := contents.tables.get(draft.file), draft.promotions.unread_lines)
            references = [""] if table else [batch.reference for batch in contents.batches]
            yield Gap(Kind.ROWS, draft.file, Role.PROMOTIONS, draft.stores, references, rows)
    for file, table in contents.tables.items():
        yield from _rows_for_nobody(file, table, contents.stores)
    for file, parts in contents.bundles.items():
        # A store that lacks its full file shows that as late. Nothing would show the lack of any other.
        if parts.unknown_codes and (file.role not in SURFACE_ROLES or file.upload.partial):
            lacking = [store for store in contents.stores if store not in parts.stores.values()]
            yield Gap(Kind.STRAY_ROWS, file, Role(file.role), lacking, unknown_codes=parts.unknown_codes)
    for file, stores in contents.cut_off.items():
        yield Gap(Kind.CUT_SHORT, file, Role(file.role), stores)


def gaps_of_refusal(upload: Upload, *, skim: bool = True) -> Iterator[Gap]:
    """Nothing of it was stored, so each file is unread. Without `skim`, none is opened."""
    stores, feed = list(upload.stores.all()), upload.feed
    for file in upload.files.all():
        role = Role.BATCH if file.role == Role.RECORD else Role(file.role)
        meant = [store for store in stores if role not in SURFACE_ROLES or role in store.surfaces] or stores
        gap = Gap(Kind.REFUSED, file, role, meant, [upload.batch_ref if role is Role.BATCH else ""])
        if skim and not file.pruned:
            with suppress(Refusal):
                gap = _skimmed(gap)
        code = store_code_in(file.name, feed)
        unknown = [code] if code and is_unknown(code) else []
        if feed and feed.file_pattern and (unknown or len(stores) > 1):
            # A store that lacks its full file shows that as late. Nothing would show the lack of any other.
            shows_anyway = (feed.is_surface and not upload.partial and len(stores) > 1) or (code and not unknown)
            gap = gap._replace(kind=Kind.STRAY, stores=[] if shows_anyway else meant, unknown_codes=unknown)
        yield gap


def references_of(batch: BatchDraft, table: Table | None) -> list[str]:
    """As its file states them. The stored one may have its day after it, or be several in one."""
    stored = batch.reference
    stated = _references(batch.file, table.frame) if batch.file and table else []
    return [each for each in stated if stored.startswith(f"{each} (") or each in stored.split(", ")] or [stored]


def _rows_for_nobody(file: SourceFile, table: Table, stores: Sequence[Store]) -> Iterator[Gap]:
    """Rows that reached no store's batch or promotions. Any of the file's stores may have been meant."""
    role = Role(file.role)
    # A problem on the header's line is about a column.
    if broken := {problem.line for problem in table.problems} - {None, table.detected["header_line"]}:
        yield Gap(Kind.ROWS, file, role, stores, _references(file, table.frame), _digests(file, None, broken))
    strays = {}
    for place, store, rows in unplaced(table):
        if not store:
            strays[place.audience] = rows
        elif store in stores:
            yield Gap(Kind.ROWS, file, role, [store], _references(file, rows), _digests(file, table, rows["line"]))
    if strays:
        rows = pl.concat(strays.values())
        digests = _digests(file, table, rows["line"])
        yield Gap(Kind.STRAY_ROWS, file, role, stores, _references(file, rows), digests, list(strays))


def _skimmed(gap: Gap) -> Gap:
    """As much as a refused file still tells of its reference, and of whom it was for."""
    file = gap.file
    if file.role == Role.RECORD and not file.upload.batch_ref:
        return gap._replace(references=[description_in(_reference_in_record(file))[: limits.CODE_CHARACTERS]])
    if file.role not in (Role.BATCH, Role.PROMOTIONS):
        return gap
    table = skim_table(file.source(), gap.role, file.profile)
    gap, strays = gap._replace(references=_references(file, table.frame)), unplaced(table)
    if table.problems or table.frame["fault"].is_not_null().any():
        return gap
    if strays and sum(rows.height for _, store, rows in strays if not store) == table.frame.height:
        return gap._replace(kind=Kind.STRAY, unknown_codes=[place.audience for place, _, _ in strays])
    # A list of promotions also tells each store with no row that it has none.
    if gap.role is Role.BATCH and not strays:
        with suppress(Refusal):
            shares, _ = share_out(table, gap.stores, blank_means_all=True)
            return gap._replace(stores=[store for share in shares for store in share.stores])
    return gap


def _reference_in_record(file: SourceFile) -> str:
    if reading := LlmReading.objects.filter(file=file).exclude(batch_ref="").first():
        return reading.batch_ref
    sections, _ = split_sections(file.source())
    return next((line.text for line in sections.get(Section.BATCH, []) if line.text.strip()), "")


def _references(file: SourceFile, rows: pl.DataFrame) -> list[str]:
    """A blank stands for none that is known."""
    if file.role != Role.BATCH:
        return [""]
    stated = [file.upload.batch_ref] if file.upload.batch_ref else sorted(filter(None, rows["batch_ref"].unique()))
    return stated if 0 < len(stated) <= _MOST_REFERENCES else [""]


def _digests(file: SourceFile, table: Table | None, lines: Iterable[int | None]) -> frozenset[str]:
    """A row is known by its cells. One that has none can be known again only in the very same file."""
    lines = set(lines)
    rows = table.only(pl.col("line").is_in(list(filter(None, lines)))).frame if table else None
    texts = [] if rows is None else list(map(repr, rows.drop("line").rows()))
    if not texts or len(texts) < len(lines):
        texts.append(file.sha256)
    return frozenset(hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts)

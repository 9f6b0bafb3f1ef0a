"""Store a batch, and begin its check in each store."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import PurePath

import polars as pl
from django.db.models import Max, Q

from batches.captures.products import codes_meant, ensure_products
from batches.domain.catalogue import Catalogue
from batches.lib import bulk, clock
from batches.models import Batch, Check, Item, SourceFile, Store
from batches.readers.roles import Role
from batches.readers.tables.batches import ParsedBatch
from batches.readers.tables.digests import digest_of_rows
from rulebooks.models import RulebookVersion
from rulebooks.terms import Flag

_ITEMS_AT_ONCE = 100_000


@dataclass
class BatchDraft:
    parsed: ParsedBatch
    stores: Sequence[Store]
    rulebook: RulebookVersion
    # The effective day of a batch that states none.
    default_day: date
    file: SourceFile | None = None
    note: str = ""
    kind: Batch.Kind = Batch.Kind.PRICE_CHANGE
    # When its file was exported, where that is known.
    taken_at: datetime | None = None
    model_read: bool = False
    # Whose rows these are, where the file has a store column.
    store_code: str = ""

    @property
    def effective_time(self) -> str:
        return self.parsed.effective_at.timetz().isoformat() if self.parsed.effective_at else ""

    @cached_property
    def digest(self) -> str:
        """The same for the same items, prices and stated moment, in any order."""
        misread = pl.col("marks").str.contains(Flag.MISREAD)
        units = ["unit"] * (self.parsed.frame["unit"] != "").any()
        items = digest_of_rows(*self.parsed.frame.select("item_ref", "previous_price", "batch_price", misread, *units))
        head = f"{self.parsed.effective_from}{self.effective_time}\t{self.parsed.unread_rows}\t{self.parsed.key}"
        return hashlib.sha256(f"{head}\t{items}".encode()).hexdigest()

    @property
    def reference(self) -> str:
        # Without the digest, tomorrow's batch.csv would be a revision of today's and withdraw its findings.
        return self.parsed.reference or f"{PurePath(self.parsed.file).stem[:80]}-{self.digest[:6]}"


def save_batch(
    draft: BatchDraft, catalogue: Catalogue, sent_along: Collection[str] = ()
) -> tuple[list[Check], list[Check]]:
    """Return the checks begun, and those that already held this very batch or a later export of it.

    `sent_along` are the references of the batches in the same upload.
    """
    namesakes = Check.objects.in_force().filter(batch__reference=draft.reference).order_by()
    revisions = dict(namesakes.values_list("store").annotate(Max("revision")))
    wanted = {store.pk for store in draft.stores}
    held = [
        check
        for check in namesakes.filter(store__in=bulk.among(wanted)).select_related("batch")
        if _is_old_export(draft, check.batch)
        or (check.revision == revisions[check.store_id] and _still_holds(check, draft, sent_along))
    ]
    if not (stores := sorted(wanted - {check.store_id for check in held})):
        return [], held

    batch = _stored_twin(draft, stores) or _create(draft, catalogue)
    record = draft.file if draft.file and draft.file.role == Role.RECORD else None
    alike = {
        "batch": batch,
        "rulebook": draft.rulebook,
        "record": record,
        "sent_with": draft.file and draft.file.upload,
    }
    begun = (Check(store_id=store, revision=revisions.get(store, 0) + 1, **alike) for store in stores)
    return Check.objects.bulk_create(begun), held


def _is_old_export(draft: BatchDraft, stored: Batch) -> bool:
    if not (draft.taken_at and stored.taken_at):
        return False
    return draft.taken_at < stored.taken_at or (draft.taken_at, draft.digest) == (stored.taken_at, stored.digest)


def _still_holds(check: Check, draft: BatchDraft, sent_along: Collection[str]) -> bool:
    """The same batch again is news if it would take items back from one that has come since."""
    if check.batch.digest != draft.digest or not draft.file:
        return check.batch.digest == draft.digest
    since = Check.objects.in_force().filter(
        store=check.store_id,
        batch__gt=check.batch_id,
        batch__file__isnull=False,
        batch__effective_on__range=(check.batch.effective_on, _effective_on(draft)),
    )
    rivals = Item.objects.filter(batch__in=since.exclude(batch__reference__in=bulk.among(sent_along)).values("batch"))
    return not rivals.filter(product__in=check.batch.items.values("product")).exists()


def _stored_twin(draft: BatchDraft, stores: list[int]) -> Batch | None:
    """The same batch from the same bytes, sent to other stores before."""
    twins = Batch.objects.filter(reference=draft.reference, digest=draft.digest, effective_on=_effective_on(draft))
    of_file = Q(file__sha256=draft.file.sha256, file__name=draft.file.name) if draft.file else Q(file=None)
    return twins.filter(of_file, file__upload__withdrawn_at=None).exclude(checks__store__in=stores).first()


def _effective_on(draft: BatchDraft) -> date:
    return draft.parsed.effective_from or draft.default_day


def _create(draft: BatchDraft, catalogue: Catalogue) -> Batch:
    parsed = draft.parsed
    batch = Batch.objects.create(
        kind=draft.kind,
        reference=draft.reference,
        effective_on=_effective_on(draft),
        effective_time=draft.effective_time,
        note=draft.note,
        file=draft.file,
        key=parsed.key,
        model_read=draft.model_read,
        digest=draft.digest,
        item_count=len(parsed.frame),
        unread_rows=parsed.unread_rows,
        received_at=clock.now(),
        taken_at=draft.taken_at,
    )
    names = ("item_ref", "description", "previous_price", "batch_price", "previous_printed", "batch_printed")
    items = parsed.frame.select(*names, "unit", "conflicting", "marks", *["line"] * bool(draft.file))
    for some in items.iter_slices(_ITEMS_AT_ONCE):
        columns = some.to_dict(as_series=False)
        codes = codes_meant(columns["item_ref"], catalogue, parsed.key)
        ids = ensure_products(codes)
        bulk.insert_columns(Item, columns | {"product_id": [ids[code] for code in codes]}, batch_id=batch.pk)
    return batch

"""Store a file's promotions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from batches.captures.products import codes_meant, ensure_products
from batches.domain.join import Catalogue
from batches.lib import bulk
from batches.models import Promotion, PromotionList, SourceFile, Store
from batches.readers.roles import Role
from batches.readers.tables.promotions import PromotionRows


@dataclass
class PromotionsDraft:
    file: SourceFile
    promotions: PromotionRows
    stores: Sequence[Store]
    taken_at: datetime


def save_promotions(draft: PromotionsDraft, batch_ref: str, catalogue: Catalogue) -> list[Store]:
    """Return the stores for which this list is news."""
    rows, upload = draft.promotions.rows, draft.file.upload
    digest = hashlib.sha256("\n".join(sorted(f"{row.item_ref}\t{row.terms}" for row in rows)).encode()).hexdigest()
    before = PromotionList.objects.filter(batch_ref=batch_ref, taken_at__lte=draft.taken_at).order_by(
        "-taken_at", "-pk"
    )
    stores = [s for s in draft.stores if before.filter(stores=s).values_list("digest", flat=True).first() != digest]
    if not stores:
        return []

    complete = draft.file.role == Role.PROMOTIONS and not upload.partial and draft.promotions.all_read
    listed = PromotionList.objects.create(
        file=draft.file,
        complete_for=upload.feed if complete else None,
        batch_ref=batch_ref,
        taken_at=draft.taken_at,
        digest=digest,
    )
    listed.stores.set(stores)
    codes = codes_meant([row.item_ref for row in rows], catalogue, draft.promotions.key)
    products = ensure_products(dict.fromkeys(codes, ""))
    values = (
        {"product_id": products[code], "line": row.line, "printed": row.printed, **row.terms._asdict()}
        for row, code in zip(rows, codes, strict=True)
    )
    bulk.insert(Promotion, values, promotion_list_id=listed.pk)
    return stores

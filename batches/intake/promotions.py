"""Store a file's promotions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from batches.captures.products import codes_meant, ensure_products
from batches.domain.catalogue import Catalogue
from batches.lib import bulk
from batches.models import Promotion, PromotionList, SourceFile, Store
from batches.readers.roles import Role
from batches.readers.tables.promotions import PromotionRows
from rulebooks.promotions import PromotionTerms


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
    before = PromotionList.objects.standing().filter(batch_ref=batch_ref, taken_at__lte=draft.taken_at)
    last = {store: before.filter(stores=store).order_by("taken_at", "pk").last() for store in draft.stores}
    complete = draft.file.role == Role.PROMOTIONS and not upload.partial and draft.promotions.all_read
    # A whole list calls off what it lacks, which the same rows beside an unread one did not.
    same = digest, upload.feed_id if complete else None
    repeated = {s for s, each in last.items() if each and (each.digest, each.complete_for_id) == same}
    # A list is kept though it says the same: it stands by itself if the earlier is withdrawn.
    stores = list(draft.stores)
    listed = PromotionList(
        file=draft.file,
        complete_for=upload.feed if complete else None,
        batch_ref=batch_ref,
        taken_at=draft.taken_at,
        digest=digest,
    )
    earlier = _chain_before(listed, stores)
    listed.continues_id = earlier[-1] if earlier else None
    listed.save()
    listed.stores.set(stores)

    codes = codes_meant([row.item_ref for row in rows], catalogue, draft.promotions.key)
    products = ensure_products(codes)
    stated = {(products[code], *row.terms): row for row, code in zip(rows, codes, strict=True)}
    standing = Promotion.objects.filter(promotion_list__in=bulk.among(earlier), dropped_by=None)
    known = {pk: tuple(terms) for pk, *terms in standing.values_list("pk", "product", *PromotionTerms._fields)}
    standing.filter(pk__in=bulk.among(pk for pk, key in known.items() if key not in stated)).update(dropped_by=listed)
    unchanged = set(known.values())
    new = (
        {"product_id": key[0], "line": row.line, "printed": row.printed, **row.terms._asdict()}
        for key, row in stated.items()
        if key not in unchanged
    )
    bulk.insert(Promotion, new, promotion_list_id=listed.pk)
    return [store for store in stores if store not in repeated]


def _chain_before(listed: PromotionList, stores: list[Store]) -> list[int]:
    """The lists that it continues, oldest first: those that came the same way, for the very same stores."""
    alike = PromotionList.objects.filter(
        stores=stores[0], batch_ref=listed.batch_ref, file__upload__feed=listed.file.upload.feed
    )
    last = alike.order_by("taken_at", "pk").last()
    if not last or last.taken_at > listed.taken_at or set(last.stores.all()) != set(stores):
        return []
    links, chain = dict(alike.values_list("pk", "continues")), [last.pk]
    while earlier := links[chain[-1]]:
        chain.append(earlier)
    return chain[::-1]

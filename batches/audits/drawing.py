"""Start an audit, and replace an item that is not on the shelf."""

import secrets
from typing import TYPE_CHECKING

import polars as pl
from django.db import transaction

from batches.captures.names import StoreNames
from batches.captures.products import aisles
from batches.checks.observations import InvalidObservation, check_may_look, untimed_comparison
from batches.domain import sampling
from batches.models import Audit, AuditItem, Store
from batches.readers.source import quoted
from rulebooks.models import RulebookVersion

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

_OFFERS = ("deal_quantity", "member_price")


class _Range:
    """The items that should have a tag, and that the tags' file or the till's prices."""

    def __init__(self, store: Store) -> None:
        rows = untimed_comparison(store).rows.filter("shelf_sold", pl.col("shelf_priced") | pl.col("pos_priced"))
        offers = (pl.col(f"{s}_terms").struct.field(name) > 0 for s in ("shelf", "pos") for name in _OFFERS)
        promoted = rows.filter(pl.any_horizontal("promoted", "shelf_on_sale", "pos_on_sale", *offers))
        self.store, self.identities = store, dict(rows.select("code", "identity").iter_rows())
        self.promoted = set(promoted["code"])

    def items(self, audit: Audit, codes: list[str]) -> list[AuditItem]:
        names, aisle_of = StoreNames(self.store).of(codes), aisles(self.store)
        return [
            AuditItem(
                audit=audit,
                code=code,
                description=names.get(code, ""),
                aisle=aisle_of.get(self.identities[code], ""),
                promoted=code in self.promoted,
            )
            for code in codes
        ]


def start_audit(user: "User", store: Store, size: int | None = None, promoted_percent: int = 0) -> Audit:
    """The seed is never the caller's to choose, or a store could pick its own sample."""
    check_may_look(user, store)
    if not (whole := _Range(store)).identities:
        raise InvalidObservation(
            "size", "No sound file of this store prices any item, so there is nothing to draw from."
        )
    rulebook, seed = RulebookVersion.objects.current(), secrets.token_hex(8)
    codes = sampling.draw(whole.identities, whole.promoted, seed, size or rulebook.rules.audit_size, promoted_percent)
    audit = Audit(store=store, rulebook=rulebook, seed=seed, started_by=user, promoted_percent=promoted_percent)
    audit.size, audit.range_size, items = len(codes), len(whole.identities), whole.items(audit, codes)
    with transaction.atomic():
        audit.save()
        AuditItem.objects.bulk_create(items, 100)
    return audit


def replace_absent(user: "User", audit: Audit, code: str) -> AuditItem | None:
    """Returns the next drawn, or None where the range is used up. Saying it twice changes nothing."""
    check_may_look(user, audit.store)
    whole = _Range(audit.store)
    with transaction.atomic():
        audit = Audit.objects.select_for_update().get(pk=audit.pk)
        if not (item := audit.items.filter(code=code).first()) or item.entered:
            raise InvalidObservation("code", f"{quoted(code)} is not among this audit's items that are still to check.")
        if not item.absent:
            left = whole.identities.keys() - set(audit.items.values_list("code", flat=True))
            alike = {each for each in left if not audit.promoted_percent or (each in whole.promoted) == item.promoted}
            for successor in whole.items(audit, sampling.in_drawn_order(alike or left, audit.seed)[:1]):
                successor.replaces = item
                successor.save()
            audit.items.filter(pk=item.pk).update(absent=True)
            audit.recount()
    return audit.items.filter(replaces=item).first()

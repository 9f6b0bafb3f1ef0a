"""Audits as they are walked, and when the next is due."""

from collections.abc import Iterable
from datetime import date, timedelta

from django.db.models import Max, Min

from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Audit, AuditItem, Store, StoreDay
from rulebooks.models import RulebookVersion
from rulebooks.terms import Surface

from .walk import aisle_order


def items_in_walk_order(audit: Audit) -> list[AuditItem]:
    items = audit.items.select_related("look__withdrawal", "look__seen_by", "replaces", "replaced_by")
    return sorted(items, key=lambda item: (aisle_order(item.aisle), item.description, item.code))


def audits_due(stores: Iterable[Store]) -> dict[int, date]:
    """By store, the day on which its next is due. That of a store which has had none is the day of its first check."""
    if not (days := RulebookVersion.objects.current().rules.audit_every_days):
        return {}
    zones = {store.pk: store.zone for store in stores if store.active and Surface.SHELF in store.surfaces}
    begun = StoreDay.objects.filter(store__in=among(zones)).values_list("store").annotate(Min("day"))
    counted = Audit.objects.filter(store__in=among(zones), counts=True).order_by()
    last = {pk: clock.local_day(at, zones[pk]) for pk, at in counted.values_list("store").annotate(Max("finished_at"))}
    return dict(begun) | {pk: day + timedelta(days=days) for pk, day in last.items()}


def stores_due_an_audit(stores: list[Store]) -> set[int]:
    due, now = audits_due(stores), clock.now()
    return {store.pk for store in stores if store.pk in due and due[store.pk] <= clock.local_day(now, store.zone)}

"""Add and change stores. The store's page, the admin and the stores file all come through here."""

from django.core.exceptions import ValidationError
from django.db import transaction

from batches.feeds.alerts import close_unserved
from batches.findings import deadlines, tallies
from batches.jobs.checks import request_checks
from batches.models import Store
from batches.readers.source import Refusal
from batches.readers.tables.stores import StoreRow


@transaction.atomic
def save_stores(stores: list[Store]) -> None:
    """They have been cleaned."""
    before = Store.objects.in_bulk(store.pk for store in stores if store.pk)
    for store in stores:
        store.save()
    # This also holds off their running checks until the deadlines have moved.
    request_checks(store.pk for store in stores)
    rescheduled = [store for store in stores if store.pk in before and _calendar(store) != _calendar(before[store.pk])]
    for store in rescheduled:
        deadlines.reschedule(store, before[store.pk])
    tallies.mark_changed([], [store.pk for store in rescheduled])
    close_unserved()


def load_stores(rows: list[StoreRow], file: str) -> list[Store]:
    """A file changes what it states, and leaves the rest."""
    known = {store.code.lower(): store for store in Store.objects.all()}
    stores = []
    for row in rows:
        store = known.get(row.code.lower()) or Store(code=row.code)
        for name, value in row.settings.items():
            setattr(store, name, value)
        if not (store.currency and store.time_zone):
            raise Refusal(file, f"The new store {row.code} needs a currency and a time_zone. Add them.", row.line)
        try:
            store.clean()
        except ValidationError as error:
            raise Refusal(file, error.messages[0], row.line) from None
        stores.append(store)
    save_stores(stores)
    return stores


def _calendar(store: Store) -> tuple[object, ...]:
    return store.closed_on, store.active, store.time_zone

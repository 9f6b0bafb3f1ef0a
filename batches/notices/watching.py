"""What no transaction announces, because time alone can bring it about: readiness, deadlines and digests."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from batches import events
from batches.lib import clock
from batches.models import Delivery, Event, Finding, Setup, ToldReadiness
from batches.selectors.readiness import StoreStatus

from . import digests
from .audience import Recipient


def record_changes(statuses: list[StoreStatus], now: datetime) -> None:
    told = dict(ToldReadiness.objects.values_list("store", "readiness"))
    for status in statuses:
        if status.readiness != (previous := told.get(status.store.pk)):
            ToldReadiness.objects.update_or_create(store=status.store, defaults={"readiness": status.readiness})
            facts = {"readiness": status.readiness, "previous": previous, "coverage": status.coverage._asdict()}
            events.record(Event.Type.READINESS, status.store.pk, reasons=[r.text for r in status.reasons], **facts)

    due = (
        Finding.objects.unsettled()
        .filter(due_at__lt=now)
        .only("store", "overcharging", "overcharge_minor", "gap_minor")
    )
    since = Setup.current().overdue_until
    events.of_stores_findings(Event.Type.OVERDUE, due.filter(due_at__gte=since) if since else due)
    Setup.change(overdue_until=max(now, since or now))


def due_digests(statuses: list[StoreStatus], people: list[Recipient], now: datetime) -> Iterator[Delivery]:
    """Gives the letters, and notes that they have gone. They must be saved in the same transaction."""
    if not (statuses and people):
        return
    setup, sent = Setup.current(), dict(ToldReadiness.objects.values_list("store", "digest_on"))
    for status in statuses:
        day = digests.day_due(status.store, setup.digest_minutes, now)
        if day and day != sent[status.store.pk]:
            ToldReadiness.objects.filter(store=status.store).update(digest_on=day)
            yield from digests.store_letters(status, day, people)

    zone = Counter(status.store.zone for status in statuses).most_common(1)[0][0]
    today = clock.local_day(now, zone)
    if today != setup.estate_digest_on and digests.is_due(clock.local_moment(today, zone, setup.estate_digest_at), now):
        Setup.change(estate_digest_on=today)
        yield from digests.estate_letters(statuses, people, zone)

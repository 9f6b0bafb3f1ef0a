"""The morning's mail: one for a store, and one for whoever looks after many."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo
from typing import NamedTuple

from django.template.loader import render_to_string

from batches.lib import clock
from batches.models import Delivery, Finding, Store
from batches.selectors.incidents import largest_incidents
from batches.selectors.readiness import RANKS, Readiness, StoreStatus, in_worst_order
from batches.selectors.rows import finding_rows

from .audience import Mail, Recipient
from .links import link
from .payloads import finding_line

# Someone with more stores than this gets the estate's digest of them instead.
MOST_STORE_DIGESTS = 3
# After a longer silence, a digest is no longer the morning's.
_TOO_LATE = timedelta(hours=6)
_OVERCHARGES, _STORES, _INCIDENTS = 10, 20, 5


class Digest(NamedTuple):
    subject: str
    body: str


def store_digest(status: StoreStatus, day: date | None = None) -> Digest:
    store, now = status.store, clock.now().astimezone(status.store.zone)
    context = {
        "status": status,
        "as_of": f"{now:%H:%M}",
        "queue": link("store", store.code),
        "walk": link("walk", store.code),
        **_overcharges([store], status.counts["overcharges"]),
    }
    cause = f": {status.reasons[0].text}" if status.reasons and status.readiness is not Readiness.READY else ""
    day = day or now.date()
    subject = f"Store {store}, {day.day} {day:%b}. {status.readiness.label}{cause}"
    return Digest(subject, render_to_string("mail/store_digest.txt", context))


def estate_digest(statuses: list[StoreStatus], zone: tzinfo) -> Digest:
    now, stores = clock.now().astimezone(zone), [status.store for status in statuses]
    opening = [status for status in statuses if status.readiness is not Readiness.CLOSED]
    behind = in_worst_order(status for status in opening if status.readiness is not Readiness.READY)
    counts, chosen = Counter(each.readiness for each in statuses), Store.objects.filter(pk__in=[s.pk for s in stores])
    incidents, _ = largest_incidents(Finding.objects.of_stores(stores).unsettled(), chosen, _INCIDENTS)
    context = {
        "as_of": f"{now:%H:%M %Z}",
        "tally": sorted(counts.items(), key=lambda pair: RANKS[pair[0]]),
        "items": sum(status.coverage.items for status in opening),
        "compared": sum(status.coverage.compared for status in opening),
        "behind": behind[:_STORES],
        "more_behind": len(behind[_STORES:]),
        "incidents": [(each, link("incident", each.incident.pk)) for each in incidents],
        "estate": link("estate"),
        "queue": link("queue"),
        "names_stores": True,
        **_overcharges(stores, sum(status.counts["overcharges"] for status in statuses)),
    }
    subject = f"{now.day} {now:%b}: {counts[Readiness.READY]:,} of {len(opening):,} stores are ready"
    return Digest(subject, render_to_string("mail/estate_digest.txt", context))


def gets_estate_digest(recipient: Recipient) -> bool:
    return recipient.person.is_head_office or len(recipient.roles) > MOST_STORE_DIGESTS


def day_due(store: Store, minutes_before: int, now: datetime) -> date | None:
    """The opening day whose digest should have gone by now. That of a store which opens at midnight goes on the eve."""
    today = clock.local_day(now, store.zone)
    for day in (today + timedelta(days=1), today):
        at = clock.local_moment(day, store.zone, store.opens_at) - timedelta(minutes=minutes_before)
        if is_due(at, now) and not store.is_closed(day):
            return day
    return None


def is_due(at: datetime, now: datetime) -> bool:
    return at <= now < at + _TOO_LATE


def store_letters(status: StoreStatus, day: date, people: list[Recipient]) -> Iterator[Delivery]:
    pk = status.store.pk
    if readers := [each for each in people if each.wants(Mail.DIGEST, pk) and not gets_estate_digest(each)]:
        digest = store_digest(status, day)
        yield from (each.letter(Mail.DIGEST, *digest, [pk]) for each in readers)


def estate_letters(statuses: list[StoreStatus], people: list[Recipient], zone: tzinfo) -> Iterator[Delivery]:
    made: dict[frozenset[int], Digest] = {}
    for each in people:
        if gets_estate_digest(each) and each.wants_any(Mail.DIGEST):
            own = [status for status in statuses if each.sees(status.store.pk) and status.store.active]
            ids = frozenset(status.store.pk for status in own)
            if any(status.readiness is not Readiness.CLOSED for status in own):
                made[ids] = made.get(ids) or estate_digest(own, zone)
                yield each.letter(Mail.DIGEST, *made[ids], ids)


def _overcharges(stores: list[Store], total: int) -> dict[str, object]:
    worst = Finding.objects.of_stores(stores).unsettled().filter(overcharging=True).worst_first()[:_OVERCHARGES]
    rows = [(row.store.code, finding_line(row), link("finding", row.finding.pk)) for row in finding_rows(worst, stores)]
    return {"overcharges": rows, "total_overcharges": total}

"""The job that empties the outbox: it makes each event a delivery on every channel that wants it."""

import json
import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from batches import jobs
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Channel, Delivery, Event, Job, Store
from batches.selectors.readiness import store_statuses

from . import troubles, watching
from .audience import Mail, Recipient, recipients
from .delivering import enqueue
from .payloads import payload_of

logger = logging.getLogger(__name__)

LOOKS_EVERY = timedelta(seconds=20)
_EVENTS_AT_ONCE = 100


def start() -> None:
    jobs.request(Job.Kind.ANNOUNCE, [0])


def start_if_news() -> None:
    """An event does not ask for this job itself, or all checks would queue for its one row."""
    if Event.objects.exists():
        start()


def run(claim: jobs.Claim) -> None:
    now, people = clock.now(), recipients()
    next_look = Job.objects.values_list("run_at", flat=True).get(pk=claim.job.pk)
    if not next_look or next_look <= now:
        _look_round(claim, people, now)
    channels = list(Channel.objects.filter(active=True).exclude(kind=Channel.Kind.MAIL).prefetch_related("stores"))
    while events := list(Event.objects.select_related("store").order_by("pk")[:_EVENTS_AT_ONCE]):
        deliveries = [delivery for event in events for delivery in _deliveries(event, channels, people)]
        with claim.publishing():
            enqueue(deliveries)
            Event.objects.filter(pk__in=among(event.pk for event in events)).delete()


def fail(job: Job, message: str) -> None:
    logger.error("Events could not be announced: %s", message)
    job.run_at = clock.now() + LOOKS_EVERY


def webhook_body(type: str, at: datetime, data: dict[str, Any]) -> str:
    return json.dumps({"type": type, "timestamp": at, "data": data}, cls=DjangoJSONEncoder, separators=(",", ":"))


def _look_round(claim: jobs.Claim, people: list[Recipient], now: datetime) -> None:
    statuses, standing = store_statuses(Store.objects.all()), troubles.standing_troubles() if people else []
    with claim.publishing() as job:
        watching.record_changes(statuses, now)
        enqueue([*watching.due_digests(statuses, people, now), *troubles.tell(standing, people)])
        Job.objects.filter(pk=job.pk).update(run_at=now + LOOKS_EVERY)


def _deliveries(event: Event, channels: list[Channel], people: list[Recipient]) -> Iterator[Delivery]:
    wanting = [channel for channel in channels if _wants(channel, event)]
    kind, readers = _readers(event, people)
    if not (wanting or readers):
        return
    payload = payload_of(event)
    for channel in wanting:
        is_webhook = channel.kind == Channel.Kind.WEBHOOK
        body = webhook_body(event.type, event.at, payload.data) if is_webhook else payload.text
        yield Delivery(channel=channel, type=event.type, subject=payload.headline, body=body)
    stores = [event.store_id] if event.store_id else None
    yield from (each.letter(kind, payload.headline, payload.text, stores) for each in readers)


def _wants(channel: Channel, event: Event) -> bool:
    stores = channel.stores.all()
    return event.type in channel.events and channel.created_at <= event.at and (not stores or event.store in stores)


def _readers(event: Event, people: list[Recipient]) -> tuple[Mail, list[Recipient]]:
    store, facts = event.store_id, event.facts
    if event.type == Event.Type.OVERDUE:
        readers = [each for each in people if each.wants(Mail.OVERDUE, store)]
        # What no manager hears of goes up to head office.
        above = [each for each in people if each.sees(None) and each.person.mail_choices.get(Mail.OVERDUE, True)]
        return Mail.OVERDUE, above if all(each.sees(None) for each in readers) else readers
    owner = facts.get("owner") if facts.get("owner") != facts.get("actor") else None
    return Mail.ASSIGNMENTS, [e for e in people if e.person.username == owner and e.wants(Mail.ASSIGNMENTS, store)]

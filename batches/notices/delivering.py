"""The job that sends what is due on one channel, and tries again what fails."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Min

from batches import jobs
from batches.lib import clock
from batches.lib.bulk import among
from batches.lib.outbound import OutboundError
from batches.models import Channel, Delivery, Job
from batches.models.notices import FAILING_AFTER

from .audience import Mail
from .senders import Gone, NotForThem, send_chat, send_mail, send_webhook

logger = logging.getLogger(__name__)

RETRY_AFTER = [timedelta(seconds=10), *(timedelta(minutes=each) for each in (1, 5, 30, 120, 300, 480, 600))]
# People read these. What comes sooner after their last message waits, and goes with the next as one.
QUIET_FOR: dict[str, timedelta] = {Channel.Kind.MAIL: timedelta(minutes=5), Channel.Kind.CHAT: timedelta(minutes=1)}
_SENDERS: dict[str, Callable[[Channel, list[Delivery]], None]] = {
    Channel.Kind.WEBHOOK: send_webhook,
    Channel.Kind.CHAT: send_chat,
    Channel.Kind.MAIL: send_mail,
}
TEST = "test"
_ALONE = (Mail.DIGEST, TEST)
# After this long a channel gives way to the others.
_TURN_SECONDS = 30
State = Delivery.State


@transaction.atomic(savepoint=False)
def enqueue(deliveries: list[Delivery]) -> None:
    """One that has a person is mail."""
    mail = Channel.for_mail() if any(each.person_id for each in deliveries) else None
    for each in deliveries:
        each.channel = mail if mail and each.person_id else each.channel
    if read := {each.channel_id for each in deliveries if each.channel.kind in QUIET_FOR}:
        since = clock.now() - max(QUIET_FOR.values())
        lately = Delivery.objects.filter(channel__in=read, state=State.DELIVERED, due_at__gt=since - max(RETRY_AFTER))
        sent = lately.exclude(type__in=_ALONE).order_by().values_list("channel", "person").annotate(Max("tried_at"))
        last = {(channel, person): at for channel, person, at in sent}
        for each in deliveries:
            if each.type not in _ALONE and (at := last.get((each.channel_id, each.person_id))):
                each.due_at = max(each.due_at, at + QUIET_FOR[each.channel.kind])
    Delivery.objects.bulk_create(deliveries, 50)
    jobs.request(Job.Kind.DELIVER, {each.channel_id for each in deliveries})


def run(claim: jobs.Claim) -> None:
    until = time.monotonic() + _TURN_SECONDS
    pending = Delivery.objects.filter(channel=claim.job.target, channel__active=True, state=State.PENDING)
    due = pending.select_related("channel", "person").order_by("due_at", "pk")
    while time.monotonic() < until and (first := due.filter(due_at__lte=clock.now()).first()):
        together = [first]
        if first.channel.kind in QUIET_FOR and first.type not in _ALONE:
            together = list(due.filter(due_at__lte=clock.now(), person=first.person).exclude(type__in=_ALONE))
        _attempt(claim, first.channel, together)
    with claim.publishing() as job:
        Job.objects.filter(pk=job.pk).update(run_at=pending.aggregate(at=Min("due_at"))["at"])


def fail(job: Job, message: str) -> None:
    logger.error("channel=%s could not be served: %s", job.target, message)
    Channel.objects.filter(pk=job.target).update(failing=True)
    job.run_at = clock.now() + timedelta(minutes=1)


def _attempt(claim: jobs.Claim, channel: Channel, together: list[Delivery]) -> None:
    """A crash before the outcome is stored sends it again, under the same id."""
    error: OutboundError | None = None
    try:
        _SENDERS[channel.kind](channel, together)
    except NotForThem as refusal:
        error, together = refusal, refusal.deliveries
    except OutboundError as failure:
        error = failure
    now = clock.now()
    with claim.publishing():
        for attempts in {each.attempts for each in together}:
            alike = Delivery.objects.filter(pk__in=among(each.pk for each in together if each.attempts == attempts))
            alike.update(attempts=attempts + 1, tried_at=now, error=str(error or ""), **_next(attempts, error, now))
        if not isinstance(error, NotForThem):
            _note_health(channel, error, now)


def _next(earlier_attempts: int, error: OutboundError | None, now: datetime) -> dict[str, object]:
    if error is None:
        return {"state": State.DELIVERED}
    if isinstance(error, Gone | NotForThem) or earlier_attempts >= len(RETRY_AFTER):
        return {"state": State.FAILED}
    return {"due_at": now + RETRY_AFTER[earlier_attempts]}


def _note_health(channel: Channel, error: OutboundError | None, now: datetime) -> None:
    row, since = Channel.objects.filter(pk=channel.pk), channel.first_failure_at or now
    if isinstance(error, Gone):
        row.update(active=False, failing=True)
    elif error:
        row.update(first_failure_at=since, failing=now - since >= FAILING_AFTER)
    elif channel.first_failure_at or channel.failing:
        row.update(first_failure_at=None, failing=False)

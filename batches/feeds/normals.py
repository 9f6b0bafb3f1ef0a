"""End a quarantine: a person says that a suspect capture is how the feed now is."""

from collections.abc import Iterable

from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.domain.watchers.terms import Health
from batches.findings.actions import InvalidAction, checked_text
from batches.jobs.checks import request_checks
from batches.models import Access, Capture, FeedEvent, Job, Store
from pricedesk.accounts.models import User

from . import alerts


def obstacle(capture: Capture) -> str:
    """Why it cannot be accepted, or ""."""
    if capture.withdrawn_at:
        return "Its file has been withdrawn."
    if not capture.suspect:
        return "This capture is not suspect, or has been accepted already."
    if not capture.items:
        return "A file with no items cannot be the new normal."
    newest = Capture.objects.in_series_of(capture).filter(full=True).newest_first().first()
    if newest and (newest.holds_from, newest.taken_at, newest.pk) > (capture.holds_from, capture.taken_at, capture.pk):
        return "A newer file has come since. Look at that one."
    return ""


@transaction.atomic
def accept(captures: Iterable[Capture], user: User, note: str) -> int:
    """Each is used from now on, and its feed's baseline starts again from it. Returns how many there were."""
    note, captures = checked_text(note, needed=True), list(captures)
    managed = set(Store.objects.for_user(user, Access.MANAGER).values_list("pk", flat=True))
    if not user.is_head_office and any(capture.store_id not in managed for capture in captures):
        raise PermissionDenied(
            "A new normal takes the manager role in the store, or head office for a chain-wide feed."
        )
    stores = {store.pk for capture in captures for store in capture.stores()}
    jobs.lock(Job.Kind.CHECK_STORE, stores)
    for capture in captures:
        capture.refresh_from_db()
        if reason := obstacle(capture):
            raise InvalidAction(reason)
        capture.health, capture.accepted, capture.repeats, capture.in_history = Health.COLD_START, True, 0, False
        capture.save()
        FeedEvent.objects.create(
            kind=FeedEvent.Kind.ACCEPTED, capture=capture, actor=user, stored_note=note, **capture.series
        )
        alerts.review(capture)
    request_checks(stores)
    jobs.request(Job.Kind.CHAIN_HISTORY, {c.feed_id for c in captures if c.feed_id and not c.store_id})
    return len(captures)

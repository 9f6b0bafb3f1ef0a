"""The job that raises an alert for each feed that has missed its hour, and closes it when the file comes."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef

from batches import jobs
from batches.captures.surfaces import expected_by
from batches.lib import bulk, clock
from batches.models import Feed, FeedAlert, FeedEvent, Job, PendingFile, Upload
from rulebooks.sentences import coded

from . import newest, refusals
from .alerts import close_unserved, raise_alerts
from .arrivals import DAILY_ROLES, Arrival, arrival_of

logger = logging.getLogger(__name__)

EVERY = timedelta(minutes=1)


def start() -> None:
    jobs.request(Job.Kind.WATCH_HOURS, [0])


def run(claim: jobs.Claim) -> None:
    now = clock.now()
    # A feed that has never sent a file is still being set up, and the estate page says so.
    begun = Exists(Upload.objects.filter(feed=OuterRef("pk"), state=Upload.State.DONE))
    late = {
        (feed.pk, store): (feed, text)
        for feed in Feed.objects.filter(begun, active=True)
        for store, text in _late(feed, now)
    }
    with claim.publishing() as job:
        close_unserved()
        refusals.review()
        standing = FeedAlert.objects.standing().filter(kind=FeedAlert.Kind.LATE)
        known = {(feed, store): pk for pk, feed, store in standing.values_list("pk", "feed", "store")}
        standing.filter(pk__in=bulk.among(pk for key, pk in known.items() if key not in late)).update(closed_at=now)
        for (feed_id, store), (feed, message) in late.items():
            if (feed_id, store) not in known:
                series = {"feed": feed, "store_id": store, "surface": feed.surface}
                raise_alerts([FeedAlert(kind=FeedAlert.Kind.LATE, coded_message=message, **series)])
                FeedEvent.objects.create(kind=FeedEvent.Kind.LATE, stored_note=message, **series)
        Job.objects.filter(pk=job.pk).update(run_at=now + EVERY)


def fail(job: Job, message: str) -> None:
    logger.error("Late feeds could not be looked for: %s", message)
    job.run_at = clock.now() + EVERY


def _late(feed: Feed, now: datetime) -> Iterator[tuple[int | None, str]]:
    # Full surface files are expected every day. Changes and other lists are only if their feed has an hour.
    if not (feed.is_surface and not feed.partial) and not (feed.expected_by and feed.role in DAILY_ROLES):
        return
    # A file that waits to be read has come. Asked in the order that files move in, so that none slips past.
    unread = set(PendingFile.objects.current().filter(feed=feed).values_list("store", flat=True))
    unread |= set(
        feed.uploads.filter(state__in=(Upload.State.QUEUED, Upload.State.RUNNING)).values_list("stores", flat=True)
    )
    stores = [store for store in feed.served_stores() if not feed.is_surface or feed.role in store.surfaces]
    last = newest.last_files({feed: stores}, now)
    for store in sorted(stores, key=lambda store: store.opens_at):
        key = None if feed.chain_wide else store.pk
        if store.pk not in unread and arrival_of(store, [feed], last.get((feed.pk, key)), now) is Arrival.LATE:
            hour = feed.expected_by or expected_by(store, [feed])
            yield key, coded("late", feed=feed.name, hour=f"{hour:%H:%M}")
            if feed.chain_wide:
                return

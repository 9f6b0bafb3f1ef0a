"""Change the limits that captures and price rises are held to."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches.domain.history import rises
from batches.domain.watchers import thresholds as watchers
from batches.jobs.checks import request_checks
from batches.jobs.rises import request_judging
from batches.models import Feed, FeedEvent, Setup, Store
from pricedesk.accounts.models import User
from rulebooks.sentences import coded


@transaction.atomic
def set_for_watchers(values: dict[str, Any], user: User, feed: Feed | None = None) -> None:
    """For one feed, or for all that have none of their own. Captures that have been judged keep their verdicts."""
    _require_head_office(user)
    chain = Setup.current().watcher_thresholds
    watchers.WatcherThresholds.from_json(values)
    if values == (feed.thresholds if feed else chain):
        return
    if feed:
        feed.thresholds = values
        feed.save(update_fields=["thresholds"])
    else:
        Setup.change(watcher_thresholds=values)
    request_checks((feed.served_stores() if feed else Store.objects.all()).values_list("pk", flat=True))
    note = coded("feed_thresholds" if feed else "chain_thresholds", thresholds=values)
    for each in [feed] if feed else [each for each in Feed.objects.all() if each.is_surface]:
        FeedEvent.objects.create(
            kind=FeedEvent.Kind.THRESHOLDS, feed=each, surface=each.role, actor=user, stored_note=note
        )


@transaction.atomic
def set_for_rises(values: dict[str, Any], user: User) -> None:
    """Every item's history is judged again, so that the list never depends on when a price was loaded."""
    _require_head_office(user)
    changed = rises.RiseThresholds.from_json(values) != Setup.current().for_rises
    Setup.change(rise_thresholds=values)
    if changed:
        request_judging(Store.objects.values_list("pk", flat=True), [""])


def _require_head_office(user: User) -> None:
    if not user.is_head_office:
        raise PermissionDenied("Only head office may change thresholds.")

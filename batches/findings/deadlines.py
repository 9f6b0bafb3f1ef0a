"""When a finding must be fixed by."""

from datetime import UTC, datetime, timedelta

from batches.lib import clock
from batches.models import Store


def due_at(store: Store | None, opened_at: datetime, hours: float) -> datetime:
    """The store's closed days do not count. A chain-wide finding has no store, and never pauses."""
    # In UTC, so that an hour is an hour when the clocks change.
    moment, left = opened_at.astimezone(UTC), timedelta(hours=hours)
    if store is None:
        return moment + left
    while True:
        day = store.next_open_day(clock.local_day(moment, store.zone))
        moment = max(moment, clock.local_moment(day, store.zone).astimezone(UTC))
        midnight = clock.local_moment(day + timedelta(days=1), store.zone).astimezone(UTC)
        # A deadline on the stroke of midnight moves on too, or it would be overdue all through a closed day.
        if moment + left < midnight:
            return moment + left
        moment, left = midnight, left - (midnight - moment)

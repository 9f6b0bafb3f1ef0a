"""When a finding must be fixed by."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from batches.lib import clock
from batches.models import Finding, Store


def due_at(store: Store | None, opened_at: datetime, hours: float) -> datetime:
    """The store's closed days do not count. A chain-wide finding has no store, and never pauses."""
    left = timedelta(hours=hours)
    if store is None:
        return opened_at.astimezone(UTC) + left
    for since, until in _open_spans(store, opened_at):
        # A deadline on the stroke of midnight moves on too, or it would be overdue all through a closed day.
        if since + left < until:
            break
        left -= until - since
    return since + left


def reschedule(store: Store, before: Store) -> None:
    """Move the deadlines of a store whose closed days have been edited. Each finding keeps its allowance of hours."""
    now, findings = clock.now(), Finding.objects.live().filter(store=store)
    for opened_at, due in list(findings.values_list("opened_at", "due_at").distinct()):
        moved = due_at(store, opened_at, _open_hours(before, opened_at, due))
        if due > now:
            # The days on which it has been shut stay free, also once they are struck from its list.
            moved = max(moved, due_at(store, now, _open_hours(before, now, due)))
        if moved != due:
            findings.filter(opened_at=opened_at, due_at=due).update(due_at=moved, updated_at=now)


def _open_hours(store: Store, start: datetime, end: datetime) -> float:
    spans = takewhile(lambda span: span[0] < end, _open_spans(store, start))
    return sum((min(until, end) - since for since, until in spans), timedelta()) / timedelta(hours=1)


def _open_spans(store: Store, moment: datetime) -> Iterator[tuple[datetime, datetime]]:
    """The start and end of each open day from then on. In UTC, so that an hour is an hour when the clocks change."""
    while True:
        day = store.next_open_day(clock.local_day(moment, store.zone))
        since = max(moment, clock.local_moment(day, store.zone)).astimezone(UTC)
        moment = clock.local_moment(day + timedelta(days=1), store.zone).astimezone(UTC)
        yield since, moment

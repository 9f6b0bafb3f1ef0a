"""The time, from one place, so that the demo and the tests can live through many nights."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime, time, tzinfo

from django.utils import timezone

_stopped_at: ContextVar[datetime | None] = ContextVar("stopped_at", default=None)


def now() -> datetime:
    return _stopped_at.get() or timezone.now()


@contextmanager
def stopped_at(moment: datetime) -> Iterator[None]:
    token = _stopped_at.set(moment)
    try:
        yield
    finally:
        _stopped_at.reset(token)


def local_day(moment: datetime, zone: tzinfo) -> date:
    return moment.astimezone(zone).date()


def local_moment(day: date, zone: tzinfo, at: time = time.min) -> datetime:
    return datetime.combine(day, at, zone)

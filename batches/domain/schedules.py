"""When a feed's files are fetched: every so often, or at set times of day."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta, tzinfo

USUAL = "10m"
_EVERY = re.compile(r"([1-9][0-9]{0,3}) ?(m|min|h)")
_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")


def parse_schedule(text: str) -> timedelta | list[time]:
    """Blank is no time at all."""
    if every := _EVERY.fullmatch(text.strip().lower()):
        return timedelta(minutes=int(every[1]) * (60 if every[2] == "h" else 1))
    times = [_TIME.fullmatch(word) for word in text.replace(",", " ").split()]
    if not all(times):
        raise ValueError("Write how often, such as 10m or 2h, or times of day, such as 04:30 05:30.")
    return [time(int(each[1]), int(each[2])) for each in times if each]


def next_time(text: str, after: datetime, zone: tzinfo, also: Iterable[datetime] = ()) -> datetime | None:
    """`also` are further moments to keep, where there is a schedule at all."""
    if not (schedule := parse_schedule(text)):
        return None
    if isinstance(schedule, timedelta):
        moments = [after + schedule]
    else:
        days = (after.astimezone(zone).date() + timedelta(days=ahead) for ahead in (0, 1))
        moments = [datetime.combine(day, at, zone).astimezone(UTC) for day in days for at in schedule]
    return min(moment for moment in (*moments, *also) if moment > after)

"""The days on which a store is shut, written as `Sun 2026-12-25`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from batches.readers.source import quoted

CLOSED_DAYS_LENGTH = 2000
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True)
class ClosedDays:
    # Monday is 0.
    weekdays: frozenset[int]
    dates: frozenset[date]

    def __contains__(self, day: date) -> bool:
        return day.weekday() in self.weekdays or day in self.dates

    def __str__(self) -> str:
        names = [_WEEKDAYS[number][:3].title() for number in sorted(self.weekdays)]
        return " ".join([*names, *map(str, sorted(self.dates))])


@lru_cache(maxsize=1024)
def parse_closed_days(text: str) -> ClosedDays:
    """A blank or `none` is no day. Raises ValueError, with a sentence for the user."""
    if len(text) > CLOSED_DAYS_LENGTH:
        raise ValueError(f"The closed days take over {CLOSED_DAYS_LENGTH:,} characters. Leave out the oldest dates.")
    words = [] if text.strip().lower() == "none" else re.findall(r"[^\s,;]+", text)
    days = [_weekday_or_date(word) for word in words]
    weekdays = frozenset(day for day in days if isinstance(day, int))
    if len(weekdays) == len(_WEEKDAYS):
        raise ValueError("A store cannot be closed on all seven weekdays. If it is shut for good, make it inactive.")
    return ClosedDays(weekdays, frozenset(day for day in days if isinstance(day, date)))


def _weekday_or_date(word: str) -> int | date:
    for number, name in enumerate(_WEEKDAYS):
        if len(word) >= 3 and f"{name}s".startswith(word.lower()):
            return number
    if re.fullmatch(r"2\d{3}-\d\d-\d\d", word):
        with suppress(ValueError):
            return date.fromisoformat(word)
    raise ValueError(f"{quoted(word)} is not a weekday or a date, such as Sun or 2026-12-25.")

"""What a file's name says: whose it is, and when it was taken."""

import re
from contextlib import suppress
from datetime import date, time

from .dates import NotADate, parse_date

_DATES = (
    r"20\d\d(?P<mark>[-_.]?)[01]\d(?P=mark)[0-3]\d",
    r"[0-3]?\d(?P<mark>[-_.])[0-3]?\d(?P=mark)20\d\d",
)
_TIME = r"(?:[T_ .-]{0,2}(?P<hour>[01]\d|2[0-3]|\d(?=[.:h]))[-_.:h]?(?P<minute>[0-5]\d)(?:[-_.:]?[0-5]\d)?(?P<utc>Z)?)?"
_MOMENTS = [re.compile(rf"(?<!\d)(?P<day>{day}){_TIME}(?!\d)") for day in _DATES]


class InvalidPattern(ValueError):
    pass


def compile_pattern(pattern: str) -> re.Pattern[str]:
    if pattern.count("{store}") != 1 or pattern.count("*") > 3:
        raise InvalidPattern("A pattern holds {store} once, and up to three * for any text.")
    wildcards = {"{store}": r"(?P<store>[A-Za-z0-9_-]+?)", "*": ".*?"}
    parts = re.split(r"(\{store\}|\*)", pattern)
    return re.compile("".join(wildcards.get(part, re.escape(part)) for part in parts), re.IGNORECASE)


def store_in_name(name: str, pattern: str) -> str | None:
    match = compile_pattern(pattern).fullmatch(name)
    return match["store"] if match else None


def moment_in_name(name: str, date_order: str | None = None, store: str = "") -> tuple[date, time | None, bool] | None:
    """The day, the time of day if one follows it, and whether that is in UTC. `store` is never taken for a time."""
    for pattern in _MOMENTS:
        for match in pattern.finditer(name):
            with suppress(NotADate):
                if day := parse_date(match["day"].replace("_", "-"), date_order):
                    has_time = match["hour"] and name[match.start("hour") : match.end()] != store
                    return day, time(int(match["hour"]), int(match["minute"])) if has_time else None, bool(match["utc"])
    return None

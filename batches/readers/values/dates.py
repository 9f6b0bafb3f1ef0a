"""Dates as people print them. Only `parse_moment` reads a time of day after the date."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from .errors import error_in
from .prices import is_blank

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_TIME = re.compile(r"(?:T|,?\s+(?:at\s+)?)\d{1,2}:\d{2}.*$|(?<=\d{8})T?\d{4,6}Z?$|(?<=\d)Z$", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?:T|,?\s+(?:at\s+)?)?(?P<hour>\d{1,2}):?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,]\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?|h|hrs|uhr)?\s*(?P<utc>Z|UTC|GMT)?\s*(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_MIDNIGHT = re.compile(r"\D*0?0(?::00)+(?:\.0+)? [A-Za-z/_]+")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})\s?[-/.年]\s?(\d{1,2})\s?[-/.月]\s?(\d{1,2})[.日]?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\.?")
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d{2})"
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_DAY}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
    )
]
# A spreadsheet's day numbers, from 1982 to 2064.
_SERIAL = re.compile(r"([345]\d{4})(?:[.,](\d+))?")
_SERIAL_EPOCH = date(1899, 12, 30)
_NO_DATE = re.compile(r"0{2,4}[-/.]?00[-/.]?0{2,4}")


class NotADate(ValueError):
    """The message finishes a sentence that starts with the cell's text."""


class UnclearDate(NotADate):
    """Both orders of day and month give a date."""


def date_order(texts: Iterable[str]) -> str | None:
    """ "dmy" or "mdy" where a column's values prove one and not the other."""
    proven = set()
    for text in texts:
        if match := _YEAR_LAST.fullmatch(_date_part(text)):
            first, second = int(match[1]), int(match[3])
            if max(first, second) > len(_MONTHS) >= min(first, second):
                proven.add("dmy" if first > second else "mdy")
    return proven.pop() if len(proven) == 1 else None


@lru_cache(maxsize=4096)
def parse_date(text: str, order: str | None = None) -> date | None:
    """Read one cell. A blank is None; anything else that is not a date raises NotADate."""
    if error := error_in(text):
        raise NotADate(error)
    text = _date_part(text)
    if is_blank(text) or _NO_DATE.fullmatch(text):
        return None
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
        return _date(year, month, day)
    if match := _YEAR_LAST.fullmatch(text):
        return _numeric(int(match[1]), match[2], int(match[3]), int(match[4]), order)
    if match := _SERIAL.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(days=int(match[1]))
    for pattern in _NAMED:
        if match := pattern.fullmatch(text):
            for month, name in enumerate(_MONTHS, start=1):
                if name.startswith(match["month"].lower()):
                    return _date(int(match["year"]), month, int(match["day"]))
    raise NotADate("is not a date")


def parse_moment(text: str, order: str | None = None) -> tuple[date | None, datetime | None]:
    """A cell's date, and its moment: naive for a local time, and None for a date alone or a local midnight."""
    if (day := parse_date(text, order)) is None:
        return None, None
    if (serial := _SERIAL.fullmatch(_tidy(text))) and serial[2]:
        minutes = min(round(float(f"0.{serial[2]}") * 24 * 60), 24 * 60 - 1)
        at = time(*divmod(minutes, 60))
    else:
        after = _TIME.search(_tidy(text))
        at = _time_of_day(after[0]) if after and after[0].upper() != "Z" else time.min
    return day, None if at.tzinfo is None and at == time.min else datetime.combine(day, at)


def _time_of_day(text: str) -> time:
    if not (match := _CLOCK.fullmatch(text)):
        # Programs print a plain date as midnight in their own time zone.
        if _MIDNIGHT.fullmatch(text):
            return time.min
        raise NotADate("has a time that is neither local, as 18:00, nor with an offset, as 18:00+01:00")
    return time_in(match)


def time_in(match: re.Match[str]) -> time:
    """From the groups hour, minute, second, half (am or pm), offset and, if there is one, utc."""
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * match["half"].lower().startswith("p")
    offset = match["offset"] or ("Z" if match.groupdict().get("utc") else "")
    try:
        return time.fromisoformat(f"{hour:02}:{match['minute']}:{match['second'] or '00'}{offset.upper()}")
    except ValueError:
        raise NotADate("has an impossible time of day") from None


def interval_ends(text: str) -> tuple[str, str]:
    """Split an ISO 8601 interval, as in a Google Merchant feed. Any other text is both its own ends."""
    start, *ends = re.split(r"\s*/\s*(?=\d{4}-\d\d-)", text)
    return (start, ends[0]) if len(ends) == 1 else (text, text)


def _date_part(text: str) -> str:
    return _TIME.sub("", _tidy(text))


def _tidy(text: str) -> str:
    return _WEEKDAY.sub("", " ".join(text[:100].split()).lstrip("'"))


def _numeric(first: int, mark: str, second: int, year: int, order: str | None) -> date:
    if order == "ymd" and year < 100:
        return _date(first, second, year)
    if order not in ("dmy", "mdy"):
        if second > len(_MONTHS):
            order = "mdy"
        # No country puts the month first in a date with points.
        elif first > len(_MONTHS) or first == second or mark == ".":
            order = "dmy"
        elif first and second:
            raise UnclearDate("could be day first or month first")
    return _date(year, first, second) if order == "mdy" else _date(year, second, first)


def _date(year: int, month: int, day: int) -> date:
    try:
        return date(year + 2000 if year < 100 else year, month, day)
    except ValueError:
        raise NotADate("is not a date") from None

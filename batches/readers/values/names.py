"""What a file's name says: whose it is, and when it was taken."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, time
from typing import NamedTuple

from .dates import NotADate, parse_date, time_in

_DAYS = (
    r"20\d\d(?P<mark>[-_.])[01]?\d(?P=mark)[0-3]?\d",
    r"20\d\d[01]\d[0-3]\d",
    r"[0-3]?\d(?P<mark>[-_.])[0-3]?\d(?P=mark)20\d\d",
    r"[0-3]\d[0-3]\d20\d\d",
    r"[0-3]?\d[-_ ]?[a-z]{3,9}[-_ ]?20\d\d",
)
_TIME = (
    r"(?:[T_ .-]{0,2}(?P<hour>[01]\d|2[0-3]|\d(?=[.:h]))[-_.:h]?(?P<minute>[0-5]\d)"
    r"(?:[-_.:]?(?P<second>[0-5]\d)(?:\.?\d{3,6})?)?"
    r"(?:[ _]?(?P<half>[AP]M)(?![a-z])|(?P<offset>Z(?![a-z])|\+[01]\d:?[0-5]\d|-[01]\d:[0-5]\d))?)?"
)
_MOMENTS = [re.compile(rf"(?<!\d)(?P<day>{day}){_TIME}(?!\d)", re.IGNORECASE) for day in _DAYS]
# Stores may share a street, and hardly a code.
_MOSTLY = 0.8


class InvalidPattern(ValueError):
    pass


class Named(NamedTuple):
    day: date
    # With a zone only where the name gives one.
    at: time | None


def compile_pattern(pattern: str, store: str = r"[A-Za-z0-9_-]+?") -> re.Pattern[str]:
    if pattern.count("{store}") != 1 or pattern.count("*") > 3:
        raise InvalidPattern("A pattern holds {store} once, and up to three * for any text.")
    # Beside a *, the code is a whole word, so that till_11 is never store 1's.
    before, after = "(?<![A-Za-z0-9])" * ("*{store}" in pattern), "(?![A-Za-z0-9])" * ("{store}*" in pattern)
    wildcards = {"{store}": f"{before}(?P<store>{store}){after}", "*": ".*?"}
    parts = re.split(r"(\{store\}|\*)", pattern)
    return re.compile("".join(wildcards.get(part, re.escape(part)) for part in parts), re.IGNORECASE)


def store_in_name(name: str, pattern: str, known: Iterable[str] = ()) -> str | None:
    """A known code is tried first, longest first, so that store N_1 is not read as N."""
    codes = sorted((code for code in known if code.lower() in name.lower()), key=len, reverse=True)
    patterns = [*(compile_pattern(pattern, re.escape(code)) for code in codes), compile_pattern(pattern)]
    return next((match["store"] for each in patterns if (match := each.fullmatch(name))), None)


def stores_in_names(names: Collection[str], is_known: Callable[[str], bool] = lambda _: False) -> dict[str, str]:
    """Each name's store, where they differ by store: the word at the place that has most known codes, or most codes."""
    words = {name: _words(name) for name in names}

    def worth(at: int) -> tuple[int, bool, int]:
        found = {own[at] for own in words.values() if at < len(own)}
        differ = len(found) > 1 and len(found) >= _MOSTLY * len(set(map(tuple, words.values())))
        return sum(map(is_known, found)), differ, differ and all(re.search(r"\d", word) for word in found)

    place = max(range(max(map(len, words.values()), default=0)), key=worth, default=None)
    if place is None or not any(worth(place)):
        return {}
    return {name: own[place] for name, own in words.items() if place < len(own)}


def _words(name: str) -> list[str]:
    """Less its dates and its ending. A folder's name counts, since each store may have its own."""
    for pattern in _MOMENTS:
        name = pattern.sub(" ", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?:\.[A-Za-z]+)+$", "", name))


def moments_in_name(name: str, date_order: str | None = None, store: str = "") -> Iterator[Named]:
    """Every way to read a date in the name. `store` is never taken for a time of day."""
    for pattern in _MOMENTS:
        for match in pattern.finditer(name):
            text = match["day"].replace("_", "-")
            if text.isdigit() and pattern is _MOMENTS[3]:
                text = f"{text[:2]}-{text[2:4]}-{text[4:]}"
            has_time = match["hour"] and name[match.start("hour") : match.end()] != store
            for order in [date_order] if date_order or "." in text else ["dmy", "mdy"]:
                with suppress(NotADate):
                    if day := parse_date(text, order):
                        yield Named(day, time_in(match) if has_time else None)

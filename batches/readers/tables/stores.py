"""A table of stores."""

import re
from datetime import time
from functools import cache
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from batches.readers.source import Refusal, quoted
from batches.readers.values.closed_days import parse_closed_days
from batches.readers.values.codes import tidy_code
from batches.readers.values.errors import error_in, is_error

from .catalogue import surfaces_named
from .cells import Unusable, description_in
from .lines import Line
from .table import Table

STORE_CODE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,29}")
STORE_CODE_RULE = "A store code has up to 30 letters, digits, hyphens and underscores."
ANSWERS = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_SEASONS = {
    "America/New_York": "EST EDT",
    "America/Chicago": "CST CDT",
    "America/Denver, or America/Phoenix": "MST MDT",
    "America/Los_Angeles": "PST PDT",
    "Pacific/Honolulu": "HST",
    "Europe/London": "BST",
    "a city's zone, such as Europe/Berlin": "CEST",
    "Australia/Sydney": "AEST AEDT",
}
_MEANT_BY = {season: zone for zone, seasons in _SEASONS.items() for season in seasons.split()}
_TIME = re.compile(r"([01]?\d|2[0-3])[:.]([0-5]\d)(?::00)?")


class StoreRow(NamedTuple):
    code: str
    # Only what the row states, under the names of the store's fields.
    settings: dict[str, Any]
    line: int


@cache
def time_zones() -> dict[str, str]:
    """Less EST, MST and HST, which keep no summer time."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", *_MEANT_BY})}


def time_zone_fault(text: str) -> str:
    if meant := _MEANT_BY.get(text.upper()):
        return f"{quoted(text)} is one season's time, and no time zone. Use {meant}."
    return f"{quoted(text)} is not a time zone, such as Europe/Zagreb."


def read_stores(table: Table) -> list[StoreRow]:
    """Any fault refuses the file: a store that is quietly left out is never checked."""
    rows: dict[str, StoreRow] = {}
    for line in table.lines:
        try:
            row = _row(line)
        except ValueError as error:
            raise Refusal(table.name, f"{error} Correct the row.", line.number) from None
        first = rows.setdefault(row.code.lower(), row)
        if first.settings != row.settings:
            message = f"Store {row.code} is described differently on line {first.line}. Keep one row."
            raise Refusal(table.name, message, line.number)
    if not rows:
        raise Refusal(table.name, "The file lists no stores. Add a row for each.")
    return list(rows.values())


def _row(line: Line) -> StoreRow:
    printed = line.cells_in_place()
    if failed := next(filter(is_error, printed.values()), None):
        raise Unusable(f"{quoted(failed)} {error_in(failed)}.")
    cells = {name: description_in(text)[:100] for name, text in printed.items()}
    code = tidy_code(cells.pop("store"))
    if not STORE_CODE.fullmatch(code):
        raise Unusable(f"{quoted(code)} is not a store code. {STORE_CODE_RULE}")
    readers = {
        "time_zone": _time_zone,
        "surfaces": lambda text: list(surfaces_named(text) or ()),
        "opens_at": _time,
        # From the whole cell: a year's holidays are longer than any name.
        "closed_on": lambda _: str(parse_closed_days(printed["closed_on"])),
        "active": _yes_or_no,
    }
    settings = {name: readers.get(name, str)(text) for name, text in cells.items() if text}
    if "zone" in settings:
        settings["price_zone"] = settings.pop("zone")
    return StoreRow(code, settings, line.number)


def _time_zone(text: str) -> str:
    if (name := time_zones().get(text.lower())) is None:
        raise Unusable(time_zone_fault(text))
    return name


def _yes_or_no(text: str) -> bool:
    if (answer := ANSWERS.get(text.lower())) is None:
        raise Unusable(f"{quoted(text)} does not say whether the store is active. Write yes or no.")
    return answer


def _time(text: str) -> time:
    if not (match := _TIME.fullmatch(text)):
        raise Unusable(f"{quoted(text)} is not a time of day, such as 07:00.")
    return time(int(match[1]), int(match[2]))

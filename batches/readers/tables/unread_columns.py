"""Columns that are not read, and may matter all the same."""

import re
from collections.abc import Iterator

from batches.readers.formats.text import fold
from batches.readers.presets import PRESETS
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, SURFACE_ROLES, Role
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.values.prices import decimal_mark, is_blank

from .headers import usual_names
from .layout import Layout

_WORDS = re.compile(r"[^\W\d_]+")
_MAY_CHANGE_A_PRICE = re.compile(
    r"(?:discount|offer|member|loyalty|clubcard|multibuy|deposit|rabatt|promo).*|deals?|card|club|rewards?|tax|taxes|vat|gst|mwst"
)
_SAMPLED_ROWS = 500


def that_may_change_a_price(layout: Layout, role: Role, profile: Profile) -> list[str]:
    """Their headers, unless the profile sets them aside or the vendor's rules say that they are harmless."""
    if role not in (*SURFACE_ROLES, Role.BATCH):
        return []
    turned_off = (usual_names(wanted) for wanted in FIELDS[role] if profile.columns.get(wanted.name) == "")
    aside = {*map(fold, profile.ignore), *(name for names in turned_off for name in names)}
    harmless = PRESETS[layout.match.preset].harmless if layout.match.preset else ""
    return [
        header.strip()
        for _, header in _unread(layout)
        if fold(header) not in aside
        and not re.fullmatch(harmless, fold(header.removeprefix("g:").partition("/")[0]))
        and any(map(_MAY_CHANGE_A_PRICE.fullmatch, _WORDS.findall(re.sub("(?<=[a-z])(?=[A-Z])", " ", header).lower())))
    ]


def notes_on_columns(name: str, layout: Layout, role: Role, profile: Profile) -> Iterator[Problem]:
    for header in that_may_change_a_price(layout, role, profile):
        message = (
            f"The column {quoted(header)} is not read, and may change the price. "
            "Map it, or set it aside: on its feed's page, or under ignore in a profile."
        )
        yield Problem(name, layout.line or None, message)


def check_prices_are_not_elsewhere(name: str, layout: Layout, profile: Profile) -> None:
    """For a file whose price column holds only zeros. Some systems keep an unused one beside the real one."""
    rivals = [(at, header) for at, header in _unread(layout) if "price" in fold(header) and "cost" not in fold(header)]
    rows = layout.first_rows(_SAMPLED_ROWS) if rivals and "price" not in profile.columns else []
    for at, header in rivals:
        cells = [row[at] for row in rows if at < len(row) and not is_blank(row[at])]
        if any(re.search("[1-9]", cell) for cell in cells) and (decimal_mark(cells) or all(map(str.isdigit, cells))):
            own = layout.headers[layout.match.positions["price"]]
            message = (
                f"Every price in {quoted(own)} is zero, and {quoted(header)} has prices. Map the right one as price."
            )
            raise Refusal(name, message, layout.line or None)


def _unread(layout: Layout) -> list[tuple[int, str]]:
    return [(at, header) for at, header in enumerate(layout.headers) if at not in layout.positions.values()]

"""Bar heights for the estate page's chart."""

from typing import NamedTuple

from batches.selectors.trends import Day
from rulebooks.terms import SURFACES


class Bar(NamedTuple):
    value: int
    # In per cent of the row's height.
    height: int
    top: int


def series(days: list[Day]) -> list[tuple[str, list[Bar]]]:
    """One row of bars for each surface, all to the same scale."""
    tallest = max((count for day in days for count in day.exceptions.values()), default=0)

    def bar(count: int) -> Bar:
        height = max(4, round(100 * count / tallest)) if count else 0
        return Bar(count, height, 100 - height)

    return [(surface.label, [bar(day.exceptions[surface]) for day in days]) for surface in SURFACES]

"""Sum up a batch's verdicts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Protocol

from .definition import Rules
from .terms import CLEARED, Flag, Route, Status


class Judged(Protocol):
    @property
    def status(self) -> Status: ...
    @property
    def flags(self) -> tuple[Flag, ...]: ...
    @property
    def advisory(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class Summary:
    route: Route
    counts: dict[Status, int]
    advisories: int
    unconfirmed_tags: int
    cleared_on_unconfirmed_tags: int


def summarise(verdicts: Iterable[Judged], rules: Rules, *, unread_rows: int = 0) -> Summary:
    """`unread_rows` are lines of the batch that name no item: nobody knows whether their prices arrived."""
    return summarise_tally(Counter(map(attrgetter("status", "flags", "advisory"), verdicts)), rules, unread_rows)


def summarise_tally(
    tally: Mapping[tuple[Status, tuple[Flag, ...], bool], int], rules: Rules, unread_rows: int
) -> Summary:
    """`tally` counts the items of each status, flags and advisory."""
    counts: Counter[Status] = Counter()
    advisories = unconfirmed = cleared_unconfirmed = 0
    for (status, flags, advisory), items in tally.items():
        counts[status] += items
        advisories += items * advisory
        if Flag.TAG_UNCONFIRMED in flags:
            unconfirmed += items
            cleared_unconfirmed += items * (status in CLEARED)

    if unread_rows or any(counts[status] for status in rules.decision_statuses):
        route = Route.DECIDE
    elif set(counts) - CLEARED:
        route = Route.RETRY
    else:
        route = Route.CLEAR if counts else Route.UNKNOWN
    return Summary(route, {status: counts[status] for status in Status}, advisories, unconfirmed, cleared_unconfirmed)


def needs_price_decision(route: str) -> bool | None:
    return None if route == Route.UNKNOWN else route == Route.DECIDE

"""Sum up a batch's verdicts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from .definition import Rules
from .judging import Verdict
from .terms import CLEARED, GATES, Flag, Route, Status


@dataclass(frozen=True, slots=True)
class Summary:
    route: Route
    counts: dict[Status, int]
    advisories: int
    unconfirmed_tags: int
    cleared_on_unconfirmed_tags: int


# How many items have each status, flags and advisory.
VerdictCounts = Counter[tuple[Status, tuple[str, ...], bool]]


def counted(verdicts: Iterable[Verdict]) -> VerdictCounts:
    return Counter((verdict.status, verdict.flags, verdict.advisory) for verdict in verdicts)


def plainly_aligned(items: int, unconfirmed_tags: int) -> VerdictCounts:
    confirmed = items - unconfirmed_tags
    return +VerdictCounts(
        {(Status.ALIGNED, (), False): confirmed, (Status.ALIGNED, (Flag.TAG_UNCONFIRMED,), False): unconfirmed_tags}
    )


def summarise(verdicts: VerdictCounts, rules: Rules, unread_rows: int = 0) -> Summary:
    """`unread_rows` are lines of the batch that name no item: nobody knows whether their prices arrived."""
    counts: Counter[Status] = Counter()
    advisories = unconfirmed = cleared_unconfirmed = 0
    for (status, flags, advisory), items in verdicts.items():
        counts[status] += items
        advisories += items * advisory
        if Flag.TAG_UNCONFIRMED in flags:
            unconfirmed += items
            cleared_unconfirmed += items * (status in CLEARED - {Status.NOT_COMPARED})

    units_in_doubt = any(Flag.UNITS_DIFFER in flags and status in CLEARED for status, flags, _ in verdicts)
    if unread_rows or units_in_doubt or any(counts[status] for status in rules.decision_statuses):
        route = Route.DECIDE
    elif set(counts) - CLEARED:
        route = Route.RETRY
    else:
        route = Route.CLEAR if counts.keys() - {Status.NOT_COMPARED} else Route.UNKNOWN
    return Summary(route, dict.fromkeys(GATES, 0) | counts, advisories, unconfirmed, cleared_unconfirmed)


def needs_price_decision(route: str) -> bool | None:
    return None if route == Route.UNKNOWN else route == Route.DECIDE

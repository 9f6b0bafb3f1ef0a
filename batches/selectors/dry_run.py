"""Try a draft rulebook on what recent checks were given. Nothing is written."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from batches.lib import clock
from batches.models import Check, Result
from batches.models.blocks import tally_of
from rulebooks.definition import Rules
from rulebooks.gates import Verdict, judge
from rulebooks.routing import summarise_tally
from rulebooks.terms import Route, Status

from .rows import ItemRow

RECENT = timedelta(days=14)
# A dry run happens within a request, so it takes the newest checks until it has judged this many, and says so.
MAX_ITEMS = 100_000
# Reading a check takes about as long as judging this many.
_CHECK_COSTS = 50


class StatusChange(NamedTuple):
    row: ItemRow
    verdict: Verdict


class RouteChange(NamedTuple):
    check: Check
    route: Route


@dataclass
class DryRun:
    recent_checks: int
    checks: int = 0
    items: int = 0
    changes: list[StatusChange] = field(default_factory=list)
    routes: list[RouteChange] = field(default_factory=list)

    @property
    def moves(self) -> dict[tuple[str, str], int]:
        """How many items go from each status to each other."""
        return dict(Counter((_label(row.result), _label(verdict)) for row, verdict in self.changes if row.result))


def dry_run(rules: Rules) -> DryRun:
    recent = Check.objects.standing().filter(checked_at__gte=clock.now() - RECENT, watched_until__isnull=False)
    run, tried = DryRun(recent.count()), 0
    for check in recent.select_related("store", "batch"):
        if tried >= MAX_ITEMS:
            break
        results = check.results.filter(replaced_at=None, stage=Result.Stage.JUDGED).select_related("item__product")
        judged = [(result, judge(result.facts, rules, check.store.money)) for result in results.order_by("item")]
        # A plainly aligned item is so under any rules.
        tally = tally_of(check.aligned_blocks.current().defer("packed"))
        tally.update((verdict.status, verdict.flags, verdict.advisory) for _, verdict in judged)
        run.checks, run.items, tried = run.checks + 1, run.items + tally.total(), tried + len(judged) + _CHECK_COSTS
        run.changes += [
            StatusChange(ItemRow(result.item, check, result), verdict)
            for result, verdict in judged
            if (verdict.status, verdict.advisory) != (result.status, result.advisory)
        ]
        route = summarise_tally(tally, rules, check.batch.unread_rows).route
        if route != check.last_route:
            run.routes.append(RouteChange(check, route))
    return run


def _label(verdict: Result | Verdict) -> str:
    return Status(verdict.status).label + " (advisory)" * verdict.advisory

"""Try a draft rulebook on what recent checks were given, and on the rest of each store's range. Nothing is written."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from batches.checks.view import StoreView
from batches.domain.comparison.compare import IN_OPEN_BATCH, Comparison
from batches.domain.comparison.coverage import ON_A_SURFACE
from batches.lib import clock
from batches.models import Check, Result, Store
from rulebooks.definition import Rules
from rulebooks.judging import Verdict, judge
from rulebooks.routing import counted, plainly_aligned, summarise
from rulebooks.terms import Route, Status

from .rows import ItemRow, outcome_rows, result_rows, with_item_parts

RECENT = timedelta(days=14)
# A dry run happens within a request, so it takes the newest checks until it has judged this many, and says so.
MAX_ITEMS = 100_000
# Reading a check takes about as long as judging this many.
_CHECK_COSTS = 50
# The same for stores, whose items mostly need no judging. Opening one takes as long as going through this many.
MAX_STORE_ITEMS = 400_000
_STORE_COSTS = 10_000


class StatusChange(NamedTuple):
    row: ItemRow
    verdict: Verdict


class RouteChange(NamedTuple):
    check: Check
    route: Route


@dataclass
class DryRun:
    recent_checks: int
    all_stores: int
    checks: int = 0
    stores: int = 0
    items: int = 0
    changes: list[StatusChange] = field(default_factory=list)
    routes: list[RouteChange] = field(default_factory=list)

    @property
    def moves(self) -> dict[tuple[str, str], int]:
        """How many items go from each status to each other."""
        return dict(Counter((_label(row.result), _label(verdict)) for row, verdict in self.changes if row.result))


def dry_run(rules: Rules) -> DryRun:
    recent = Check.objects.standing().filter(checked_at__gte=clock.now() - RECENT, watched_until__isnull=False)
    stores = Store.objects.filter(active=True, run__items__gt=0).order_by("-run__finished_at")
    run = DryRun(recent.count(), stores.count())
    budget = MAX_ITEMS
    for check in recent.select_related("store", "batch"):
        if (budget := budget - _try_check(run, check, rules)) <= 0:
            break
    budget = MAX_STORE_ITEMS
    for store in stores:
        if (budget := budget - _try_store(run, store, rules)) <= 0:
            break
    return run


def _try_check(run: DryRun, check: Check, rules: Rules) -> int:
    """Returns what it cost."""
    results = with_item_parts(check.results.filter(replaced_at=None, stage=Result.Stage.JUDGED)).order_by("item")
    judged = [(result, judge(result.facts, rules, check.store.money)) for result in results]
    # A plainly aligned item is so under any rules.
    counts = plainly_aligned(check.plain_items, check.plain_unconfirmed_tags)
    counts.update(counted(verdict for _, verdict in judged))
    run.checks, run.items = run.checks + 1, run.items + counts.total()
    moved = {result: verdict for result, verdict in judged if _differ(result, verdict)}
    run.changes += map(StatusChange, result_rows(moved), moved.values())
    if (route := summarise(counts, rules, check.batch.unread_rows).route) != check.last_route:
        run.routes.append(RouteChange(check, route))
    return len(judged) + _CHECK_COSTS


def _try_store(run: DryRun, store: Store, rules: Rules) -> int:
    """Its items in no open batch, as its files stand now. Returns what it cost."""
    comparison = Comparison(StoreView(store, clock.now()).scene)
    outside = (each for each in comparison.outcomes if not each.open_batch and not each.waiting)
    judged = ((each, judge(each.facts, rules, store.money)) for each in outside)
    moved = [(each, verdict) for each, verdict in judged if _differ(each.verdict, verdict)]
    rows = outcome_rows([each for each, _ in moved], store, ())
    run.changes += [StatusChange(row, verdict) for row, (_, verdict) in zip(rows, moved, strict=True)]
    run.stores, run.items = run.stores + 1, run.items + len(comparison.rows.filter(~IN_OPEN_BATCH, ON_A_SURFACE))
    return len(comparison.rows) + _STORE_COSTS


def _differ(was: Result | Verdict, now: Verdict) -> bool:
    return (was.status, was.advisory) != (now.status, now.advisory)


def _label(verdict: Result | Verdict) -> str:
    return Status(verdict.status).label + " (advisory)" * verdict.advisory

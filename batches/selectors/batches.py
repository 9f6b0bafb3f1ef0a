"""Where a batch stands in all of its stores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.db.models import Count, Min, QuerySet, Sum

from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Batch, Check, Finding, Store
from rulebooks.routing import needs_price_decision
from rulebooks.terms import Route

_ALIKE = ("state_now", "last_route", "revision")
_ADDED = ("exceptions", "records_to_open", "cleared_on_unconfirmed_tags")


class _Alike(NamedTuple):
    """Checks that stand alike: how many, and one that speaks for them and has the sums of their figures."""

    stores: int
    check: Check


@dataclass
class BatchSummary:
    batch: Batch
    checks: QuerySet[Check]
    groups: list[_Alike]
    # These can outlast the exceptions: a fix awaits proof, or the finding is an advisory.
    unsettled_findings: int = 0

    @classmethod
    def of_check(cls, check: Check) -> Self:
        return cls(check.batch, Check.objects.filter(pk=check.pk), [_Alike(1, check)])

    @property
    def stores(self) -> int:
        return sum(group.stores for group in self.groups)

    @property
    def standing(self) -> bool:
        return self.least_known.state != Check.State.SUPERSEDED

    @property
    def least_known(self) -> Check:
        """The check that speaks for the batch: unknown in one store is unknown for all."""
        checks = (group.check for group in self.groups)
        return min(checks, key=lambda check: (check.state == Check.State.SUPERSEDED, worst_first(check)))

    @property
    def route(self) -> Route:
        return self.least_known.route

    @property
    def needs_price_decision(self) -> bool | None:
        return needs_price_decision(self.route)

    @property
    def states(self) -> dict[str, int]:
        return dict(sum((Counter({check.state: stores}) for stores, check in self.groups), Counter()))

    @property
    def exceptions(self) -> int:
        return sum(check.exceptions for _, check in self.groups)

    @property
    def records_to_open(self) -> int:
        return sum(check.records_to_open for _, check in self.groups)

    @property
    def cleared_on_unconfirmed_tags(self) -> int:
        return sum(check.cleared_on_unconfirmed_tags for _, check in self.groups)


def worst_first(check: Check) -> tuple[int, bool]:
    routes = (Route.UNKNOWN, Route.DECIDE, Route.RETRY, Route.CLEAR)
    return routes.index(check.route), check.state != Check.State.FAILED


def batch_summaries(batches: Iterable[Batch], stores: QuerySet[Store]) -> list[BatchSummary]:
    batches, checks = list(batches), Check.objects.filter(store__in=stores, replaced_at=None).as_of_now()
    groups = defaultdict(list)
    alike = checks.filter(batch__in=batches).order_by().values_list("batch", *_ALIKE)
    for batch_id, *values, first, count in alike.annotate(*(Sum(name) for name in _ADDED), Min("pk"), Count("pk")):
        fields = dict(zip((*_ALIKE, *_ADDED), values, strict=True))
        groups[batch_id].append(_Alike(count, Check(pk=first, **fields)))

    findings = Finding.objects.of_stores(stores).unsettled().filter(batch__in=batches)
    unsettled = Counter(dict(findings.values_list("batch").annotate(Count("pk"))))
    return [BatchSummary(batch, checks.filter(batch=batch), groups[batch.pk], unsettled[batch.pk]) for batch in batches]


def cleared_on_unconfirmed_tags(store_ids: list[int]) -> int:
    """In the stores' batches of the last week."""
    young = Check.objects.standing().filter(store__in=among(store_ids), watched_until__gt=clock.now())
    return int(young.aggregate(tags=Sum("cleared_on_unconfirmed_tags", default=0))["tags"])

"""Where a batch stands in all of its stores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from django.db.models import Count, Min, Q, QuerySet, Sum

from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Batch, Check, Finding, Store
from rulebooks.routing import needs_price_decision
from rulebooks.terms import Route

_ALIKE = ("state_now", "last_route", "revision")
_ADDED = ("exceptions", "records_to_open", "cleared_on_unconfirmed_tags")
_ENDED: tuple[str, ...] = (Check.State.SUPERSEDED, Check.State.WITHDRAWN)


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
        return self.least_known.state not in _ENDED

    @property
    def least_known(self) -> Check:
        """The check that speaks for the batch: unknown in one store is unknown for all."""
        return min((group.check for group in self.groups), key=worst_first)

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
        return sum(check.exceptions for check in self._in_force)

    @property
    def records_to_open(self) -> int:
        return sum(check.records_to_open for check in self._in_force)

    @property
    def cleared_on_unconfirmed_tags(self) -> int:
        return sum(check.cleared_on_unconfirmed_tags for check in self._in_force)

    @property
    def _in_force(self) -> list[Check]:
        return [check for _, check in self.groups if check.state != Check.State.WITHDRAWN]


def worst_first(check: Check) -> tuple[int, int, bool]:
    routes = (Route.UNKNOWN, Route.DECIDE, Route.RETRY, Route.CLEAR)
    ended = _ENDED.index(check.state) if check.state in _ENDED else -1
    return ended, routes.index(check.route), check.state != Check.State.FAILED


def batch_summaries(batches: Iterable[Batch], stores: QuerySet[Store]) -> list[BatchSummary]:
    newest = Q(replaced_at=None) | Q(state=Check.State.WITHDRAWN)
    batches, checks = list(batches), Check.objects.filter(newest, store__in=stores).as_of_now()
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

"""Totals over many stores. Each covers only the findings or checks that it is given."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Count, Q, QuerySet

from rulebooks.routing import needs_price_decision
from rulebooks.terms import Route

from .lifecycle import UNSETTLED, State
from .models import AffectedStore, Batch, Check, Finding, Incident, Store


@dataclass
class IncidentSummary:
    incident: Incident
    findings: int = 0
    unsettled: int = 0
    open: int = 0
    overcharges: int = 0
    store_codes: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        return f"{self.incident} in " + (
            f"store {min(self.store_codes)}" if self.stores == 1 else f"{self.stores:,} stores"
        )

    @property
    def stores(self) -> int:
        return len(self.store_codes)


@dataclass
class BatchSummary:
    batch: Batch
    checks: list[Check]
    # These can outlast the exceptions: a fix awaits proof, or the finding is an advisory.
    unsettled_findings: int = 0

    @property
    def standing(self) -> list[Check]:
        return [check for check in self.checks if check.state != Check.State.SUPERSEDED]

    @property
    def least_known(self) -> Check:
        """The check that speaks for the batch: unknown in one store is unknown for all."""
        return min(self.standing or self.checks, key=worst_first)

    @property
    def route(self) -> Route:
        return self.least_known.route

    @property
    def needs_price_decision(self) -> bool | None:
        return needs_price_decision(self.route)

    @property
    def states(self) -> dict[str, int]:
        return dict(Counter(check.state for check in self.checks))

    @property
    def exceptions(self) -> int:
        return sum(check.exceptions for check in self.checks)

    @property
    def records_to_open(self) -> int:
        return sum(check.records_to_open for check in self.checks)

    @property
    def cleared_on_unconfirmed_tags(self) -> int:
        return sum(check.cleared_on_unconfirmed_tags for check in self.checks)


def worst_first(check: Check) -> tuple[int, bool]:
    routes = (Route.UNKNOWN, Route.DECIDE, Route.RETRY, Route.CLEAR)
    return routes.index(check.route), check.state != Check.State.FAILED


def incident_summaries(findings: QuerySet[Finding], stores: QuerySet[Store]) -> list[IncidentSummary]:
    """Those with overcharges first, then the largest."""
    grouped = findings.filter(incident__isnull=False).order_by()
    incidents = Incident.objects.filter(pk__in=grouped.values("incident"))
    summaries = {incident.pk: IncidentSummary(incident) for incident in incidents}
    unsettled = Q(state__in=sorted(UNSETTLED))
    counts = grouped.values_list("incident", "store__code").annotate(
        findings=Count("pk"),
        still_unsettled=Count("pk", filter=unsettled),
        still_open=Count("pk", filter=Q(state=State.OPEN)),
        overcharges=Count("pk", filter=unsettled & Q(overcharging=True)),
    )
    for incident, store, total, still_unsettled, still_open, overcharges in counts:
        if summary := summaries.get(incident):
            summary.findings += total
            summary.unsettled += still_unsettled
            summary.open += still_open
            summary.overcharges += overcharges
            summary.store_codes |= {store} if store else set()
    shared = AffectedStore.objects.filter(finding__in=grouped.filter(store=None), store__in=stores)
    for incident, store in shared.values_list("finding__incident", "store__code").distinct():
        if incident in summaries:
            summaries[incident].store_codes.add(store)
    return sorted(
        summaries.values(), key=lambda summary: (-summary.overcharges, -summary.findings, summary.incident.pk)
    )


def batch_summaries(batches: Iterable[Batch], stores: QuerySet[Store]) -> list[BatchSummary]:
    batches = list(batches)
    checks = defaultdict(list)
    found = Check.objects.filter(batch__in=batches, store__in=stores, replaced_at=None)
    for check in found.select_related("store", "rulebook").order_by("store__code"):
        checks[check.batch_id].append(check)
    findings = Finding.objects.of_stores(stores).unsettled().filter(batch__in=batches)
    unsettled = dict(findings.values_list("batch").annotate(Count("pk")))
    return [BatchSummary(batch, checks[batch.pk], unsettled.get(batch.pk, 0)) for batch in batches]

"""Totals over many stores. Each covers only the findings or checks that it is given."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from rulebooks.routing import needs_price_decision
from rulebooks.terms import Route

from .bulk import among, chunked, update
from .lifecycle import UNSETTLED, State
from .models import AffectedStore, Batch, Check, Finding, Incident, Store


@dataclass
class IncidentSummary:
    incident: Incident
    findings: int = 0
    unsettled: int = 0
    open: int = 0
    overcharges: int = 0
    stores: int = 0
    # The code of one of them.
    first_store: str = ""

    def __str__(self) -> str:
        return f"{self.incident} in " + (f"store {self.first_store}" if self.stores == 1 else f"{self.stores:,} stores")

    @classmethod
    def as_kept(cls, incident: Incident) -> Self:
        figures = incident.unsettled, incident.unsettled, incident.still_open, incident.overcharges
        return cls(incident, *figures, incident.store_count, incident.first_store)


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
    codes: dict[int, set[str]] = defaultdict(set)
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
            codes[incident] |= {store} if store else set()
    shared = AffectedStore.objects.filter(finding__in=grouped.filter(store=None), store__in=stores)
    for incident, store in shared.values_list("finding__incident", "store__code").distinct():
        codes[incident].add(store)
    for pk, summary in summaries.items():
        summary.stores, summary.first_store = len(codes[pk]), min(codes[pk], default="")
    return sorted(summaries.values(), key=_largest_first)


def largest_incidents(
    findings: QuerySet[Finding], stores: QuerySet[Store], limit: int, least_findings: int = 1
) -> tuple[list[IncidentSummary], int]:
    """The worst of these findings' incidents, and how many there are."""
    overcharging = Q(state__in=sorted(UNSETTLED), overcharging=True)
    sizes = findings.filter(incident__isnull=False).order_by().values_list("incident")
    counted = sizes.annotate(over=Count("pk", filter=overcharging), size=Count("pk")).filter(size__gte=least_findings)
    ids = [pk for pk, _, _ in counted.order_by("-over", "-size", "incident")]
    return incident_summaries(findings.filter(incident__in=ids[:limit]), stores) if ids else [], len(ids)


def chain_incidents(limit: int, least_findings: int = 1) -> tuple[list[IncidentSummary], int]:
    """The worst of the whole chain's unsettled incidents, and how many there are. Only stale ones are counted."""
    stale = list(Incident.objects.filter(stale=True).values_list("pk", flat=True))
    counted = [summary for summary in _recounted(stale) if summary.findings >= least_findings]
    kept = Incident.objects.filter(unsettled__gt=0, unsettled__gte=least_findings).exclude(pk__in=among(stale))
    worst = map(IncidentSummary.as_kept, kept.order_by("-overcharges", "-unsettled", "pk")[:limit])
    return sorted([*counted, *worst], key=_largest_first)[:limit], len(counted) + kept.count()


def refresh_incidents() -> None:
    for ids in chunked(Incident.objects.filter(stale=True).values_list("pk", flat=True), 200):
        with transaction.atomic():
            held = list(Incident.objects.select_for_update(skip_locked=True, no_key=True).filter(pk__in=ids))
            counted = {summary.incident.pk: summary for summary in _recounted([incident.pk for incident in held])}
            for incident in held:
                summary = counted.get(incident.pk) or IncidentSummary(incident)
                incident.unsettled, incident.still_open, incident.overcharges = (
                    summary.findings,
                    summary.open,
                    summary.overcharges,
                )
                incident.store_count, incident.first_store, incident.stale = summary.stores, summary.first_store, False
            update(Incident, held, ["unsettled", "still_open", "overcharges", "store_count", "first_store", "stale"])


def _recounted(incidents: list[int]) -> list[IncidentSummary]:
    findings = Finding.objects.unsettled().filter(incident__in=among(incidents))
    return incident_summaries(findings, Store.objects.all()) if incidents else []


def _largest_first(summary: IncidentSummary) -> tuple[int, int, int]:
    return -summary.overcharges, -summary.findings, summary.incident.pk


def batch_summaries(batches: Iterable[Batch], stores: QuerySet[Store]) -> list[BatchSummary]:
    batches = list(batches)
    checks = defaultdict(list)
    found = Check.objects.filter(batch__in=batches, store__in=stores, replaced_at=None)
    for check in found.select_related("store", "rulebook").order_by("store__code"):
        checks[check.batch_id].append(check)
    findings = Finding.objects.of_stores(stores).unsettled().filter(batch__in=batches)
    unsettled = dict(findings.values_list("batch").annotate(Count("pk")))
    return [BatchSummary(batch, checks[batch.pk], unsettled.get(batch.pk, 0)) for batch in batches]

"""How large each incident is."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from batches.domain.lifecycle import UNSETTLED, State
from batches.lib.bulk import among, chunked, update
from batches.models import AffectedStore, Finding, Incident, Store
from batches.models.findings import FindingQuerySet

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

_UNSETTLED = Q(state__in=sorted(UNSETTLED))
# In the order of IncidentSummary's.
_FIGURES = {
    "findings": Count("*"),
    "unsettled": Count("state", filter=_UNSETTLED),
    "open": Count("state", filter=Q(state=State.OPEN)),
    "overcharges": Count("state", filter=_UNSETTLED & Q(overcharging=True)),
}
_KEPT = (
    "stale", "unsettled", "still_open", "overcharges", "store_count", "first_store",
    "finding_count", "whole_store_count", "whole_first_store",
)  # fmt: skip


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


def incident_summaries(findings: QuerySet[Finding], stores: QuerySet[Store]) -> list[IncidentSummary]:
    """Those with overcharges first, then the largest."""
    findings = findings.filter(incident__isnull=False).order_by()
    figures = {pk: counts for pk, *counts in findings.values_list("incident").annotate(**_FIGURES)}
    if not figures:
        return []
    own = findings.filter(store__isnull=False).values_list("incident", "store")
    affected = AffectedStore.objects.filter(finding__in=findings.filter(store=None), store__in=stores)
    codes = dict(Store.objects.values_list("pk", "code"))
    reached: dict[int, set[str]] = defaultdict(set)
    for incident_id, store_id in own.union(affected.values_list("finding__incident", "store")):
        reached[incident_id].add(codes[store_id])
    summaries = []
    for incident in Incident.objects.filter(pk__in=among(figures)):
        summary = IncidentSummary(incident, *figures[incident.pk])
        summary.stores, summary.first_store = len(reached[incident.pk]), min(reached[incident.pk], default="")
        summaries.append(summary)
    return sorted(summaries, key=_largest_first)


def largest_incidents(
    findings: FindingQuerySet, store_ids: list[int], limit: int, least_findings: int = 1
) -> tuple[list[IncidentSummary], int]:
    """The worst incidents of those of these findings that are the stores', and how many there are."""
    findings = findings.of_store_ids(store_ids).filter(incident__isnull=False)
    sized = findings.values("incident").annotate(size=_FIGURES["findings"], overcharges=_FIGURES["overcharges"])
    large = sized.filter(size__gte=least_findings).order_by("-overcharges", "-size", "incident")
    ranked = [row["incident"] for row in large]
    worst = findings.filter(incident__in=ranked[:limit])
    return incident_summaries(worst, Store.objects.filter(pk__in=among(store_ids))), len(ranked)


def chain_incidents(limit: int, least_findings: int = 1) -> tuple[list[IncidentSummary], int]:
    """The worst of the whole chain's unsettled incidents, and how many there are. Only stale ones are counted."""
    stale = among(Incident.objects.filter(stale=True).values_list("pk", flat=True))
    recounted = incident_summaries(Finding.objects.unsettled().filter(incident__in=stale), Store.objects.all())
    counted = [summary for summary in recounted if summary.findings >= least_findings]
    kept = Incident.objects.filter(unsettled__gt=0, unsettled__gte=least_findings).exclude(pk__in=stale)
    worst = [
        IncidentSummary(i, i.unsettled, i.unsettled, i.still_open, i.overcharges, i.store_count, i.first_store)
        for i in kept.order_by("-overcharges", "-unsettled", "pk")[:limit]
    ]
    return sorted([*counted, *worst], key=_largest_first)[:limit], len(counted) + kept.count()


def whole_incidents(incidents: list[Incident], user: "User") -> list[IncidentSummary]:
    """With their settled findings too, as far as this person sees them. In the order given."""
    known = {
        i.pk: IncidentSummary(
            i, i.finding_count, i.unsettled, i.still_open, i.overcharges, i.whole_store_count, i.whole_first_store
        )
        for i in incidents
        if user.is_head_office and i.finding_count and not i.stale
    }
    findings = Finding.objects.for_user(user).filter(incident__in=[i for i in incidents if i.pk not in known])
    known |= {each.incident.pk: each for each in incident_summaries(findings, Store.objects.for_user(user))}
    return [known[incident.pk] for incident in incidents if incident.pk in known]


def refresh_incidents() -> None:
    for ids in chunked(Incident.objects.filter(stale=True).values_list("pk", flat=True), 200):
        with transaction.atomic():
            held = list(Incident.objects.select_for_update(skip_locked=True, no_key=True).filter(pk__in=ids))
            findings, stores = Finding.objects.filter(incident__in=held), Store.objects.all()
            # One with no findings left is in neither list, and keeps these zeros.
            totals = {incident.pk: Incident(pk=incident.pk, stale=False) for incident in held}
            for summary in incident_summaries(findings.unsettled(), stores):
                row = totals[summary.incident.pk]
                row.unsettled, row.still_open, row.overcharges = summary.unsettled, summary.open, summary.overcharges
                row.store_count, row.first_store = summary.stores, summary.first_store
            for summary in incident_summaries(findings, stores):
                row = totals[summary.incident.pk]
                row.finding_count = summary.findings
                row.whole_store_count, row.whole_first_store = summary.stores, summary.first_store
            update(Incident, totals.values(), _KEPT)


def _largest_first(summary: IncidentSummary) -> tuple[int, int, int]:
    return -summary.overcharges, -summary.findings, summary.incident.pk

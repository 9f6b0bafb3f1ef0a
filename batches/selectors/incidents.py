"""How large each incident is."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db.models import Count, Max, Q, QuerySet, Sum

from batches.domain.lifecycle import UNSETTLED, State
from batches.lib.bulk import among
from batches.models import AffectedStore, Finding, Incident, Store
from rulebooks.money import stored_currency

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
_LARGEST = Max("overcharge_minor", filter=_UNSETTLED, default=0)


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
    # By currency: what one of each unsettled item costs too much, added up.
    amounts: dict[str, str] = field(default_factory=dict)
    largest_minor: int = 0

    def __str__(self) -> str:
        return f"{self.incident} in " + (f"store {self.first_store}" if self.stores == 1 else f"{self.stores:,} stores")


def incident_summaries(findings: QuerySet[Finding], stores: QuerySet[Store]) -> list[IncidentSummary]:
    """The largest overcharge first, then the most findings."""
    findings = findings.filter(incident__isnull=False).order_by()
    figures = {pk: counts for pk, *counts in findings.values_list("incident").annotate(**_FIGURES)}
    own = findings.filter(store__isnull=False).values_list("incident", "store")
    affected = AffectedStore.objects.filter(finding__in=findings.filter(store=None), store__in=stores)
    codes = dict(Store.objects.values_list("pk", "code"))
    reached: dict[int, set[str]] = defaultdict(set)
    for incident_id, store_id in own.union(affected.values_list("finding__incident", "store")):
        reached[incident_id].add(codes[store_id])
    over = findings.filter(_UNSETTLED, overcharging=True).values_list("incident", "store__currency")
    amounts: dict[int, dict[str, str]] = defaultdict(dict)
    largest: dict[int, int] = {}
    for pk, code, total, most in over.annotate(Sum("overcharge_minor"), Max("overcharge_minor")):
        money = stored_currency(code)
        amounts[pk][code], largest[pk] = money.format(total * money.minor_unit), max(most, largest.get(pk, 0))
    summaries = []
    for incident in Incident.objects.filter(pk__in=among(figures)):
        summary = IncidentSummary(incident, *figures[incident.pk])
        summary.stores, summary.first_store = len(reached[incident.pk]), min(reached[incident.pk], default="")
        summary.amounts, summary.largest_minor = amounts[incident.pk], largest.get(incident.pk, 0)
        summaries.append(summary)
    return sorted(summaries, key=lambda each: (-each.largest_minor, -each.findings, each.incident.pk))


def largest_incidents(
    findings: QuerySet[Finding], stores: QuerySet[Store], limit: int, least_findings: int = 1
) -> tuple[list[IncidentSummary], int]:
    """The worst incidents of these findings, and how many there are."""
    findings = findings.filter(incident__isnull=False)
    sized = findings.values("incident").annotate(size=_FIGURES["findings"], largest=_LARGEST)
    large = sized.filter(size__gte=least_findings).order_by("-largest", "-size", "incident")
    ranked = [row["incident"] for row in large]
    return incident_summaries(findings.filter(incident__in=ranked[:limit]), stores), len(ranked)


def whole_incidents(incidents: list[Incident], user: "User") -> list[IncidentSummary]:
    """With their settled findings too, as far as this person sees them. By id."""
    findings = Finding.objects.for_user(user).filter(incident__in=incidents)
    return sorted(incident_summaries(findings, Store.objects.for_user(user)), key=lambda each: each.incident.pk)

"""How large each incident is."""

from collections import Counter, defaultdict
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
_OVERCHARGING = _UNSETTLED & Q(overcharging=True)
_FIGURES = {
    "findings": Count("*"),
    "unsettled": Count("state", filter=_UNSETTLED),
    "open": Count("state", filter=Q(state=State.OPEN)),
    "overcharges": Count("state", filter=_OVERCHARGING),
}
_AMOUNTS = {
    "total": Sum("overcharge_minor", filter=_OVERCHARGING, default=0),
    "largest": Max("overcharge_minor", filter=_OVERCHARGING, default=0),
}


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
    codes, currencies = (dict(Store.objects.values_list("pk", name)) for name in ("code", "currency"))
    parts, reached = defaultdict(list), defaultdict(set)
    by_store = findings.values("incident", "store").annotate(**_FIGURES, **_AMOUNTS)
    for part in by_store.values_list("incident", "store", *_FIGURES, *_AMOUNTS, named=True):
        parts[part.incident].append(part)
        reached[part.incident].add(part.store)
    affected = AffectedStore.objects.filter(finding__in=findings.filter(store=None), store__in=stores)
    for pk, store in affected.values_list("finding__incident", "store").distinct():
        reached[pk].add(store)
    summaries = []
    for incident in Incident.objects.filter(pk__in=among(parts)):
        own, its_stores = parts[incident.pk], sorted(reached[incident.pk] - {None})
        totals: Counter[str] = Counter()
        for part in (part for part in own if part.overcharges and its_stores):
            totals[currencies[part.store or its_stores[0]]] += int(part.total)
        summaries.append(
            IncidentSummary(
                incident,
                **{name: sum(getattr(part, name) for part in own) for name in _FIGURES},
                stores=len(its_stores),
                first_store=min(map(codes.__getitem__, its_stores), default=""),
                amounts={code: _in_major_units(total, code) for code, total in totals.items()},
                largest_minor=max(part.largest for part in own),
            )
        )
    return sorted(summaries, key=lambda each: (-each.largest_minor, -each.findings, each.incident.pk))


def _in_major_units(minor: int, currency_code: str) -> str:
    money = stored_currency(currency_code)
    return money.format(minor * money.minor_unit)


def largest_incidents(
    findings: QuerySet[Finding], stores: QuerySet[Store], limit: int, least_findings: int = 1
) -> tuple[list[IncidentSummary], int]:
    """The worst incidents of these findings, and how many there are."""
    findings = findings.filter(incident__isnull=False)
    sized = findings.values("incident").annotate(size=_FIGURES["findings"], largest=_AMOUNTS["largest"])
    large = sized.filter(size__gte=least_findings).order_by("-largest", "-size", "incident")
    ranked = [row["incident"] for row in large]
    return incident_summaries(findings.filter(incident__in=ranked[:limit]), stores), len(ranked)


def whole_incidents(incidents: list[Incident], user: "User") -> list[IncidentSummary]:
    """With their settled findings too, as far as this person sees them. By id."""
    findings = Finding.objects.for_user(user).filter(incident__in=incidents)
    return sorted(incident_summaries(findings, Store.objects.for_user(user)), key=lambda each: each.incident.pk)

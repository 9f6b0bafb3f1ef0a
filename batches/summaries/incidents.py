"""How large each incident is."""

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from batches.bulk import among, chunked, update
from batches.lifecycle import UNSETTLED, State
from batches.models import AffectedStore, Finding, Incident, Store

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

_KEPT = ("unsettled", "still_open", "overcharges", "store_count", "first_store", "whole", "stale")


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

    @property
    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "incident"}

    @classmethod
    def as_kept(cls, incident: Incident) -> Self:
        figures = incident.unsettled, incident.unsettled, incident.still_open, incident.overcharges
        return cls(incident, *figures, incident.store_count, incident.first_store)


def incident_summaries(findings: QuerySet[Finding], stores: QuerySet[Store]) -> list[IncidentSummary]:
    """Those with overcharges first, then the largest."""
    grouped = findings.filter(incident__isnull=False).order_by()
    unsettled = Q(state__in=sorted(UNSETTLED))
    counts = grouped.values_list("incident", "store").annotate(
        findings=Count("pk"),
        still_unsettled=Count("pk", filter=unsettled),
        still_open=Count("pk", filter=Q(state=State.OPEN)),
        overcharges=Count("pk", filter=unsettled & Q(overcharging=True)),
    )
    incidents = Incident.objects.filter(pk__in=among({row[0] for row in counts}))
    summaries = {incident.pk: IncidentSummary(incident) for incident in incidents}
    reached: dict[int, set[int]] = defaultdict(set)
    for incident, store, total, still_unsettled, still_open, overcharges in counts:
        summary = summaries[incident]
        summary.findings += total
        summary.unsettled += still_unsettled
        summary.open += still_open
        summary.overcharges += overcharges
        reached[incident] |= {store} if store else set()
    if any(row[1] is None for row in counts):
        shared = AffectedStore.objects.filter(finding__in=grouped.filter(store=None), store__in=stores)
        for incident, store in (
            shared.filter(finding__incident__in=incidents).values_list("finding__incident", "store").distinct()
        ):
            reached[incident].add(store)
    codes = dict(Store.objects.filter(pk__in=among(set().union(*reached.values()))).values_list("pk", "code"))
    for pk, summary in summaries.items():
        summary.stores, summary.first_store = len(reached[pk]), min(map(codes.__getitem__, reached[pk]), default="")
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


def whole_incidents(incidents: list[Incident], user: "User") -> list[IncidentSummary]:
    """With their settled findings too, as far as this person sees them. In the order given."""
    kept = {i.pk: IncidentSummary(i, **i.whole) for i in incidents if user.is_head_office and i.whole and not i.stale}
    if others := [incident for incident in incidents if incident.pk not in kept]:
        findings = Finding.objects.for_user(user).filter(incident__in=others)
        kept |= {each.incident.pk: each for each in incident_summaries(findings, Store.objects.for_user(user))}
    return [kept[incident.pk] for incident in incidents if incident.pk in kept]


def refresh_incidents() -> None:
    for ids in chunked(Incident.objects.filter(stale=True).values_list("pk", flat=True), 200):
        with transaction.atomic():
            held = list(Incident.objects.select_for_update(skip_locked=True, no_key=True).filter(pk__in=ids))
            counted = {summary.incident.pk: summary for summary in _recounted([incident.pk for incident in held])}
            every = incident_summaries(Finding.objects.filter(incident__in=held), Store.objects.all())
            whole = {summary.incident.pk: summary.figures for summary in every}
            for incident in held:
                summary = counted.get(incident.pk) or IncidentSummary(incident)
                incident.unsettled, incident.still_open, incident.overcharges = (
                    summary.findings,
                    summary.open,
                    summary.overcharges,
                )
                incident.store_count, incident.first_store, incident.stale = summary.stores, summary.first_store, False
                incident.whole = whole.get(incident.pk, {})
            update(Incident, held, _KEPT)


def _recounted(incidents: list[int]) -> list[IncidentSummary]:
    findings = Finding.objects.unsettled().filter(incident__in=among(incidents))
    return incident_summaries(findings, Store.objects.all()) if incidents else []


def _largest_first(summary: IncidentSummary) -> tuple[int, int, int]:
    return -summary.overcharges, -summary.findings, summary.incident.pk

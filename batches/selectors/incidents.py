"""How large each incident is."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from django.db import transaction
from django.db.models import Count, QuerySet

from batches.domain.lifecycle import UNSETTLED, State
from batches.lib.bulk import among, chunked, update
from batches.models import AffectedStore, Finding, Incident, Store
from batches.models.findings import FindingQuerySet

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


class _IncidentGroup(NamedTuple):
    store: int | None
    incident: int
    state: str
    overcharging: bool
    findings: int

    @property
    def overcharges(self) -> int:
        return self.findings * (self.overcharging and self.state in UNSETTLED)


def incident_summaries(findings: QuerySet[Finding], stores: QuerySet[Store]) -> list[IncidentSummary]:
    """Those with overcharges first, then the largest."""
    return _summaries(_groups(findings), findings, stores)


def largest_incidents(
    findings: FindingQuerySet, store_ids: list[int], limit: int, least_findings: int = 1
) -> tuple[list[IncidentSummary], int]:
    """The worst incidents of those of these findings that are the stores', and how many there are."""
    # Asked apart, since an OR of the two could not be answered from an index alone.
    stores = Store.objects.filter(pk__in=among(store_ids))
    shared = findings.chain_wide_in(store_ids)
    groups = _groups(findings.filter(store__in=among(store_ids))) + _groups(shared)
    sizes: Counter[int] = Counter()
    overcharges: Counter[int] = Counter()
    for group in groups:
        sizes[group.incident] += group.findings
        overcharges[group.incident] += group.overcharges
    ids = [pk for pk, size in sizes.items() if size >= least_findings]
    worst = set(nsmallest(limit, ids, key=lambda pk: (-overcharges[pk], -sizes[pk], pk)))
    return _summaries([group for group in groups if group.incident in worst], shared, stores), len(ids)


def _groups(findings: QuerySet[Finding]) -> list[_IncidentGroup]:
    alike = findings.filter(incident__isnull=False).order_by().values_list("store", "incident", "state", "overcharging")
    return list(map(_IncidentGroup._make, alike.annotate(size=Count("*"))))


def _summaries(
    groups: list[_IncidentGroup], findings: QuerySet[Finding], stores: QuerySet[Store]
) -> list[IncidentSummary]:
    """`findings` must hold the chain-wide ones of the groups."""
    if not groups:
        return []
    incidents = {group.incident for group in groups}
    summaries = {
        incident.pk: IncidentSummary(incident) for incident in Incident.objects.filter(pk__in=among(incidents))
    }
    reached: dict[int, set[int]] = defaultdict(set)
    for group in groups:
        summary = summaries[group.incident]
        summary.findings += group.findings
        summary.unsettled += group.findings * (group.state in UNSETTLED)
        summary.open += group.findings * (group.state == State.OPEN)
        summary.overcharges += group.overcharges
        if group.store:
            reached[group.incident].add(group.store)
    if any(group.store is None for group in groups):
        shared = AffectedStore.objects.filter(finding__in=findings.filter(store=None).order_by(), store__in=stores)
        for incident, store in (
            shared.filter(finding__incident__in=among(incidents)).values_list("finding__incident", "store").distinct()
        ):
            reached[incident].add(store)
    codes = dict(_store_codes(set().union(*reached.values())))
    for pk, summary in summaries.items():
        summary.stores, summary.first_store = len(reached[pk]), min(map(codes.__getitem__, reached[pk]), default="")
    return sorted(summaries.values(), key=_largest_first)


def chain_incidents(limit: int, least_findings: int = 1) -> tuple[list[IncidentSummary], int]:
    """The worst of the whole chain's unsettled incidents, and how many there are. Only stale ones are counted."""
    stale = _stale()
    counted = [summary for summary in _recounted(stale) if summary.findings >= least_findings]
    kept = Incident.objects.filter(unsettled__gt=0, unsettled__gte=least_findings).exclude(pk__in=among(stale))
    worst = list(map(IncidentSummary.as_kept, kept.order_by("-overcharges", "-unsettled", "pk")[:limit]))
    count = len(counted) + (kept.count() if len(worst) == limit else len(worst))
    return sorted([*counted, *worst], key=_largest_first)[:limit], count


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
    if not incidents:
        return []
    return incident_summaries(Finding.objects.unsettled().filter(incident__in=among(incidents)), Store.objects.all())


def _largest_first(summary: IncidentSummary) -> tuple[int, int, int]:
    return -summary.overcharges, -summary.findings, summary.incident.pk


def _stale() -> list[int]:
    return list(Incident.objects.filter(stale=True).values_list("pk", flat=True))


def _store_codes(ids: set[int]) -> list[tuple[int, str]]:
    return list(Store.objects.filter(pk__in=ids).order_by().values_list("pk", "code"))

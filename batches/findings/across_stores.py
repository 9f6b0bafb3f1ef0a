"""Gather one item's findings in several stores under an incident. Grouping never removes a finding."""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from batches import events
from batches.lib import bulk, clock
from batches.models import Finding, Incident

from .causes import Cause

ACROSS_STORES = 3


def group_across_stores(products: Collection[int]) -> None:
    """Run after a store's findings are committed, so that whichever store finishes last sees all the others.

    `products` are those of its findings that have no incident.
    """
    unsettled = Finding.objects.unsettled().filter(store__isnull=False, product__in=bulk.among(products))
    groupable = unsettled.filter(Q(incident=None) | Q(incident__kind=Incident.Kind.ITEM))
    alike = defaultdict(list)
    names = ("product__code", "batch__reference", "batch__effective_on", "pk", "incident", "opened_at")
    for code, reference, day, *finding in groupable.values_list(*names) if products else ():
        alike[code, reference or "", day].append(finding)

    incident_of: dict[int, int] = {}
    causes = {}
    for (code, reference, day), findings in alike.items():
        loose = [pk for pk, incident, _ in findings if not incident]
        if known := next((incident for _, incident, _ in findings if incident), None):
            incident_of |= dict.fromkeys(loose if len(findings) >= ACROSS_STORES else (), known)
        elif len(findings) >= ACROSS_STORES:
            causes[Cause(Incident.Kind.ITEM, code, day or min(opened for *_, opened in findings).date(), reference)] = (
                loose
            )
    if causes:
        Incident.objects.bulk_create(
            (Incident(**cause._asdict()) for cause in sorted(causes)), 80, ignore_conflicts=True
        )
        stored = Incident.objects.filter(
            kind=Incident.Kind.ITEM, subject__in=bulk.among(cause.subject for cause in causes)
        )
        for pk, *cause in stored.filter(effective_on__in={c.effective_on for c in causes}).values_list(
            "pk", *Cause._fields
        ):
            incident_of |= dict.fromkeys(causes.get(Cause(*cause), ()), pk)
    if incident_of:
        _assign(incident_of)


@transaction.atomic
def _assign(incident_of: dict[int, int]) -> None:
    # A row that is locked belongs to a store being checked, which will come here itself.
    loose = Finding.objects.unsettled().filter(pk__in=bulk.among(incident_of), incident=None)
    members = list(
        loose.select_for_update(skip_locked=True).only("store", "overcharging", "overcharge_minor", "gap_minor")
    )
    by_store = defaultdict(list)
    for finding in members:
        finding.incident_id, finding.updated_at = incident_of[finding.pk], clock.now()
        by_store[finding.store_id].append(finding)
    bulk.update(Finding, members, ["incident", "updated_at"])
    for store_id, findings in by_store.items():
        events.of_incidents(store_id, findings)

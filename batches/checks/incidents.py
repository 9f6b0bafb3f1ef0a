"""Gather findings under their common cause. Grouping never removes one."""

from collections import Counter
from collections.abc import Collection
from datetime import date, tzinfo
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from batches.findings import tallies
from batches.lib import bulk, clock
from batches.models import Finding, Incident, Product
from rulebooks.terms import EXCEPTIONS, Surface

from .assess import Assessment, Outcome

# A surface has missed a batch wholesale when this share of its changed items, and this many, are at fault on it.
WHOLESALE_SHARE = 0.8
WHOLESALE_ITEMS = 5
ACROSS_STORES = 3

Cause = tuple[Incident.Kind, Surface]


class Causes:
    """The wholesale failures in one check."""

    def __init__(self, assessment: Assessment, zone: tzinfo) -> None:
        self.batch, self.zone = assessment.check.batch, zone
        changed = [o for o in assessment.outcomes if not o.waiting and o.facts.previous != o.facts.batch]
        compared = Counter(surface for outcome in changed for surface in outcome.seen)
        failures = Counter(cause for outcome in changed for cause in _failures(outcome))
        if failures:
            compared.update(dict.fromkeys(assessment.aligned.found, assessment.aligned.changed))
        self.wholesale = {
            cause
            for cause, count in failures.items()
            if assessment.whole and count >= max(WHOLESALE_ITEMS, WHOLESALE_SHARE * compared[cause[1]])
        }
        self._incidents: dict[tuple[Cause, date], Incident] = {}

    def incident_for(self, outcome: Outcome, surfaces: tuple[Surface, ...]) -> Incident | None:
        suspect = [(Incident.Kind.SUSPECT, surface) for surface in outcome.suspect]
        of_a_file = suspect + [(Incident.Kind.LATE, surface) for surface in outcome.late]
        causes = of_a_file + [cause for cause in _failures(outcome) if cause in self.wholesale]
        if not (cause := next((cause for cause in causes if cause[1] in surfaces), None)):
            return None
        day = (
            clock.local_day(outcome.suspect[cause[1]].holds_from, self.zone)
            if cause in suspect
            else self.batch.effective_on
        )
        if (cause, day) not in self._incidents:
            self._incidents[cause, day], _ = Incident.objects.get_or_create(
                kind=cause[0],
                subject=cause[1],
                batch_ref="" if cause in of_a_file else self.batch.reference,
                effective_on=day,
            )
        return self._incidents[cause, day]


def _failures(outcome: Outcome) -> list[Cause]:
    kind = Incident.Kind.MISSED if outcome.verdict.status in EXCEPTIONS else Incident.Kind.NO_PRICES
    return [(kind, surface) for surface in outcome.verdict.surfaces_at_issue]


def group_across_stores(products: Collection[int]) -> None:
    """Run after a store's findings are committed, so that whichever store finishes last sees all the others.

    `products` are those of its findings that have no incident.
    """
    if not products or not (causes := [cause[:3] for cause in _widespread(products)]):
        return
    codes = dict(
        Product.objects.filter(pk__in=bulk.among(product for _, _, product in causes)).values_list("pk", "code")
    )
    named: dict[Any, Any] = {(day, ref, codes[product]): (ref, day, product) for ref, day, product in causes}
    Incident.objects.bulk_create(
        (
            Incident(kind=Incident.Kind.ITEM, effective_on=day, batch_ref=ref, subject=code)
            for day, ref, code in sorted(named)
        ),
        batch_size=80,
        ignore_conflicts=True,
    )
    stored = Incident.objects.filter(
        kind=Incident.Kind.ITEM, effective_on__in={day for day, _, _ in named}, subject__in=bulk.among(codes.values())
    )
    incidents = {
        named.get(tuple(key)): pk for pk, *key in stored.values_list("pk", "effective_on", "batch_ref", "subject")
    }
    with transaction.atomic():
        # A row that is locked belongs to a store being checked, which will come here itself.
        loose = _unsettled(bulk.among(products)).filter(incident=None).select_for_update(skip_locked=True, of=["self"])
        members = [
            Finding(pk=pk, incident_id=incidents[tuple(cause)], updated_at=clock.now())
            for pk, *cause in loose.values_list("pk", "batch__reference", "batch__effective_on", "product")
            if tuple(cause) in incidents
        ]
        bulk.update(Finding, members, ["incident", "updated_at"])
        tallies.mark_changed([], incidents=[member.incident_id for member in members])


def _unsettled(products: Any) -> QuerySet[Finding]:
    return Finding.objects.unsettled().filter(store__isnull=False, product__in=products)


def _widespread(products: Collection[int]) -> list[Any]:
    groupable = _unsettled(products).filter(Q(incident=None) | Q(incident__kind=Incident.Kind.ITEM))
    spread = groupable.values_list("batch__reference", "batch__effective_on", "product").annotate(stores=Count("pk"))
    return list(spread.filter(stores__gte=ACROSS_STORES))

"""Gather findings under their common cause. Grouping never removes one."""

from collections import Counter

from django.db import transaction
from django.db.models import Count, Q

from batches import clock
from batches.models import Finding, Incident, Store
from rulebooks.terms import EXCEPTIONS, Surface

from .assess import Assessment, Outcome

# A surface has missed a batch wholesale when this share of its changed items, and this many, are at fault on it.
WHOLESALE_SHARE = 0.8
WHOLESALE_ITEMS = 5
ACROSS_STORES = 3

Cause = tuple[Incident.Kind, Surface]


class Causes:
    """The wholesale failures in one check."""

    def __init__(self, assessment: Assessment) -> None:
        self.batch = assessment.check.batch
        changed = [o for o in assessment.outcomes if not o.waiting and o.facts.previous != o.facts.batch]
        compared = Counter(surface for outcome in changed for surface in outcome.seen)
        failures = Counter(cause for outcome in changed for cause in _failures(outcome))
        self.wholesale = {
            cause
            for cause, count in failures.items()
            if assessment.whole and count >= max(WHOLESALE_ITEMS, WHOLESALE_SHARE * compared[cause[1]])
        }
        self._incidents: dict[Cause, Incident] = {}

    def incident_for(self, outcome: Outcome, surfaces: tuple[Surface, ...]) -> Incident | None:
        late = [(Incident.Kind.LATE, surface) for surface in outcome.late]
        causes = late + [cause for cause in _failures(outcome) if cause in self.wholesale]
        if not (cause := next((cause for cause in causes if cause[1] in surfaces), None)):
            return None
        if cause not in self._incidents:
            self._incidents[cause], _ = Incident.objects.get_or_create(
                kind=cause[0],
                subject=cause[1],
                batch_ref="" if cause in late else self.batch.reference,
                effective_on=self.batch.effective_on,
            )
        return self._incidents[cause]


def _failures(outcome: Outcome) -> list[Cause]:
    kind = Incident.Kind.MISSED if outcome.verdict.status in EXCEPTIONS else Incident.Kind.NO_PRICES
    return [(kind, surface) for surface in outcome.verdict.surfaces_at_issue]


def group_across_stores(store: Store) -> None:
    """Run after the store's findings are committed, so that whichever store finishes last sees all the others."""
    loose = Finding.objects.unsettled().filter(
        Q(incident=None) | Q(incident__kind=Incident.Kind.ITEM), store__isnull=False
    )
    mine = loose.filter(store=store, incident=None)
    spread = (
        loose.filter(product__in=mine.values("product"))
        .values_list("batch__reference", "batch__effective_on", "product", "product__code")
        .annotate(stores=Count("pk"))
        .filter(stores__gte=ACROSS_STORES)
    )
    for batch_ref, day, product, code, _ in spread:
        with transaction.atomic():
            incident, _ = Incident.objects.get_or_create(
                kind=Incident.Kind.ITEM, batch_ref=batch_ref, effective_on=day, subject=code
            )
            members = Finding.objects.unsettled().filter(
                batch__reference=batch_ref, product=product, incident=None, store__isnull=False
            )
            # A row that is locked belongs to a store being checked, which will come here itself.
            free = list(members.select_for_update(skip_locked=True, of=["self"]).values_list("pk", flat=True))
            Finding.objects.filter(pk__in=free).update(incident=incident, updated_at=clock.now())

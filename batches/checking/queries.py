"""What every run of a store's checks asks about the store."""

from datetime import date, datetime

from django.db.models import Max, QuerySet

from batches.models import AffectedStore, Capture, Check, Finding, Observation, Store
from batches.prepared import prepared


@prepared
def newest_observations(store: Store) -> QuerySet[Observation]:
    newest = Observation.objects.filter(store=store).values("product").annotate(newest=Max("pk"))
    return Observation.objects.filter(pk__in=newest.values("newest"))


@prepared
def products_with_findings(store: Store) -> QuerySet[Finding, int]:
    shared = AffectedStore.objects.filter(store=store, ended_at=None).values_list("finding__product")
    return Finding.objects.live().filter(store=store).values_list("product", flat=True).union(shared, all=True)


@prepared
def next_to_hold(store: Store, now: datetime) -> QuerySet[Capture, datetime]:
    ahead = Capture.objects.of_store(store).filter(holds_from__gt=now)
    return ahead.order_by("holds_from").values_list("holds_from", flat=True)[:1]


@prepared
def done_since(store: Store, day: date, but: list[int]) -> QuerySet[Check]:
    done = Check.objects.standing().filter(store=store, state=Check.State.DONE, batch__effective_on__gte=day)
    return done.exclude(pk__in=but).select_related("batch")


@prepared
def later_revisions(store: Store) -> QuerySet[Check]:
    revised = Check.objects.filter(store=store, replaced_at=None, revision__gt=1)
    return revised.select_related("batch").order_by("-revision")

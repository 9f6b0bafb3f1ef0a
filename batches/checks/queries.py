"""What every run of a store's checks asks about the store."""

from datetime import date, datetime

from django.db.models import Max

from batches.models import AffectedStore, Capture, Check, Finding, Observation, Store


def newest_observations(store: Store) -> list[Observation]:
    newest = Observation.objects.filter(store=store).values("product").annotate(newest=Max("pk"))
    return list(Observation.objects.filter(pk__in=newest.values("newest")))


def products_with_findings(store: Store) -> list[int]:
    shared = AffectedStore.objects.filter(store=store, ended_at=None).values_list("finding__product")
    return list(Finding.objects.live().filter(store=store).values_list("product", flat=True).union(shared, all=True))


def next_to_hold(store: Store, now: datetime) -> list[datetime]:
    ahead = Capture.objects.of_store(store).filter(holds_from__gt=now)
    return list(ahead.order_by("holds_from").values_list("holds_from", flat=True)[:1])


def done_since(store: Store, day: date, but: list[int]) -> list[Check]:
    done = Check.objects.standing().filter(store=store, state=Check.State.DONE, batch__effective_on__gte=day)
    return list(done.exclude(pk__in=but).select_related("batch"))


def later_revisions(store: Store) -> list[Check]:
    revised = Check.objects.filter(store=store, replaced_at=None, revision__gt=1)
    return list(revised.select_related("batch").order_by("-revision"))

"""Whether each store is ready to open. Ready has to be earned: anything unknown counts against it."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL

from rulebooks.terms import Term

from . import clock
from .arrivals import Arrival, Arrivals, FeedAge
from .bulk import among
from .models import Check, Job, Landing, Result, Store, Upload
from .readers.roles import SURFACE_ROLES
from .tallies import totals_of


class Readiness(Term):
    """Worst first."""

    NOT_READY = "not_ready", "Not ready"
    UNKNOWN = "unknown", "Not known yet"
    UNCONFIRMED = "unconfirmed", "Fixes unconfirmed"
    READY = "ready", "Ready"


RANKS = {readiness: rank for rank, readiness in enumerate(Readiness)}


_OBJECTIONS = {
    Arrival.LATE: (Readiness.NOT_READY, "is late"),
    Arrival.MISSING: (Readiness.NOT_READY, "has never come"),
    Arrival.EMPTY: (Readiness.NOT_READY, "is empty"),
    Arrival.SUSPECT: (Readiness.NOT_READY, "is suspect"),
    Arrival.AWAITED: (Readiness.UNKNOWN, "is awaited"),
    Arrival.REPEAT: (Readiness.READY, "repeats an earlier one"),
}
UNFINISHED = {
    Check.State.QUEUED: "running",
    Check.State.RUNNING: "running",
    Check.State.WAITING: "waiting",
    Check.State.FAILED: "failed",
}
_UNFINISHED_UPLOADS = (Upload.State.QUEUED, Upload.State.RUNNING, Upload.State.UNCONFIRMED)


class Reason(NamedTuple):
    readiness: Readiness
    text: str
    # The kind of page that explains it: "queue", "batches", "uploads" or "feeds".
    topic: str


@dataclass
class StoreStatus:
    store: Store
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    feeds: list[FeedAge] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)

    @property
    def readiness(self) -> Readiness:
        return min((reason.readiness for reason in self.reasons), key=RANKS.__getitem__, default=Readiness.READY)

    def add_reason(self, readiness: Readiness, topic: str, count: int, one: str, many: str = "") -> None:
        if count:
            self.reasons.append(Reason(readiness, one if count == 1 else many.format(f"{count:,}"), topic))


def store_statuses(stores: QuerySet[Store]) -> list[StoreStatus]:
    now = clock.now()
    statuses = _counted(stores, now)
    _judge_arrivals(statuses, now)
    return statuses


def worst_first(stores: QuerySet[Store], shown: int) -> list[StoreStatus]:
    """Each has its readiness and its counts. Only the first `shown` are sure to have their feeds and every reason."""
    now = clock.now()
    statuses = _counted(stores, now)
    # No file can change the place of a store that is not ready anyway.
    settled = sorted((status for status in statuses if status.readiness is Readiness.NOT_READY), key=_place)
    unseen = {status.store.pk for status in settled[shown:]}
    _judge_arrivals([status for status in statuses if status.store.pk not in unseen], now)
    return sorted(statuses, key=_place)


def waiting_overcharges(stores: "QuerySet[Store] | list[Any] | RawSQL") -> QuerySet[Result]:
    """Overcharges already known on items that still wait for another surface, and so have no finding yet."""
    unfinished = Check.objects.standing().filter(store__in=stores, state__in=UNFINISHED)
    return Result.objects.filter(batch_check__in=unfinished, stage=Result.Stage.WAITING, replaced_at=None)


def _place(status: StoreStatus) -> tuple[int, int, int]:
    return RANKS[status.readiness], -status.counts["overcharges"], -status.counts["exceptions"]


def _counted(stores: QuerySet[Store], now: datetime) -> list[StoreStatus]:
    statuses = {store.pk: StoreStatus(store) for store in stores}
    # In the order that work moves in. Otherwise a file could move on between two queries, and be in neither.
    _count_uploads(statuses)
    _count_checks(statuses, now)
    _count_findings(statuses, now)
    for status in statuses.values():
        _judge_counts(status)
    return list(statuses.values())


def _judge_arrivals(statuses: list[StoreStatus], now: datetime) -> None:
    arrivals = Arrivals([status.store for status in statuses], now)
    for status in statuses:
        status.feeds = arrivals.of_surfaces(status.store)
        for age in status.feeds:
            if age.arrival in _OBJECTIONS:
                _object_to(status, f"The {age.surface.label} file", age.arrival)
        for surface in arrivals.refused(status.store):
            status.add_reason(Readiness.NOT_READY, "feeds", 1, f"The {surface.label} file could not be read")
        for feed, arrival in arrivals.of_other_feeds(status.store):
            if arrival in _OBJECTIONS:
                _object_to(status, f"The file of {feed}", arrival)


def _count_findings(statuses: dict[int, StoreStatus], now: datetime) -> None:
    stores = among(statuses)
    # Only a check that has not finished can have waiting overcharges.
    names = set(UNFINISHED.values())
    if any(not names.isdisjoint(status.counts) for status in statuses.values()):
        early = waiting_overcharges(stores).values("batch_check__store").annotate(waiting_overcharges=Count("pk"))
        _add(statuses, early, "batch_check__store")
    for store, totals in totals_of(Store.objects.filter(pk__in=stores)).items():
        statuses[store].counts |= totals.counts(now)


def _count_checks(statuses: dict[int, StoreStatus], now: datetime) -> None:
    """Each query has an index, since checks that are long done would soon outnumber all else."""
    stores = among(statuses)
    checked = Store.objects.filter(Exists(Check.objects.filter(store=OuterRef("pk"))), pk__in=stores).order_by()
    for store in checked.values_list("pk", flat=True):
        statuses[store].counts["any_check"] = 1
    checks = Check.objects.standing().filter(store__in=stores).order_by()
    for store, state, count in checks.filter(state__in=UNFINISHED).values_list("store", "state").annotate(Count("pk")):
        statuses[store].counts[UNFINISHED[Check.State(state)]] += count
    unread = checks.filter(Q(watched_until=None) | Q(watched_until__gt=now), batch__unread_rows__gt=0)
    _add(statuses, unread.values("store").annotate(unread=Count("pk")), "store")
    # With no worker, a batch can fall due and still be stored as not yet due.
    behind = Job.objects.filter(kind=Job.Kind.CHECK_STORE, target__in=stores, run_at__lte=now)
    _add(statuses, behind.values("target").annotate(running=Count("pk")), "target")


def _count_uploads(statuses: dict[int, StoreStatus]) -> None:
    stores = among(statuses)
    _add(
        statuses,
        Landing.objects.current().filter(store__in=stores).values("store").annotate(landing=Count("pk")),
        "store",
    )
    lately = Upload.objects.rejected_lately()
    if not (lately | Upload.objects.filter(state__in=_UNFINISHED_UPLOADS)).exists():
        return
    unread = Q(upload__state__in=(Upload.State.QUEUED, Upload.State.RUNNING))
    unconfirmed = Q(upload__state=Upload.State.UNCONFIRMED)
    # A surface feed's file for several stores counts through its alerts, which end store by store.
    shared = lately.filter(feed__role__in=SURFACE_ROLES).annotate(count=Count("stores")).filter(count__gt=1)
    rejected = Q(upload__in=lately.exclude(pk__in=shared.values("pk")))
    sent = Upload.stores.through.objects.filter(unread | rejected | unconfirmed, store__in=stores).values("store")
    kinds = {"reading": unread, "rejected": rejected, "unconfirmed": unconfirmed}
    _add(statuses, sent.annotate(**{name: Count("pk", filter=kind) for name, kind in kinds.items()}), "store")


def _add(statuses: dict[int, StoreStatus], rows: Any, store_field: str) -> None:
    for row in rows:
        counts = statuses[row.pop(store_field)].counts
        for name, count in row.items():
            counts[name] += count


def _judge_counts(status: StoreStatus) -> None:
    counts, bad, unknown = status.counts, Readiness.NOT_READY, Readiness.UNKNOWN
    counts["overcharges"] += counts["waiting_overcharges"]
    early, doubted = counts["waiting_overcharges"], counts["doubted"]
    status.add_reason(bad, "queue", early, "1 overcharge in a waiting batch", "{} overcharges in waiting batches")
    status.add_reason(bad, "queue", counts["advised_overcharges"], "1 advisory overcharge", "{} advisory overcharges")
    met = "met an unchanged or suspect file"
    status.add_reason(bad, "queue", doubted, f"1 claim {met}", f"{{}} claims {met}")
    status.add_reason(bad, "queue", counts["exceptions"], "1 open exception", "{} open exceptions")
    status.add_reason(bad, "queue", counts["records"], "1 record to open", "{} records to open")
    status.add_reason(bad, "batches", counts["failed"], "A check failed", "{} checks failed")
    status.add_reason(
        bad, "batches", counts["unread"], "A batch has unreadable lines", "{} batches have unreadable lines"
    )
    status.add_reason(bad, "uploads", counts["rejected"], "An upload was rejected", "{} uploads were rejected")
    status.add_reason(
        bad, "uploads", counts["unconfirmed"], "A model's reading awaits a person", "{} model readings await a person"
    )
    status.add_reason(unknown, "feeds", counts["landing"], "A file is coming in", "{} feeds' files are coming in")
    status.add_reason(unknown, "uploads", counts["reading"], "An upload is not read yet", "{} uploads are not read yet")
    status.add_reason(unknown, "batches", bool(counts["running"]), "Checks have not finished")
    status.add_reason(unknown, "batches", counts["waiting"], "A batch waits for files", "{} batches wait for files")
    status.add_reason(unknown, "batches", not counts["any_check"], "No batch has come yet")
    status.add_reason(
        Readiness.UNCONFIRMED,
        "queue",
        counts["claimed"] - doubted,
        "1 claim awaits newer data",
        "{} claims await newer data",
    )
    status.add_reason(Readiness.READY, "queue", counts["accepted"], "1 accepted difference", "{} accepted differences")


def _object_to(status: StoreStatus, file: str, arrival: Arrival) -> None:
    readiness, complaint = _OBJECTIONS[arrival]
    status.add_reason(readiness, "feeds", 1, f"{file} {complaint}")

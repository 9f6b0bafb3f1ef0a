"""Whether each store is ready to open. Ready has to be earned: anything unknown counts against it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from batches.domain.comparison.coverage import Coverage
from batches.feeds.arrivals import Arrival, Arrivals, FeedAge
from batches.findings.tallies import totals_of
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Store, StoreRun
from rulebooks.terms import Term

from .backlog import count_backlog


class Readiness(Term):
    """Worst first."""

    NOT_READY = "not_ready", "Not ready"
    UNKNOWN = "unknown", "Not known yet"
    UNCONFIRMED = "unconfirmed", "Fixes unconfirmed"
    READY = "ready", "Ready"
    CLOSED = "closed", "Closed"


RANKS = {readiness: rank for rank, readiness in enumerate(Readiness)}


_TO_FILES = {
    Arrival.LATE: (Readiness.NOT_READY, "is late"),
    Arrival.MISSING: (Readiness.NOT_READY, "has never come"),
    Arrival.EMPTY: (Readiness.NOT_READY, "is empty"),
    Arrival.SUSPECT: (Readiness.NOT_READY, "is suspect"),
    Arrival.AWAITED: (Readiness.UNKNOWN, "is awaited"),
    Arrival.REPEAT: (Readiness.READY, "repeats an earlier one"),
}


class Reason(NamedTuple):
    readiness: Readiness
    text: str
    # The kind of page that explains it, if any: "queue", "batches", "uploads", "feeds" or "coverage".
    topic: str


class _Objection(NamedTuple):
    """To the count of this name, where it is not 0."""

    name: str
    readiness: Readiness
    topic: str
    one: str
    many: str = ""


_BAD, _UNKNOWN, _MET = Readiness.NOT_READY, Readiness.UNKNOWN, "met an unchanged or suspect file"
_TO_COUNTS = (
    _Objection(
        "waiting_overcharges", _BAD, "queue", "1 overcharge awaits another file", "{} overcharges await another file"
    ),
    _Objection("advised_overcharges", _BAD, "queue", "1 advisory overcharge", "{} advisory overcharges"),
    _Objection(
        "unmet_promotions", _BAD, "queue", "1 price is above its promotion", "{} prices are above their promotions"
    ),
    _Objection("doubted", _BAD, "queue", f"1 claim {_MET}", f"{{}} claims {_MET}"),
    _Objection("exceptions", _BAD, "queue", "1 open exception", "{} open exceptions"),
    _Objection("records", _BAD, "queue", "1 record to open", "{} records to open"),
    _Objection("failed", _BAD, "batches", "The last check failed"),
    _Objection("unread", _BAD, "uploads", "A batch has unreadable lines", "{} batches have unreadable lines"),
    _Objection("rejected", _BAD, "uploads", "An upload was rejected", "{} uploads were rejected"),
    _Objection("unconfirmed", _BAD, "uploads", "A model's reading awaits a person", "{} model readings await a person"),
    _Objection("pending", _UNKNOWN, "feeds", "A file is coming in", "{} feeds' files are coming in"),
    _Objection("reading", _UNKNOWN, "uploads", "An upload is not read yet", "{} uploads are not read yet"),
    _Objection("running", _UNKNOWN, "batches", "Checks have not finished"),
    _Objection("waiting", _UNKNOWN, "batches", "A batch waits for files", "{} batches wait for files"),
    _Objection(
        "differences", _UNKNOWN, "queue", "1 difference awaits today's files", "{} differences await today's files"
    ),
    _Objection("nothing_compared", _UNKNOWN, "coverage", "Nothing has been compared yet"),
    _Objection("unproven", Readiness.UNCONFIRMED, "queue", "1 claim awaits newer data", "{} claims await newer data"),
    _Objection("accepted", Readiness.READY, "queue", "1 accepted difference", "{} accepted differences"),
)


class StoreStatus:
    def __init__(self, store: Store, counts: Counter[str], run: StoreRun) -> None:
        self.store, self.counts, self.coverage = store, counts, Coverage(run.items, run.compared)
        counts.update(failed=bool(run.error), differences=run.waiting, nothing_compared=not run.compared)
        counts["overcharges"] += counts["waiting_overcharges"]
        counts["unproven"] = counts["claimed"] - counts["doubted"]
        self.feeds: list[FeedAge] = []
        self._of_counts = [objection for objection in _TO_COUNTS if counts.get(objection.name)]
        self._of_files: list[Reason] = []
        # The objections to counts are listed worst first.
        self.readiness = self._of_counts[0].readiness if self._of_counts else Readiness.READY
        for reason in run.unjoined:
            self.object_to_file(Readiness.NOT_READY, reason.removesuffix("."), "coverage")

    @property
    def reasons(self) -> list[Reason]:
        reasons = [*map(self._reason, self._of_counts), *self._of_files]
        if self.readiness is Readiness.CLOSED:
            reasons.insert(0, Reason(Readiness.CLOSED, "Closed today" if self.store.active else "Closed for good", ""))
        return reasons

    def object_to_file(self, readiness: Readiness, text: str, topic: str = "feeds") -> None:
        self._of_files.append(Reason(readiness, text, topic))
        self.readiness = min(self.readiness, readiness, key=RANKS.__getitem__)

    def _reason(self, objection: _Objection) -> Reason:
        count = self.counts[objection.name]
        text = objection.many.format(f"{count:,}") if objection.many and count > 1 else objection.one
        return Reason(objection.readiness, text, objection.topic)


def store_statuses(stores: Iterable[Store]) -> list[StoreStatus]:
    now, stores = clock.now(), list(stores)
    ids = [store.pk for store in stores]
    # In the order that work moves in. Otherwise a file could move on between two queries, and be in neither.
    backlog, totals, arrivals = count_backlog(ids, now), totals_of(ids), Arrivals(stores, now)
    runs = {run.store_id: run for run in StoreRun.objects.filter(store__in=among(ids))}
    statuses = [StoreStatus(s, backlog[s.pk] + Counter(totals[s.pk]), runs.get(s.pk) or StoreRun()) for s in stores]
    for status in statuses:
        _judge_arrivals(status, arrivals)
        if status.store.is_closed_at(now):
            status.readiness = Readiness.CLOSED
    return statuses


def worst_first(stores: Iterable[Store]) -> list[StoreStatus]:
    return sorted(store_statuses(stores), key=_place)


def _place(status: StoreStatus) -> tuple[int, int, int]:
    return RANKS[status.readiness], -status.counts["overcharges"], -status.counts["exceptions"]


def _judge_arrivals(status: StoreStatus, arrivals: Arrivals) -> None:
    status.feeds = arrivals.of_surfaces(status.store)
    for age in status.feeds:
        if age.arrival in _TO_FILES:
            _object_to(status, f"The {age.surface.label} file", age.arrival)
    for surface in arrivals.refused(status.store):
        status.object_to_file(Readiness.NOT_READY, f"The {surface.label} file could not be read")
    for feed, arrival in arrivals.of_other_feeds(status.store):
        if arrival in _TO_FILES:
            _object_to(status, f"The file of {feed}", arrival)


def _object_to(status: StoreStatus, file: str, arrival: Arrival) -> None:
    readiness, complaint = _TO_FILES[arrival]
    status.object_to_file(readiness, f"{file} {complaint}")

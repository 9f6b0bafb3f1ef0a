"""Whether each store is ready to open. Ready has to be earned: anything unknown counts against it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from batches.domain.comparison.coverage import Coverage
from batches.feeds.arrivals import Arrival, Arrivals, FeedAge
from batches.findings.tallies import totals_of
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import FeedAlert, Store, StoreRun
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
    # The kind of page that explains it, if any: "queue", "batches", "uploads", "unread", "feeds" or "coverage".
    topic: str


class _Objection(NamedTuple):
    """To the count of this name, where it is not 0."""

    name: str
    readiness: Readiness
    topic: str
    one: str
    many: str = ""

    def reason(self, count: int) -> Reason:
        text = self.many.format(f"{count:,}") if self.many and count > 1 else self.one
        return Reason(self.readiness, text, self.topic)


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
    _Objection("rejected", _BAD, "unread", "An upload was rejected", "{} uploads were rejected"),
    _Objection("cut_short", _BAD, "unread", "A file was cut short before this store's rows"),
    _Objection("unread", _BAD, "unread", "A batch has unreadable lines", "{} batches have unreadable lines"),
    _Objection("unread_promotions", _BAD, "unread", "Some promotions could not be read"),
    _Objection("stray_rows", _BAD, "unread", "Rows that name no known store may be for this one"),
    _Objection("unconfirmed", _BAD, "uploads", "A model's reading awaits a person", "{} model readings await a person"),
    _Objection("pending", _UNKNOWN, "feeds", "A file is coming in", "{} feeds' files are coming in"),
    _Objection("reading", _UNKNOWN, "uploads", "An upload is not read yet", "{} uploads are not read yet"),
    _Objection("sales", _UNKNOWN, "uploads", "Sales are not yet held against the tags"),
    _Objection("running", _UNKNOWN, "batches", "Checks have not finished"),
    _Objection("waiting", _UNKNOWN, "batches", "A batch waits for files", "{} batches wait for files"),
    _Objection(
        "differences", _UNKNOWN, "queue", "1 difference awaits today's files", "{} differences await today's files"
    ),
    _Objection("nothing_compared", _UNKNOWN, "coverage", "Nothing has been compared yet"),
    _Objection("unproven", Readiness.UNCONFIRMED, "queue", "1 claim awaits newer data", "{} claims await newer data"),
    _Objection("accepted", Readiness.READY, "queue", "1 accepted difference", "{} accepted differences"),
)


class StoreStatus(NamedTuple):
    store: Store
    readiness: Readiness
    reasons: list[Reason]
    counts: Counter[str]
    coverage: Coverage
    feeds: list[FeedAge]
    offers_unchecked: int


def store_statuses(stores: Iterable[Store]) -> list[StoreStatus]:
    now, stores = clock.now(), list(stores)
    ids = [store.pk for store in stores]
    # In the order that work moves in. Otherwise a file could move on between two queries, and be in neither.
    backlog, totals, arrivals = count_backlog(ids), totals_of(ids), Arrivals(stores, now)
    runs = {run.store_id: run for run in StoreRun.objects.filter(store__in=among(ids))}
    return [_status(s, backlog[s.pk] + Counter(totals[s.pk]), runs.get(s.pk) or StoreRun(), arrivals) for s in stores]


def worst_first(stores: Iterable[Store]) -> list[StoreStatus]:
    return in_worst_order(store_statuses(stores))


def in_worst_order(statuses: Iterable[StoreStatus]) -> list[StoreStatus]:
    return sorted(statuses, key=_place)


def _place(status: StoreStatus) -> tuple[int, int, int]:
    return RANKS[status.readiness], -status.counts["overcharges"], -status.counts["exceptions"]


def _status(store: Store, counts: Counter[str], run: StoreRun, arrivals: Arrivals) -> StoreStatus:
    counts.update(failed=bool(run.error), differences=run.waiting, nothing_compared=not run.compared)
    counts["overcharges"] += counts["waiting_overcharges"]
    counts["unproven"] = counts["claimed"] - counts["doubted"]
    ages = arrivals.of_surfaces(store)
    reasons = [objection.reason(counts[objection.name]) for objection in _TO_COUNTS if counts[objection.name]]
    reasons += [Reason(_BAD, text.removesuffix("."), "coverage") for text in run.unjoined]
    reasons += _of_files(store, ages, arrivals)
    readiness = min((reason.readiness for reason in reasons), key=RANKS.__getitem__, default=Readiness.READY)
    if store.is_closed_at(arrivals.now):
        readiness = Readiness.CLOSED
        reasons.insert(0, Reason(readiness, "Closed today" if store.active else "Closed for good", ""))
    return StoreStatus(store, readiness, reasons, counts, Coverage(run.items, run.compared), ages, run.offers_unchecked)


def _of_files(store: Store, ages: list[FeedAge], arrivals: Arrivals) -> Iterator[Reason]:
    files = [(f"The {age.surface.label} file", age.arrival) for age in ages]
    files += [(f"The file of {feed}", arrival) for feed, arrival in arrivals.of_other_feeds(store)]
    for file, arrival in files:
        if arrival in _TO_FILES:
            readiness, complaint = _TO_FILES[arrival]
            yield Reason(readiness, f"{file} {complaint}", "feeds")
    for feed, kind in arrivals.stuck_feeds(store):
        fault = "fetched" if kind == FeedAlert.Kind.PULL else "taken from the watched folder"
        yield Reason(_UNKNOWN, f"Files of {feed} cannot be {fault}", "feeds")

"""How stores did over a period. Every figure is a count or a sum, so that stores add up to regions and zones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Min, Q, Sum

from batches.captures.surfaces import expected_by, zone_for
from batches.feeds.arrivals import feeds_by_store
from batches.findings.day_totals import DayTotals
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Audit, FeedAlert, Finding, Overcharge, Store, StoreDay, Upload
from rulebooks.money import stored_currency

GROUPINGS: dict[str, Callable[[Store], str]] = {
    "store": lambda store: store.code,
    "region": lambda store: store.region,
    "zone": lambda store: store.price_zone,
}
MOST_DAYS = 3 * 366
COUNTS = (
    "compared", "wrong_prices", "overcharges", "undercharges", "repeats", "verified", "audits_started", "audits_passed",
    "files_due", "files_on_time", "lines_overcharged",
)  # fmt: skip


class Period(NamedTuple):
    """Both days count, each in its store's own time zone."""

    first: date
    last: date

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range((self.last - self.first).days + 1)]

    @property
    def before(self) -> "Period":
        return Period(self.first - timedelta(days=len(self.days)), self.first - timedelta(days=1))


@dataclass
class Score:
    name: str
    stores: list[Store] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # By currency, in minor units.
    overcharged_minor: Counter[str] = field(default_factory=Counter)
    before: "Score | None" = None

    def add(self, other: "Score") -> None:
        self.stores += other.stores
        self.counts += other.counts
        self.overcharged_minor += other.overcharged_minor

    @property
    def wrong_per_thousand(self) -> float | None:
        """None where some of its findings are from before the items compared were counted."""
        counts = self.counts
        return (
            round(1000 * counts["wrong_prices"] / counts["compared"], 2)
            if counts["compared"] and not counts["uncounted"]
            else None
        )

    @property
    def hours_to_fix(self) -> float | None:
        return (
            round(self.counts["seconds_fixing"] / 3600 / self.counts["verified"], 1)
            if self.counts["verified"]
            else None
        )

    @property
    def overcharged(self) -> dict[str, str]:
        moneys = {code: stored_currency(code) for code in sorted(self.overcharged_minor)}
        return {code: money.format(self.overcharged_minor[code] * money.minor_unit) for code, money in moneys.items()}


class Stretch(NamedTuple):
    period: Period
    score: Score


class Scorecard:
    def __init__(self, stores: Iterable[Store], period: Period, by: str = "store") -> None:
        self.stores, self.period, self.by = list(stores), period, by
        now, before = _of_findings(self.stores, period), _of_findings(self.stores, period.before)
        _add_the_rest(now, period)
        self.total, groups = Score("", before=Score("")), dict[str, Score]()
        for store in self.stores:
            name = GROUPINGS[by](store)
            for score in (self.total, groups.setdefault(name.lower(), Score(name, before=Score(name)))):
                assert score.before
                score.add(now[store.pk])
                score.before.add(before[store.pk])
        self.rows = sorted(groups.values(), key=lambda score: (-(score.wrong_per_thousand or 0), score.name))

    def trend(self) -> list[Stretch]:
        """Of all its stores, by day for a fortnight, and otherwise in whole weeks back from the last day."""
        ids, days = among(store.pk for store in self.stores), self.period.days
        wrong = DayTotals([store.pk for store in self.stores], self.period).wrong_prices_by_day()
        counted = StoreDay.objects.filter(store__in=ids, day__range=self.period)
        compared = dict(counted.values_list("day").annotate(Sum("compared")))
        step = 1 if len(days) <= 14 else 7 * -(-len(days) // (7 * 16))
        spans = [days[max(0, end - step) : end] for end in range(len(days), 0, -step)][::-1]
        return [Stretch(Period(span[0], span[-1]), _score_of(span, wrong, compared)) for span in spans]

    @property
    def chain_wide(self) -> int:
        """These are no one store's doing, and are in no other figure."""
        shared = Finding.objects.chain_wide_in([store.pk for store in self.stores])
        return shared.filter(void=False, opened_on__range=self.period).exclude(kind=Finding.Kind.RECORD).count()


def _score_of(days: list[date], wrong: dict[date, int], compared: dict[date, int]) -> Score:
    counts = Counter[str]()
    for day in days:
        counts.update(
            wrong_prices=wrong.get(day, 0),
            compared=compared.get(day, 0),
            uncounted=day in wrong and day not in compared,
        )
    return Score("", counts=counts)


def _of_findings(stores: list[Store], period: Period) -> dict[int, Score]:
    scores, ids = {store.pk: Score(store.code, [store]) for store in stores}, among(store.pk for store in stores)
    counted = StoreDay.objects.filter(store__in=ids, day__range=period).values_list("store")
    first_counted = {}
    for store, compared, first in counted.annotate(Sum("compared"), Min("day")):
        scores[store].counts["compared"], first_counted[store] = compared, first
    for store, first, figures in DayTotals(list(scores), period).by_store():
        scores[store].counts.update(figures, uncounted=first < first_counted.get(store, date.max))
    return scores


def _add_the_rest(scores: dict[int, Score], period: Period) -> None:
    stores, ids = {pk: score.stores[0] for pk, score in scores.items()}, among(scores)
    lines = Overcharge.objects.paid().filter(store__in=ids, sold_on__range=period).values_list("store")
    for pk, count, total in lines.annotate(Count("pk"), Sum("excess_minor")):
        scores[pk].counts["lines_overcharged"], scores[pk].overcharged_minor[stores[pk].currency] = count, total
    near = Audit.objects.filter(
        store__in=ids, started_at__date__range=(period.first - timedelta(1), period.last + timedelta(1))
    )
    for pk, started_at, result, counts in near.values_list("store", "started_at", "result", "counts"):
        if period.first <= clock.local_day(started_at, stores[pk].zone) <= period.last:
            scores[pk].counts.update(audits_started=1, audits_passed=counts and result == Audit.Result.PASS)
    for pk, due, late in _files(list(stores.values()), period):
        scores[pk].counts.update(files_due=due, files_on_time=due - late)


def _files(stores: list[Store], period: Period) -> Iterator[tuple[int, int, int]]:
    """For each store and feed of full price files: on how many days one was due, and on how many it was late."""
    now, feeds = clock.now(), feeds_by_store(stores)
    begun = dict(StoreDay.objects.filter(store__in=among(feeds)).values_list("store").annotate(Min("day")))
    first_files = dict(
        Upload.objects.filter(state=Upload.State.DONE).order_by().values_list("feed").annotate(Min("received_at"))
    )
    alerts = defaultdict(list)
    ended_before = Q(closed_at__date__lt=period.first - timedelta(days=1))
    for alert in FeedAlert.objects.filter(kind=FeedAlert.Kind.LATE).exclude(ended_before):
        alerts[alert.feed_id, alert.store_id].append((alert.opened_at, alert.closed_at or now))
    for store in stores:
        days = [day for day in period.days if day >= begun.get(store.pk, date.max) and not store.is_closed(day)]
        for feed in (feed for feed in feeds[store.pk] if feed.role in store.surfaces and not feed.partial):
            zone, hour = zone_for(store, [feed]), expected_by(store, [feed])
            since, today = (clock.local_day(at, zone) for at in (first_files.get(feed.pk, now), now))
            is_over = now >= clock.local_moment(today, zone, hour) and feed.pk in first_files
            due = [day for day in days if since <= day < today or (day == today and is_over)]
            spans = alerts[feed.pk, None if feed.chain_wide else store.pk]
            late = sum(
                any(
                    clock.local_day(opened, zone) <= day and clock.local_moment(day, zone, hour) < closed
                    for opened, closed in spans
                )
                for day in (due if spans else ())
            )
            yield store.pk, len(due), late

"""Seeded weeks of batches, files, looks and claims in any order. After every step, nothing wrong may be hidden."""

from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from batches.checks.observations import InvalidObservation, observe
from batches.findings import actions, tallies
from batches.jobs.checks import watched_checks
from batches.lib import clock
from batches.models import (
    Action,
    Batch,
    Capture,
    Check,
    DayTally,
    Finding,
    Job,
    Result,
    Store,
    SurfaceState,
    Tally,
    Upload,
)
from batches.selectors.batches import batch_summaries
from batches.selectors.rows import finding_rows
from batches.selectors.scorecards import Period, Scorecard
from batches.selectors.trends import time_to_fix
from batches.worker import runner
from rulebooks.terms import CLEARED
from tests.world import batch, day, prices

CODES, PRICES, STORES = "WXYZ", ("1", "2", "2", "2", "1.995", "1.99", "3"), "AB"


class Week:
    def __init__(self, world, seed):
        self.world, self.chance, self.minutes = world, Random(seed), 300
        self.web = world.feed("digital", STORES, chain_wide=True) if seed % 2 else None

    @property
    def today(self):
        return self.minutes // 1440

    def some(self, spelled, share=0.9):
        return [spelled(code) for code in CODES if self.chance.random() < share]

    def price(self):
        return self.chance.choice(PRICES)

    def wait(self):
        self.minutes += self.chance.choice((5, 90, 600, 1440, 1440 * 4))
        self.world.at(self.today, f"{self.minutes % 1440 // 60:02}:{self.minutes % 60:02}")

    def send_batch(self):
        items = self.some(lambda code: f"{code}=1>{self.price()}", 0.6) or ["X=1>2"]
        text = batch(
            " ".join(items), self.chance.choice(("B1", "B2", "B3")), day(self.today + self.chance.randint(-2, 1))
        )
        self.world.send(self.chance.choice(("A", "B", "AB")), batch=text)

    def send_files(self):
        store = self.chance.choice(STORES)
        for role in self.chance.sample(("shelf", "pos", "digital"), self.chance.choice((1, 3, 3))):
            stamp = self.chance.choice((None, day(self.today)))
            text = prices(" ".join(self.some(lambda code: f"{code}={self.price()}")), stamp)
            taken_at = self.chance.choice((None, None, clock.now() - timedelta(hours=self.chance.randint(1, 40))))
            if role == "digital" and self.web:
                self.world.send_on(self.web, text, taken_at=taken_at)
            else:
                self.world.send(
                    store, options={"taken_at": taken_at, "partial": self.chance.random() < 0.2}, **{role: text}
                )

    def send_promotions(self):
        def row(code):
            start = self.today + self.chance.randint(-3, 1)
            dates = self.chance.choice((",", f"{day(start)},{day(start + self.chance.randint(0, 3))}"))
            return f"{code},{self.chance.choice(('all', 'digital', 'in_store'))},{self.price()},{dates}\n"

        self.world.send(STORES, promotions="item_ref,scope,price,starts_on,ends_on\n" + "".join(self.some(row, 0.3)))

    def look(self):
        with suppress(InvalidObservation):
            store = self.world.stores[self.chance.choice(STORES)]
            observe(self.world.head_office, store, self.chance.choice(CODES), self.price())
        runner.run_pending()

    def claim(self):
        findings = Finding.objects.unsettled().filter(product__code=self.chance.choice(CODES))
        actions.act(
            self.world.head_office, findings, Action.Kind(self.chance.choice(("resolve", "retry", "accept"))), "Why."
        )


def assert_nothing_is_hidden(world):
    assert not Check.objects.filter(state__in=("failed", "queued", "running"))
    assert not Upload.objects.exclude(state="done")
    for store in map(world.stores.get, STORES):
        live = Finding.objects.of_stores([store]).live()
        judged = Result.objects.filter(batch_check__in=watched_checks([store.pk]), replaced_at=None, stage="judged")
        listed = judged.exclude(status__in=sorted(CLEARED), advisory=False)
        assert set(listed.values_list("item__product", flat=True)) <= set(live.values_list("product", flat=True))
        if world.status(store.code).readiness == "ready":
            assert not live.unsettled().exclude(kind="advisory", overcharging=False)
    assert len(finding_rows(Finding.objects.all(), Store.objects.all())) == Finding.objects.count()
    assert not Finding.objects.live().filter(store=None).exclude(affected__ended_at=None)


def assert_kept_totals_are_the_counted_ones(world):
    def totals():
        stores = list(Store.objects.all())
        return tallies.totals_of([store.pk for store in stores]), time_to_fix(stores)

    kept = totals()
    assert_the_scorecard_counts_the_findings(world)
    for summary in batch_summaries(Batch.objects.all(), Store.objects.all()):
        assert summary.unsettled_findings == Finding.objects.unsettled().filter(batch=summary.batch).count()
    Tally.objects.update(stale=True)
    assert kept == totals()
    tallies.refresh()
    assert not DayTally.objects.filter(stale=True).exists()
    assert_the_scorecard_counts_the_findings(world)


def assert_the_scorecard_counts_the_findings(world):
    for store in world.stores.values():
        own = list(Finding.objects.scored().filter(store=store))
        card = Scorecard([store], Period(day(-1), world.today))
        names = ("wrong_prices", "overcharges", "undercharges", "repeats", "verified")
        counted = [(1, f.direction == "over", f.direction == "under", f.is_repeat, f.state == "verified") for f in own]
        assert [card.total.counts[name] for name in names] == [sum(row[n] for row in counted) for n in range(5)]
        assert sum(stretch.score.counts["wrong_prices"] for stretch in card.trend()) == len(own)


def price_history():
    return set(SurfaceState.objects.values_list("store", "surface", "code", "price", "valid_from", "line"))


@pytest.mark.parametrize("seed", [2])
def test_a_random_week(world, seed):
    week = Week(world, seed)
    steps = [week.wait, week.wait, week.send_batch, *[week.send_files] * 3, week.send_promotions, week.look, week.claim]
    for _ in range(45):
        week.chance.choice(steps)()
        assert_nothing_is_hidden(world)
        assert_kept_totals_are_the_counted_ones(world)

    written_as_it_came = price_history()
    SurfaceState.objects.all().delete()
    Capture.objects.update(in_history=False)
    Job.objects.filter(kind__endswith="history").update(wanted=True)
    runner.run_pending()
    assert price_history() == written_as_it_came

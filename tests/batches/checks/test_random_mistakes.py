"""A random wrong thing comes into a random week and is withdrawn. The week must end as it does without it."""

import os
from contextlib import contextmanager
from random import Random

import pytest
from django.core.cache import caches
from django.db import transaction

from batches.findings import actions
from batches.intake.withdrawing import Mistake, withdraw
from batches.models import Action, Capture, CyclingMark, Finding, Observation, PastPrice, Rise, Upload
from batches.prices.timeline import lines_of
from batches.worker import runner
from tests.batches.checks.test_random_weeks import (
    CODES,
    STORES,
    Week,
    assert_nothing_is_hidden,
    assert_the_scorecard_counts_the_findings,
    price_history,
)
from tests.world import day

MISTAKES = ("send_files", "send_batch", "send_promotions", "look", "send_history", "send_one_file")
FIRST, _, LAST = os.environ.get("PRICEDESK_TEST_SEEDS", "0-2").partition("-")


class RepeatableWeek(Week):
    """Each step has a seed of its own, so that leaving one out changes no other."""

    def __init__(self, world, seed):
        super().__init__(world, seed)
        self.seed, self.claims = seed, {}

    def play(self, steps):
        for number, name in steps:
            self.number, self.chance = number, Random(f"{self.seed} {number}")
            self.minutes += 15
            self.world.at(self.today, f"{self.minutes % 1440 // 60:02}:{self.minutes % 60:02}")
            getattr(self, name)()

    def pause(self):
        pass

    def wait(self):
        self.minutes += self.chance.choice((90, 600, 1440, 1440, 1440 * 3))

    def send_one_file(self):
        text = " ".join(self.some(lambda code: f"{code}={self.price()}"))
        self.world.show(self.chance.choice(STORES), **{self.chance.choice(("shelf", "pos")): text})

    def send_history(self):
        rows = [
            f"{code},{day(-7 * weeks)},{self.chance.choice(('1', '1', '1', '2'))}\n"
            for code in self.some(str, 0.7) or "X"
            for weeks in range(self.chance.randint(1, 3), 12)
        ]
        self.world.send(self.chance.choice(STORES), history="item_ref,date,price\n" + "".join(rows))

    def claim(self):
        """The second time round, people do what they did the first time, as far as they still can."""
        code, kind = self.chance.choice(CODES), Action.Kind(self.chance.choice(("resolve", "retry", "accept")))
        findings = list(Finding.objects.live().filter(product__code=code))
        first_time = self.number not in self.claims
        done = self.claims.setdefault(self.number, {})
        for finding in findings:
            seen = finding.memory["prices"] if kind == "accept" else {}
            if first_time or done.get(finding.store_id) == seen:
                alone = Finding.objects.filter(pk=finding.pk)
                if actions.act(
                    self.world.head_office, alone, kind, "Why.", versions={finding.pk: finding.version}
                ).done:
                    done[finding.store_id] = seen


def what_stands(world):
    def live_in(store):
        findings = Finding.objects.of_stores([store]).live()
        return findings.values_list("product__code", "store", "state", "kind", "status", "surfaces", "looks_right")

    return {
        "findings": {(code, *row) for code in STORES for row in live_in(world.stores[code])},
        "readiness": {(code, world.status(code).readiness) for code in STORES},
        "history": price_history(),
        "verdicts": set(Capture.objects.values_list("store", "surface", "taken_at", "health", "repeats", "news_at")),
        "imported": set(PastPrice.objects.values_list("store", "item_ref", "day", "price")),
        "rises": set(Rise.objects.standing().values_list("store", "item_ref", "day", "price", "batch__reference")),
        "cycling": set(CyclingMark.objects.values_list("store", "item_ref")),
    }


def differences(without, withdrawn):
    pairs = {name: (without[name] - withdrawn[name], withdrawn[name] - without[name]) for name in without}
    return {name: pair for name, pair in pairs.items() if any(pair)}


@contextmanager
def undone(week):
    minutes = week.minutes
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    week.minutes = minutes
    lines_of.cache_clear()
    caches["checkpoints"].clear()


def take_back(world, uploads, looks):
    for mistake in (Mistake.of_upload(upload, world.head_office) for upload in uploads):
        if not mistake.obstacle():
            withdraw(mistake, "A mistake.")
    for look in looks:
        withdraw(Mistake.of_observation(look, world.head_office), "A mistake.")
    runner.run_pending()


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_a_week_with_a_withdrawn_mistake_ends_as_it_does_without(world, seed):
    week, chance = RepeatableWeek(world, seed), Random(seed)
    usual = ["wait", "send_batch", *["send_files"] * 3, "send_promotions", "look", "claim", "claim", "send_history"]
    steps = list(enumerate(["send_files", "send_files", *chance.choices(usual, k=16)]))
    comes, goes = sorted(chance.choices(range(4, len(steps) + 1), k=2))
    week.play(steps[:comes])

    with undone(week):
        uploads, looks = set(Upload.objects.all()), set(Observation.objects.all())
        week.play([("mistake", MISTAKES[seed // 2 % 3 + seed % 2 * 3])])
        uploads, looks = set(Upload.objects.all()) - uploads, set(Observation.objects.all()) - looks
        week.play([*steps[comes:goes], ("withdrawal", "pause")])
        take_back(world, uploads, looks)
        assert_nothing_is_hidden(world)
        assert_the_scorecard_counts_the_findings(world)
        at_once = what_stands(world)
        week.play(steps[goes:])
        in_the_end = what_stands(world)

    week.play([("mistake", "pause"), *steps[comes:goes], ("withdrawal", "pause")])
    assert differences(what_stands(world), at_once) == {}
    week.play(steps[goes:])
    assert differences(what_stands(world), in_the_end) == {}

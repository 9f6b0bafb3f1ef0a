"""Seeded weeks of files, batches, promotions and actions, held against a reference after every step."""

import os
from collections import Counter
from dataclasses import replace
from datetime import datetime, time, timedelta
from random import Random

import pytest

from batches.checks.observations import InvalidObservation, observe
from batches.findings import actions
from batches.lib import clock
from batches.models import Action, Check, Finding, Store, Upload
from batches.selectors.readiness import store_statuses
from batches.worker import runner
from tests.batches.checks.reference import SCOPES, SURFACES, UNUSABLE, Batch, File, Promotion, Row, Shop
from tests.world import ZONE, day

# One seed takes about 15 s. For more, give a number or a range, such as PRICEDESK_TEST_SEEDS=40-60.
USUAL_SEED = 6
FIRST, _, LAST = os.environ.get("PRICEDESK_TEST_SEEDS", "").rpartition("-")
SEEDS = range(int(FIRST or 0), int(LAST)) if LAST else [USUAL_SEED]
# How often the usual seed must get to each state, or its passing would prove little.
REACHED = {
    "ready": 10,
    "ready on an acceptance": 2,
    "above a tag": 5,
    "above a promotion": 5,
    "suspect files": 3,
    "days' files all in": 40,
    "a batch has settled": 10,
    "faults after a batch has settled": 3,
}

STORES, ITEMS, DAYS = "AB", "UVWXYZ", 21
REGULAR, REDUCED = (200, 210, 220, 230), (150, 160, 170)
# Right in every sound file. There are enough for the watchers to doubt a file that gets them wrong, and too few
# others for them to doubt any other.
STEADY = {f"S{number}": 300 + 10 * number for number in range(10)}


def money(cents):
    return f"{cents / 100:.2f}" if cents else ""


def cents(price):
    return None if price is None else price // 10**4


def table(header, rows):
    return "".join(",".join(str(cell or "") for cell in row) + "\n" for row in [[header], *rows])


class Weeks:
    """Does each thing twice: to the product, and to the reference."""

    def __init__(self, world, seed):
        self.world, self.chance, self.log, self.reached = world, Random(seed), [], Counter()
        self.now = datetime.combine(day(0), time(5))
        self.shops = {store: Shop(self.now) for store in STORES}
        self.web = world.feed("digital", STORES, chain_wide=True) if seed % 2 else None
        self.promotions_feed, self.on_feed = world.feed("promotions", STORES), []
        self.usual = {item: self.chance.choice(REGULAR) for item in ITEMS}
        self.batches, self.exceptions = [], set()

    def play(self):
        odd_steps = [
            *[self.send_one_file] * 4,
            *[self.send_batch, self.look, self.accept] * 2,
            self.send_promotions_by_hand,
            self.send_promotions_by_feed,
            self.claim,
        ]
        while self.now.date() < day(DAYS):
            steps = self.chance.choices(odd_steps, k=self.chance.randint(1, 4))
            steps += [lambda store=store: self.send_the_days_files(store) for store in STORES if self.sometimes(0.85)]
            self.chance.shuffle(steps)
            if self.sometimes(0.5):
                steps.append(self.accept)
            for step in steps:
                self.wait(self.chance.choice((1, 1, 1, 1, 20, 100, 400)))
                step()
                self.check()
            morning = datetime.combine(self.days_on(self.chance.choice((1, 1, 1, 2, 3, 6))), time())
            self.wait((morning - self.now) // timedelta(minutes=1) + self.chance.choice((0, 200, 400, 420, 600, 1000)))

    def sometimes(self, share):
        return self.chance.random() < share

    def days_on(self, days):
        return self.now.date() + timedelta(days=days)

    def note(self, text):
        self.log.append(f"day {(self.now.date() - day(0)).days} {self.now:%H:%M} {text}")

    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)
        # The clocks go forward on day 22, which has no 02:30.
        self.now = datetime.fromtimestamp(self.now.replace(tzinfo=ZONE).timestamp(), ZONE).replace(tzinfo=None)
        for shop in self.shops.values():
            shop.now = self.now
        self.world.at((self.now.date() - day(0)).days, f"{self.now:%H:%M}")
        if minutes > 1:
            self.note("time passes")
            self.check()

    # Files.

    def row(self, shop, item, surface, faults):
        """Mostly the right price. None leaves the row out."""
        row = Row(shop.expected(item, surface) or self.usual[item])
        if self.sometimes(faults):
            fault = self.chance.choice(("price",) * 5 + ("blank", "missing", "unusable", "sale", "sale"))
            if fault == "missing":
                return None
            if fault == "sale":
                starts = self.chance.randint(-2, 1)
                dates = self.days_on(starts), self.days_on(starts + self.chance.randint(0, 2))
                row = Row(max(row.price, REGULAR[0]), self.chance.choice(REDUCED), *dates)
            else:
                row = Row({"price": self.chance.choice(REGULAR + REDUCED[:1]), "unusable": UNUSABLE}.get(fault))
        elif surface != "digital" and shop.has_an_accepted_overcharge(item) and self.sometimes(0.7):
            # What was accepted tends to stay as it is.
            row = replace(shop.row(item, surface), stamped_on=None)
        return row

    def send_file(self, store, surface, faults, *, full=True, suspect=False, hours_old=0, run=True):
        shop, taken_at = self.shops[store], self.now - timedelta(hours=hours_old, seconds=bool(hours_old))
        items = ITEMS if full else self.chance.sample(ITEMS, 2)
        rows = {item: row for item in items if (row := self.row(shop, item, surface, faults))}
        if surface == "shelf" and self.sometimes(0.7):
            ages = self.chance.choice(((0,), (0,), (0, 1, 9)))
            for item, row in rows.items():
                rows[item] = replace(row, stamped_on=taken_at.date() - timedelta(days=self.chance.choice(ages)))
        lines = []
        for item, row in rows.items():
            spelled = self.chance.choice((["2/$5"], ["2.00", "2.10"])) if row.price == UNUSABLE else [money(row.price)]
            lines += [(item, each, money(row.sale), row.sale_from, row.sale_to, row.stamped_on) for each in spelled]
        self.note(f"{store} {surface} {full=} {suspect=} {taken_at}: {table('', lines).split()}")
        if full:
            rows |= {item: Row(price * (100 if suspect else 1)) for item, price in STEADY.items()}
            lines += [(item, money(rows[item].price), *[""] * 4) for item in STEADY]
        # No file is a repeat of another.
        lines.append((f"unpriced{len(self.log)}", *[""] * 5))
        text = table("item_ref,price,sale_price,sale_from,sale_to,stamped_on", lines)
        options = {"taken_at": taken_at.replace(tzinfo=ZONE) if hours_old else None, "partial": not full}
        if surface == "digital" and self.web:
            store = STORES
            self.world.send("", run=run, options=options | {"feed": self.web}, digital=text)
        else:
            self.world.send(store, run=run, options=options, **{surface: text})
        for each in store:
            self.shops[each].take_file(surface, File(taken_at, rows, full, suspect))

    def send_the_days_files(self, store):
        faults = self.chance.choice((0, 0, 0, 0.06, 0.06, 0.25))
        for surface in self.chance.sample(SURFACES, 2 if self.sometimes(0.1) else 3):
            # The worker mostly finds them waiting together.
            self.send_file(store, surface, faults, run=(alone := self.sometimes(0.15)))
            if alone:
                self.check()
        runner.run_pending()

    def send_one_file(self):
        store, surface = self.chance.choice(STORES), self.chance.choice(SURFACES)
        kind = self.chance.choice(("full", "full", "partial", "partial", "partial", "late", "late", "suspect"))
        # The watchers need a sound file to hold a broken one against.
        has_a_past = any(file.full for file in self.shops[store].files[surface])
        self.send_file(
            store,
            surface,
            0.5 if kind == "partial" else 0.2,
            full=kind != "partial",
            suspect=kind == "suspect" and has_a_past,
            hours_old=self.chance.randint(1, 40) if kind == "late" else 0,
        )

    # What prices should be.

    def send_batch(self):
        effective_at = datetime.combine(self.days_on(self.chance.choice((0, 0, 0, -1, -3, -9, 1, 2))), time())
        if self.sometimes(0.3):
            effective_at += timedelta(hours=self.chance.choice((6, 12, 18)))
        # Y and Z are in no batch, ever.
        prices = {
            item: self.chance.choice(REGULAR) for item in self.chance.sample(ITEMS[:4], self.chance.randint(1, 2))
        }
        reference, stores = f"B{len(self.log)}", self.chance.choice((STORES, STORES, STORES, "A", "B"))
        if self.batches and self.sometimes(0.4):
            last, its_stores = self.batches[-1]
            earlier = [(b.prices, b.effective_at) for b, _ in self.batches if b.reference == last.reference]
            fresh = all(at.date() > self.days_on(-4) for _, at in [*earlier, (prices, effective_at)])
            if fresh and (prices, effective_at) not in earlier:
                reference, stores = last.reference, its_stores
        batch = Batch(reference, effective_at, self.now, prices)
        rows = [
            (reference, f"{effective_at:%Y-%m-%d %H:%M}", i, money(self.usual[i]), money(prices[i])) for i in prices
        ]
        self.note(f"{stores} batch {table('', rows).splitlines()[1:]}")
        self.world.send(stores, batch=table("batch_ref,effective_from,item_ref,previous_price,batch_price", rows))
        self.batches.append((batch, stores))
        for store in stores:
            self.shops[store].take_batch(batch)

    def new_promotion(self):
        starts = self.chance.randint(-3, 2)
        dates = self.days_on(starts), self.days_on(starts + self.chance.choice((0, 1, 3, 12)))
        item, scope, price = (self.chance.choice(each) for each in ("WXY", list(SCOPES), REDUCED))
        return Promotion(item, scope, price, *(dates if self.sometimes(0.7) else ()))

    def send_promotions(self, promotions, by_feed):
        rows = [(p.item, p.scope, money(p.price), p.starts_on, p.ends_on) for p in promotions]
        self.note(f"promotions {by_feed=} {table('', rows).split()}")
        text = table("item_ref,scope,price,starts_on,ends_on,remark", [(*row, len(self.log)) for row in rows])
        if by_feed:
            self.world.send_on(self.promotions_feed, text)
        else:
            self.world.send(STORES, promotions=text)
        for shop in self.shops.values():
            shop.take_promotions(promotions, by_feed)

    def send_promotions_by_hand(self):
        if (promotion := self.new_promotion()).key not in {each.key for each in self.on_feed}:
            self.send_promotions([promotion], by_feed=False)

    def send_promotions_by_feed(self):
        listed = [*(each for each in self.on_feed if self.sometimes(0.7)), self.new_promotion()]
        self.on_feed = list({each.key: each for each in listed}.values())
        self.send_promotions(self.on_feed, by_feed=True)

    # People.

    def look(self):
        store, item = self.chance.choice(STORES), self.chance.choice(ITEMS)
        shop = self.shops[store]
        price = self.row(shop, item, "shelf", 0).price if self.sometimes(0.6) else self.chance.choice(REGULAR)
        if not isinstance(price, int):
            return
        self.note(f"{store} look {item}={money(price)}")
        try:
            observe(self.world.head_office, self.world.stores[store], item, money(price))
        except InvalidObservation:
            assert not shop.prices(item), "A tag could not be entered"
        else:
            shop.take_look(item, price)
        runner.run_pending()

    def act(self, kind, share):
        for finding in Finding.objects.unsettled().order_by("product__code", "store"):
            if not self.sometimes(share):
                continue
            seen = [finding] if finding.store else finding.affected.filter(ended_at=None)
            results = {each.store.code: each.result for each in seen}
            done = actions.act(self.world.head_office, Finding.objects.filter(pk=finding.pk), kind, "Why.").done
            self.note(f"{kind} {finding.product.code} in {finding.store or 'the chain'}")
            for store, result in results.items() if done and kind == Action.Kind.ACCEPT else ():
                shown = {surface: cents(getattr(result, f"{surface}_price")) for surface in SURFACES}
                self.shops[store].take_acceptance(finding.product.code, shown, cents(result.promotion_price))
        runner.run_pending()

    def accept(self):
        self.act(Action.Kind.ACCEPT, 0.8)

    def claim(self):
        self.act(self.chance.choice((Action.Kind.RESOLVE, Action.Kind.RETRY)), 0.6)

    # The properties.

    def check(self):
        exceptions = set()
        for status in store_statuses(Store.objects.filter(code__in=list(STORES))):
            store, shop = status.store.code, self.shops[status.store.code]
            live = Finding.objects.of_stores([status.store]).live()
            findings = list(live.values_list("product__code", "kind", "looks_right"))
            accused = {item for item, kind, looks_right in findings if kind == "exception" and not looks_right}
            exceptions |= {(store, item) for item in accused}
            self.check_that_ready_is_true(store, shop, status.readiness == "ready")
            self.check_that_no_alarm_is_false(store, shop, accused)
            if shop.files_are_in():
                self.check_that_nothing_is_missed(store, shop, {item for item, *_ in findings}, status.coverage)
                self.count_what_has_settled(status.store, live)
        self.exceptions = exceptions

    def count_what_has_settled(self, store, live):
        checks = Check.objects.filter(store=store, batch__file__isnull=False, watched_until__lte=clock.now())
        faults = live.filter(batch__file__isnull=False, result__isnull=False, result__batch_check=None)
        self.reached["a batch has settled"] += checks.exists()
        self.reached["faults after a batch has settled"] += faults.exists()

    def check_that_ready_is_true(self, store, shop, ready):
        overcharges = shop.overcharges()
        if ready:
            unaccepted = overcharges - shop.accepted
            assert not unaccepted, f"{store} is ready with {unaccepted}"
            assert not shop.has_a_suspect_file(), f"{store} is ready on a suspect file"
        self.reached["ready"] += ready
        self.reached["ready on an acceptance"] += ready and bool(overcharges)
        self.reached["suspect files"] += shop.has_a_suspect_file()
        if shop.files_are_in():
            unaccepted = {what for _, what, *_ in overcharges - shop.accepted}
            self.reached["above a tag"] += "above the tag" in unaccepted
            self.reached["above a promotion"] += bool(unaccepted - {"above the tag"})

    def check_that_no_alarm_is_false(self, store, shop, accused):
        for item in filter(shop.is_right, accused):
            # Until the files that could clear it have come, an exception may stay. None may begin.
            stays = (store, item) in self.exceptions and not shop.files_are_in(item)
            assert stays, f"{item} is right in {store} at {shop.prices(item)}, and is an exception"

    def check_that_nothing_is_missed(self, store, shop, found, coverage):
        for item in filter(shop.tag_and_till_differ, ITEMS):
            assert item in found or not shop.files_are_in(item), (
                f"{item} in {store} has no finding: {shop.prices(item)}"
            )
        self.reached["days' files all in"] += 1
        assert (coverage.items, coverage.compared) == shop.coverage(), f"Coverage in {store}"


@pytest.mark.parametrize("seed", SEEDS)
def test_three_random_weeks(world, seed):
    weeks = Weeks(world, seed)
    try:
        weeks.play()
    finally:
        print(*weeks.log, weeks.reached, sep="\n")
    assert not Upload.objects.exclude(state="done")
    if seed == USUAL_SEED:
        assert all(weeks.reached[state] >= least for state, least in REACHED.items()), weeks.reached

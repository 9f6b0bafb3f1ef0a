import json
from dataclasses import asdict

import pytest

from batches.domain.tunables import InvalidThresholds
from batches.domain.watchers.baseline import Context, Figures, Past
from batches.domain.watchers.judge import judge
from batches.domain.watchers.markdowns import SAMPLED_ITEMS
from batches.domain.watchers.measure import Measure
from batches.domain.watchers.series import watch
from batches.domain.watchers.snapshot import Snapshot, prices_of
from batches.domain.watchers.terms import Signal
from batches.domain.watchers.thresholds import WatcherThresholds

from .helpers import CENT, past_of, prices, snapshot, times, week

PAST = past_of(*week())
TODAY = prices()


def verdicts(snapshots, **options):
    return [judgement.verdict for judgement in watch(snapshots, **options)]


def first(count, price):
    return TODAY | dict.fromkeys(list(TODAY)[:count], price)


@pytest.mark.parametrize(
    ("values", "signals"),
    [
        (TODAY, []),
        (prices(items=160), []),
        (prices(items=159), ["row_drift"]),
        (prices(items=350), []),
        (prices(items=400), ["row_drift"]),
        ({}, ["unreadable", "row_drift"]),
        (first(20, None), []),
        (first(21, None), ["null_rate"]),
        (first(200, 0), ["null_rate", "plausibility"]),
        ({f"0{key}": price for key, price in TODAY.items()}, ["key_overlap"]),
        (times(TODAY, 100), ["plausibility"]),
        (times(TODAY, 100, 20), ["plausibility"]),
        (times(TODAY, 100, 3), []),
        (times(TODAY, 0.01), ["plausibility"]),
        (times(TODAY, 1 / 3), []),
        (times(TODAY, 1.3, 40), []),
        (times(TODAY, 1.3, 41), ["plausibility"]),
        (first(50, 199 * CENT), ["plausibility"]),
        (dict(zip(TODAY, reversed(TODAY.values()), strict=True)), ["plausibility"]),
    ],
)
def test_signals(values, signals):
    judgement = judge(snapshot(values), PAST)
    assert (judgement.signals, judgement.verdict) == (signals, "suspect" if signals else "ok")


@pytest.mark.parametrize(
    ("usual", "now", "fired"),
    [
        ({"description": 0.4}, {"description": 0.45}, False),
        ({"description": 0.4}, {"description": 0.6}, True),
        ({"currency": 0.0}, {}, True),
        ({"currency": 1.0}, {}, False),
        ({}, {"currency": 0.7}, False),
        ({"stamped_on": 0.1}, {"stamped_on": 0.9}, False),
        ({"stamped_on": 0.1}, {}, True),
        ({"stamped_on": 0.9}, {"stamped_on": 1.0}, False),
    ],
)
def test_blanks_are_held_against_the_columns_own_past(usual, now, fired):
    assert judge(snapshot(TODAY, **now), past_of(*week(**usual))).signals == ["null_rate"] * fired


def test_repeats_are_noted_twice_and_then_suspect():
    days = [*week()[:3], *[snapshot(TODAY)] * 5, snapshot(prices(9))]
    assert verdicts(days) == [*["cold_start"] * 3, "ok", "repeat", "repeat", "suspect", "suspect", "ok"]


def test_a_repeat_of_a_suspect_capture_stays_suspect():
    past = past_of(*week(description=0.0), snapshot(TODAY, description=1.0))
    judgement = judge(snapshot(TODAY, description=0.0), past)
    assert (judgement.verdict, judgement.signals) == ("suspect", ["freshness"])


def test_a_lasting_change_is_quarantined_until_it_is_accepted():
    days = [*week(), *(snapshot(prices(day, 100)) for day in range(12))]
    assert set(verdicts(days)[7:]) == {"suspect"}
    assert verdicts(days, accepted={9})[9:14] == ["suspect", "cold_start", "cold_start", "ok", "ok"]


@pytest.mark.parametrize("broken", [Snapshot.unreadable("No."), snapshot({}), snapshot(first(200, 999 * CENT))])
def test_some_first_captures_are_suspect_on_their_face(broken):
    assert verdicts([broken, *week()])[:5] == ["suspect", *["cold_start"] * 3, "ok"]


@pytest.mark.parametrize("broken", [prices(items=25), times(TODAY, 100), first(100, None)])
def test_a_broken_first_capture_neither_locks_the_feed_nor_excuses_the_same_break(broken):
    days = [snapshot(broken), *week()[:4], snapshot(broken)]
    assert verdicts(days) == [*["cold_start"] * 3, "ok", "ok", "suspect"]


def test_a_break_in_the_second_capture_is_caught():
    assert verdicts([snapshot(TODAY), snapshot(times(TODAY, 100))]) == ["cold_start", "suspect"]


def test_a_slow_drift_is_followed():
    days = [snapshot(times(prices(items=round(400 * 0.97**day)), 1.05**day)) for day in range(40)]
    assert "suspect" not in verdicts(days)


@pytest.mark.parametrize("items", [200, 5_000])
def test_prices_may_return_after_a_long_clearance_but_only_once(items):
    sale = [snapshot(times(prices(day, items), 0.4, items // 2)) for day in range(10)]
    back, dearer = snapshot(prices(items=items)), snapshot(times(prices(items=items), 1.4, items // 2))
    past = past_of(*week(items), *sale)
    assert len(past.figures[-1].marked_down_from) <= SAMPLED_ITEMS
    assert judge(dearer, past).verdict == "suspect"
    assert verdicts([*week(items), *sale, back, dearer])[-3:] == ["ok", "ok", "suspect"]


def test_an_emptied_sale_column_explains_rises_and_a_lost_one_does_not():
    past, regular = past_of(*week(on_sale=80)), times(TODAY, 1.5, 80)
    assert judge(snapshot(regular, on_sale=0), past).verdict == "ok"
    assert judge(snapshot(regular, on_sale=None), past).verdict == "suspect"


@pytest.mark.parametrize("batch", [times(TODAY, 1.5), first(200, 99 * CENT)])
def test_a_due_batch_explains_its_own_prices_only(batch):
    context = Context(due=prices_of(batch.items()))
    assert judge(snapshot(batch), PAST, context=context).verdict == "ok"
    assert judge(snapshot(times(batch, 100)), PAST, context=context).verdict == "suspect"


def test_peers_speak_by_majority_and_only_where_the_past_cannot():
    cents = times(TODAY, 100)

    def verdict(values, past, **peers):
        peers = {name: prices_of(own.items()) for name, own in peers.items()}
        return judge(snapshot(values), past, context=Context(peers=lambda: peers)).verdict

    assert verdict(cents, Past(), till=TODAY) == "suspect"
    assert verdict(cents, Past(), till=TODAY, web=TODAY, north=cents) == "suspect"
    assert verdict(TODAY, Past(), till=TODAY, web=cents) == "cold_start"
    assert verdict(TODAY, Past(), missed_a_batch=times(TODAY, 0.6)) == "cold_start"
    assert verdict(TODAY, PAST, web=cents) == "ok"


def test_partial_captures_skip_size_and_leave_the_baseline_whole():
    few = snapshot(times(prices(items=15), 1.3), full=False)
    assert verdicts([*week(description=0.0), few, snapshot(TODAY, description=0.0)])[-2:] == ["ok", "ok"]
    assert judge(snapshot(times(prices(items=15), 100), full=False), PAST).signals == ["plausibility"]


@pytest.mark.parametrize("values", [prices(items=1), times(prices(items=6), 100), {"B": CENT, "C": None}])
def test_tiny_feeds_stay_quiet(values):
    assert judge(snapshot(values), past_of(*week(6, description=0.0))).verdict == "ok"


@pytest.mark.parametrize("each", [snapshot(times(TODAY, 0.5)), snapshot(TODAY, full=False), Snapshot.unreadable("No.")])
def test_every_signal_has_a_measure_that_survives_json(each):
    judgement = judge(each, PAST)
    stored = json.loads(json.dumps([measure.to_stored() for measure in judgement.measures]))
    shown = [Measure.from_stored(measure).to_json() for measure in stored]
    assert shown == [measure.to_json() for measure in judgement.measures]
    assert [measure["signal"] for measure in shown] == list(Signal)
    assert all((m["value"] is None) == m["sentence"].startswith("Not measured") for m in shown)
    assert not any("sentence" in measure for measure in stored)
    assert Figures(**json.loads(json.dumps(asdict(judgement.figures)))) == judgement.figures


def test_a_sentence_that_was_stored_is_still_shown():
    old = {"signal": "row_drift", "sentence": "{Half} went.", "fired": True, "value": 1, "baseline": 2, "limit": 2}
    assert Measure.from_stored(old | {"unit": "count"}).to_json() == old | {"unit": "count"}


@pytest.mark.parametrize(
    ("peer", "whose"), [("pos", "those of the till."), ("store 1", "those of another store.")], ids=["surface", "store"]
)
def test_a_verdict_names_the_peer_that_it_rests_on(peer, whose):
    judgement = judge(
        snapshot(times(TODAY, 100)), Past(), context=Context(peers=lambda: {peer: prices_of(TODAY.items())})
    )
    assert judgement.reason == f"200 of 200 prices (100%) are over 5 times higher or lower than {whose}"


def test_the_largest_prices_do_not_overflow():
    huge = {key: 9 * 10**17 + price for key, price in TODAY.items()}
    assert judge(snapshot(times(huge, 1.01)), past_of(snapshot(huge))).signals == []


def test_thresholds_take_defaults_and_name_each_fault():
    loose = WatcherThresholds.from_json({"row_drop_pct": 60})
    assert WatcherThresholds.from_json(loose.to_json()) == WatcherThresholds(row_drop_pct=60)
    assert judge(snapshot(prices(items=100)), PAST, loose).verdict == "ok"
    assert all(about.keys() > {"title", "description", "minimum", "maximum"} for about in loose.described().values())
    with pytest.raises(InvalidThresholds) as caught:
        WatcherThresholds.from_json({"row_drop_pct": 101, "min_items": True, "wild_factor": "5"})
    assert caught.value.errors.keys() == {"row_drop_pct", "min_items", "wild_factor"}

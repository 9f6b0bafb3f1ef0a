from dataclasses import replace
from datetime import date

import pytest

from rulebooks.definition import PIR_1
from rulebooks.facts import Facts
from rulebooks.judging import judge
from rulebooks.money import Currency, Rounding, currency, money
from rulebooks.promotions import Offer, PromotionTerms, in_force_and_ended
from rulebooks.routing import counted, needs_price_decision, summarise
from rulebooks.terms import Scope, Surface


def offers(text):
    return tuple(
        sorted(Offer(money(price), Scope(scope)) for scope, price in map(str.split, filter(None, text.split(","))))
    )


def verdict(prices, promotions="", ended="", rules=PIR_1, code="", **facts):
    """`prices` is "previous batch shelf till web", with - for a missing one."""
    amounts = [None if price == "-" else money(price) for price in prices.split()]
    given = Facts(*amounts, **{"tag_confirmed": True, "in_force": offers(promotions), "ended": offers(ended)} | facts)
    return judge(given, rules, currency(code) if code else Currency())


@pytest.mark.parametrize(
    ("prices", "status", "at_issue", "gap", "overcharge", "propagation"),
    [
        ("3.00 3.40 3.40 3.40 3.40", "aligned", "", 0, 0, "complete"),
        ("3.40 3.40 3.40 3.40 3.40", "aligned", "", 0, 0, "complete"),
        ("-    3.40 3.40 3.40 3.40", "aligned", "", 0, 0, "complete"),
        ("3.00 3.40 3.00 3.40 3.40", "not_propagated", "shelf", 40, 40, "partial"),
        ("3.00 3.40 3.00 3.00 3.00", "not_propagated", "shelf pos digital", 0, 0, "none"),
        ("3.00 3.40 3.40 3.25 3.40", "diverged", "pos", 15, -15, "partial"),
        ("3.00 3.40 3.50 3.50 3.50", "diverged", "shelf pos digital", 0, 0, "none"),
        ("3.00 3.40 0 3.40 3.40", "diverged", "shelf", 340, 340, "partial"),
        ("3.00 3.40 3.39 3.40 3.40", "diverged", "shelf", 1, 1, "partial"),
        ("3.00 3.40 3.40 3.396 3.40", "diverged", "pos", 1, -1, "partial"),
        ("3.00 3.395 3.39 3.40 3.40", "rounding_difference", "", 1, 1, "partial"),
        ("3.00 3.395 3.38 3.40 3.40", "diverged", "shelf", 2, 2, "partial"),
        ("3.00 3.395 3.39 3.39 3.39", "diverged", "shelf pos digital", 0, 0, "none"),
        ("3.00 3.405 3.41 3.41 3.41", "aligned", "", 0, 0, "complete"),
        ("3.39 3.395 3.39 3.40 3.40", "not_propagated", "shelf", 1, 1, "partial"),
        ("3.00 3.40 3.00 3.40 -", "not_determinable", "digital", None, 40, None),
        ("3.00 - 3.40 3.40 3.40", "not_determinable", "", 0, 0, None),
    ],
)
def test_the_first_gate_that_holds_gives_the_status(prices, status, at_issue, gap, overcharge, propagation):
    got = verdict(prices)
    assert (got.status, " ".join(got.surfaces_at_issue)) == (status, at_issue)
    assert (got.worst_gap_minor, got.overcharge_minor, got.propagation) == (gap, overcharge, propagation)


@pytest.mark.parametrize(
    ("prices", "promotions", "status", "at_issue", "flags"),
    [
        ("3.00 3.40 3.40 3.40 2.50", "digital 2.50", "authorised_channel_price", "", ""),
        ("3.00 3.40 2.50 2.50 3.40", "in_store 2.50", "authorised_channel_price", "", ""),
        ("3.00 3.40 3.40 3.40 3.00", "digital 3.00", "authorised_channel_price", "", ""),
        ("3.00 3.40 2.80 2.80 2.50", "all 2.80,digital 2.50", "authorised_channel_price", "", ""),
        ("3.00 3.40 3.40 3.00 2.50", "digital 2.50", "not_propagated", "pos", ""),
        ("3.00 3.40 2.50 3.40 3.40", "in_store 2.50", "diverged", "pos", "promotion_not_live"),
        ("3.00 3.40 3.40 3.40 3.40", "in_store 2.50", "aligned", "", "promotion_not_live"),
        ("3.00 3.40 3.00 34.0 3.40", "", "not_propagated", "shelf pos", "unexplained_price"),
    ],
)
def test_a_promotion_excuses_only_the_surfaces_that_it_names(prices, promotions, status, at_issue, flags):
    got = verdict(prices, promotions)
    assert (got.status, " ".join(got.surfaces_at_issue), " ".join(got.flags)) == (status, at_issue, flags)


def test_an_ended_promotion_is_flagged_only_on_a_surface_that_it_named():
    assert verdict("3.00 3.40 2.50 3.40 3.40", ended="in_store 2.50").flags == ("promotion_expired",)
    assert verdict("3.00 3.40 2.50 3.40 3.40", ended="digital 2.50").flags == ()


@pytest.mark.parametrize(("day", "counts"), [(1, (0, 0)), (2, (1, 0)), (8, (1, 0)), (9, (0, 1))])
def test_a_promotion_holds_on_its_first_and_last_days(day, counts):
    terms = PromotionTerms(money("2.50"), Scope.ALL, date(2026, 3, 2), date(2026, 3, 8))
    assert tuple(map(len, in_force_and_ended([terms], date(2026, 3, day)))) == counts


def test_advisories_are_what_the_gates_alone_would_hide():
    assert verdict("3.00 3.395 3.39 3.40 3.40").advisory
    assert verdict("3.00 3.40 3.40 3.40 3.40", "digital 2.50").advisory
    assert not verdict("3.00 3.395 3.40 3.39 3.40").advisory
    assert not verdict("3.00 3.40 3.00 3.40 3.40").advisory
    assert not verdict("3.00 3.395 3.39 3.40 3.40", rules=replace(PIR_1, advisories_off=("overcharge",))).advisory


def test_a_surface_that_is_not_compared_is_neither_missing_nor_promoted():
    got = verdict("3.00 3.40 3.40 3.40 -", "digital 2.50", compared=(Surface.SHELF, Surface.POS))
    assert (got.status, got.worst_gap_minor, got.flags) == ("aligned", 0, ())


def test_an_item_sold_nowhere_is_not_clear():
    assert verdict("3.00 3.40 3.40 3.40 3.40", compared=()).status == "not_determinable"


@pytest.mark.parametrize(
    ("code", "prices", "gap"), [("JPY", "300 340 340 341 340", 1), ("KWD", "3 3.456 3.456 3.450 3.456", 6)]
)
def test_the_minor_unit_is_the_currencys(code, prices, gap):
    assert verdict(prices, code=code).worst_gap_minor == gap


def test_a_version_sets_the_tolerance_and_the_rounding():
    assert verdict("3 3.395 3.38 3.40 3.40", rules=replace(PIR_1, tolerance_minor=2)).status == "rounding_difference"
    assert verdict("3 3.395 3.39 3.39 3.39", rules=replace(PIR_1, rounding=Rounding.DOWN)).status == "aligned"


def test_the_reason_gives_the_figures():
    assert verdict("3.00 3.40 3.00 34 3.40").reason == (
        "The previous price 3.00 is still on the shelf tag, not the batch price 3.40. "
        "The till carries 34.00, not the batch price 3.40."
    )


CLEAR, STALE, WRONG, MISSING = "1 2 2 2 2", "1 2 1 2 2", "1 2 3 2 2", "1 2 - 2 2"


@pytest.mark.parametrize(
    ("items", "route", "decision"),
    [
        ([CLEAR], "clear", False),
        ([CLEAR, STALE], "retry", False),
        ([STALE, WRONG], "decide", True),
        ([CLEAR, MISSING], "decide", True),
        ([], "unknown", None),
    ],
)
def test_routes(items, route, decision):
    got = summarise(counted(map(verdict, items)), PIR_1).route
    assert (got, needs_price_decision(got)) == (route, decision)


def test_no_version_and_no_unread_line_makes_a_doubtful_batch_clear():
    assert summarise(counted([verdict(MISSING)]), replace(PIR_1, decision_statuses=())).route == "retry"
    assert summarise(counted([verdict(CLEAR)]), PIR_1, unread_rows=1).route == "decide"


def test_unconfirmed_tags_are_counted_and_decide_nothing():
    summary = summarise(counted([verdict(prices, tag_confirmed=False) for prices in (CLEAR, STALE, MISSING)]), PIR_1)
    assert (summary.unconfirmed_tags, summary.cleared_on_unconfirmed_tags, summary.counts["aligned"]) == (2, 1, 1)

from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from batches.domain.history.rises import Alert, RiseThresholds, Severity, find_rises
from batches.domain.history.series import Point, Span, points_of
from batches.domain.tunables import InvalidThresholds
from rulebooks.money import money

MONDAY = date(2025, 1, 6)


def series(text, every=7, start=MONDAY, flag=None):
    """ "3.00x4 2.00p" is four points at 3.00, then one flagged as promoted."""
    points = []
    for word in text.split():
        price, _, times = word.partition("x")
        for _ in range(int(times or 1)):
            day = start + timedelta(days=every * len(points))
            points.append(Point(day, money(price.rstrip("p")), True if price.endswith("p") else flag))
    return points


def alerted(points, **thresholds):
    days = [point.day for point in points]
    return [days.index(alert.day) for alert in find_rises(points, RiseThresholds(**thresholds)).alerts]


def test_an_alert_gives_its_baseline_size_and_severity():
    points = series("4.00x6 4.99x3 7.00")
    assert find_rises(points).alerts == [
        Alert(points[6].day, money("4"), money("4.99"), Decimal("24.75"), Severity.NORMAL),
        Alert(points[9].day, money("4.99"), money("7"), Decimal("40.28"), Severity.HIGH),
    ]
    assert find_rises(series("4.00x6 5.00")).alerts[0].severity is Severity.HIGH


@pytest.mark.parametrize("every", [7, 10, 45], ids=["weekly", "uneven", "sparse"])
@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        ("3.00x6 3.15x30", [6]),
        ("3.00x6 3.14x30", []),
        ("3.00x3 3.80x9", []),
        ("3.00x6 3.30 3.70", [6, 7]),
        ("3.00x6 3.50 3.48 3.52 3.50", [6]),
        ("3.00x6 2.00x10 3.00", []),
        ("3.00x6 3.50 3.00x3 3.50", [6]),
        ("3.00x6 2.00x3 3.50", [9]),
        ("3.00x6 30.00 3.00x2 3.50", [6, 9]),
        ("3.00x6 2.00x13 3.00", [19]),
        ("3.00x2 2.00 3.00 2.00x3 3.00 2.00x11 3.00", []),
    ],
)
def test_prices_alone(prices, expected, every):
    assert alerted(series(prices, every)) == expected


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        ("3.00x6 2.00px40 3.00", []),
        ("2.00px9 3.00x9", []),
        ("3.00x6 3.50px2 3.50", [8]),
        ("3.00x6 3.50 2.00px20 3.50", [6]),
        ("3.00x6 3.50 3.00x2 3.50", [6, 9]),
        ("3.00x6 2.50x5 3.00", [11]),
    ],
)
def test_promotions_known(prices, expected):
    assert alerted(series(prices, flag=False)) == expected


@pytest.mark.parametrize("flag", [None, False])
@pytest.mark.parametrize("weekday", range(7))
def test_three_weeks_of_daily_promotion_are_not_the_regular_price(weekday, flag):
    points = series("2.00x21 3.00x40 2.00x21 3.00x30 3.30x30", 1, MONDAY + timedelta(days=weekday), flag)
    assert alerted(points) == [112]


def test_one_odd_line_among_a_days_lines_is_no_rise():
    points = series("3.00x8")
    last = points[-1].day
    assert not find_rises([Point(last, money("9")), *points, Point(last, money("3"))]).alerts
    promoted = [Point(last + timedelta(1), money("2"), True)] * 5
    assert len(find_rises([*points, *promoted, Point(last + timedelta(1), money("4"))]).alerts) == 1


def test_the_second_promotion_in_a_year_marks_an_item_for_good():
    points = series("3.00x4 2.00 3.00x3 2.00x2 3.00x200")
    assert find_rises(points[:10]).cycling_from is None
    rises = find_rises(points)
    assert rises.cycling_from == points[10].day
    assert [rises.cycling_on(points[at].day) for at in (9, 10, -1)] == [False, True, True]
    assert find_rises(series("3.00x4 2.00 3.00x60 2.00 3.00")).cycling_from is None
    assert find_rises(series("3.00 2.90p 3.00 2.90p 3.00", flag=False)).cycling_from is not None


def test_thresholds_change_the_verdict():
    assert alerted(series("3.00x6 3.09"), rise_pct=2.5) == [6]
    assert alerted(series("3.00 3.50"), min_weeks=1) == [1]
    assert alerted(series("3.00x6 2.00x13 3.00"), weeks=26) == []


def test_thresholds_go_through_json_and_describe_themselves():
    changed = RiseThresholds.from_json({"rise_pct": 2.5})
    assert changed == RiseThresholds(rise_pct=2.5) == RiseThresholds.from_json(changed.to_json())
    assert all(about.keys() > {"title", "description", "minimum", "maximum"} for about in changed.described().values())


@pytest.mark.parametrize(
    "settings",
    [{"rise_pct": 0, "weeks": 6.5}, {"high_pct": "25"}, {"rise_pct": float("nan")}, {"min_weeks": True}, {"rise": 5},
     {"known_weeks": 13}],
)  # fmt: skip
def test_each_bad_threshold_has_its_message(settings):
    with pytest.raises(InvalidThresholds) as raised:
        RiseThresholds.from_json(settings)
    assert set(raised.value.errors) == set(settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"high_pct": 0}, "high_pct: Give a number from 1 to 1,000."),
        ({"weeks": 6.5}, "weeks: Give a whole number from 2 to 104."),
        ({"weeks": 3}, "known_weeks: Give no more than the weeks compared, 3."),
        ({"rise": 5}, "rise: There is no such threshold. There are rise_pct, high_pct"),
        ({"\ud800": 5}, "There is no such threshold"),
    ],
)
def test_a_message_says_what_to_give(settings, message):
    with pytest.raises(InvalidThresholds, match=message):
        RiseThresholds.from_json(settings)


PRICES = st.sampled_from([money(text) for text in ("0", "2", "2.8", "3", "3.1", "3.2", "3.6", "4.5", "30")])
THRESHOLDS = st.builds(
    RiseThresholds, min_weeks=st.integers(1, 4), weeks=st.integers(5, 12), known_weeks=st.integers(2, 5)
)


@st.composite
def spans(draw):
    steps = st.tuples(
        st.sampled_from([0, 0, 0, 3, 20]), st.integers(1, 25), PRICES, st.sampled_from([None, False, True])
    )
    day, drawn = MONDAY, []
    for gap, days, price, flag in draw(st.lists(steps, min_size=8, max_size=25)):
        first = day + timedelta(gap)
        day = first + timedelta(days)
        drawn.append(Span(first, day - timedelta(1), price, flag))
    return drawn


def daily(changes):
    return [
        Point(span.first_day + timedelta(n), span.price, span.on_promotion)
        for span in changes
        for n in range((span.last_day - span.first_day).days + 1)
    ]


@given(spans(), THRESHOLDS)
def test_every_prefix_gives_a_prefix_of_the_alerts(changes, thresholds):
    points = points_of(changes)
    whole = find_rises(points, thresholds)
    for at, point in enumerate(points):
        so_far = find_rises(points[: at + 1], thresholds)
        assert so_far.alerts == [alert for alert in whole.alerts if alert.day <= point.day]
        assert so_far.cycling_from == (whole.cycling_from if whole.cycling_on(point.day) else None)


@given(spans(), THRESHOLDS)
def test_stored_changes_give_what_daily_rows_give_in_any_order(changes, thresholds):
    assert find_rises(points_of(changes), thresholds) == find_rises(daily(changes)[::-1] * 2, thresholds)


@given(spans(), THRESHOLDS)
def test_alerts_and_the_mark_fall_on_the_day_of_a_change(changes, thresholds):
    priced = [span for span in changes if span.price]
    days = {new.first_day for old, new in pairwise(priced) if new.price > old.price or old.on_promotion}
    rises = find_rises(points_of(changes), thresholds)
    assert {alert.day for alert in rises.alerts} <= days
    assert rises.cycling_from in {None, *days}


def test_of_two_changes_on_one_day_the_later_counts():
    day = MONDAY + timedelta(2)
    changes = [Span(MONDAY, day, 1), Span(day, day, 9), Span(day, day + timedelta(5), 2)]
    assert points_of(changes) == [Point(MONDAY, 1), Point(day, 2), Point(MONDAY + timedelta(7), 2)]

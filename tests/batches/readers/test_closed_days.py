import pytest

from batches.readers.values.closed_days import parse_closed_days


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("Sun 2026-12-25", "Sun 2026-12-25"),
        ("2026-12-25;sundays, SAT sun", "Sat Sun 2026-12-25"),
        ("", ""),
        ("None", ""),
    ],
)
def test_weekdays_and_dates_are_read_in_any_order_and_case(text, tidy):
    assert str(parse_closed_days(text)) == tidy


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sun Xmas", "Xmas.* is not a weekday or a date"),
        ("S", "not a weekday"),
        ("Sat-Sun", "not a weekday"),
        ("2026-02-30", "not a weekday or a date"),
        ("Mon Tue Wed Thu Fri Sat Sun", "make it inactive"),
        ("2026-12-25 " * 200, "Leave out the oldest"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_closed_days(text)

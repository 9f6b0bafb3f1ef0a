import pytest

from batches.findings.deadlines import due_at
from batches.models import Store
from tests.world import ZONE, day, moment


# Day 0 is a Saturday, and the clocks go forward on day 22.
@pytest.mark.parametrize(
    ("closed_on", "opened", "hours", "due"),
    [
        ("", (0, "06:00"), 24, (1, "06:00")),
        ("Sun", (0, "06:00"), 4, (0, "10:00")),
        ("Sun", (0, "06:00"), 24, (2, "06:00")),
        ("Sun", (0, "20:00"), 4, (2, "00:00")),
        ("Sun", (1, "15:00"), 4, (2, "04:00")),
        (f"Sun {day(2)}", (0, "06:00"), 48, (4, "06:00")),
        ("", (21, "06:00"), 24, (22, "07:00")),
        ("Sun", (21, "06:00"), 24, (23, "06:00")),
    ],
)
def test_closed_days_do_not_count(closed_on, opened, hours, due):
    assert due_at(Store(time_zone=ZONE.key, closed_on=closed_on), moment(*opened), hours) == moment(*due)


def test_a_chain_wide_deadline_never_pauses():
    assert due_at(None, moment(0, "06:00"), 24) == moment(1, "06:00")


def test_an_inactive_store_is_never_due():
    assert due_at(Store(time_zone=ZONE.key, active=False), moment(0, "06:00"), 72) > moment(365_000, "06:00")

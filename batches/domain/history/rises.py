"""Rises of the regular price, judged day by day with no hindsight.

The regular price is the second highest of the last weeks' highest prices, with promoted days left out. A promotion
lowers it only by filling all but one of those weeks, and one stray high price does not raise it.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from pydantic import ValidationInfo, field_validator

from batches.domain.tunables import Tunables, tunable
from rulebooks.money import Money
from rulebooks.terms import Term

from .series import Point, one_a_day, week_of

# An item cycles once a promotion ends within this many days of the end of the one before.
CYCLE_DAYS = 365


class Severity(Term):
    NORMAL = "normal", "Normal"
    HIGH = "high", "High"


class RiseThresholds(Tunables):
    rise_pct: float = tunable(
        5, 1, 100, "Smallest rise (%)", "A price this far above the regular price raises an alert."
    )
    high_pct: float = tunable(25, 1, 1000, "High severity from (%)", "A rise of this size or more is of high severity.")
    promotion_pct: float = tunable(
        10, 1, 90, "Smallest promotion (%)", "A dip this deep is taken for a promotion, flagged or not."
    )
    min_weeks: int = tunable(
        4, 1, 52, "Weeks before judging", "An item needs unpromoted prices in this many earlier weeks."
    )
    weeks: int = tunable(12, 2, 104, "Weeks compared", "How many weeks with a price the regular price is taken from.")
    known_weeks: int = tunable(
        5, 2, 104, "Weeks compared, promotions known", "This many are enough if they are known to be unpromoted."
    )

    @field_validator("known_weeks")
    @classmethod
    def _within_weeks_compared(cls, known_weeks: int, earlier: ValidationInfo) -> int:
        if known_weeks > (weeks := earlier.data.get("weeks", known_weeks)):
            raise ValueError(f"Give no more than the weeks compared, {weeks}.")
        return known_weeks


DEFAULTS = RiseThresholds()


class Alert(NamedTuple):
    day: date
    baseline: Money
    price: Money
    rise_pct: Decimal
    severity: Severity


class Rises(NamedTuple):
    alerts: list[Alert]
    cycling_from: date | None

    def cycling_on(self, day: date) -> bool:
        return self.cycling_from is not None and self.cycling_from <= day


def find_rises(points: Iterable[Point], thresholds: RiseThresholds = DEFAULTS) -> Rises:
    """Judge one series, given in any order.

    An alert or the cycling mark falls only on a day when the price went up or a promotion ended.
    """
    least_rise, high = Decimal(str(thresholds.rise_pct)), Decimal(str(thresholds.high_pct))
    past = _Past(thresholds)
    alerts = []
    previous: Point | None = None
    cycling_from = promotion_ended = None
    in_promotion = False
    for point in one_a_day(points):
        day, price, promoted = point
        past.turn_to(day)
        went_up = previous is not None and not promoted and (previous.on_promotion or price > previous.price)
        was_in_promotion, in_promotion = in_promotion, bool(promoted) or past.is_cut(price, past.regular)
        if went_up and was_in_promotion and not in_promotion:
            if not cycling_from and promotion_ended and (day - promotion_ended).days <= CYCLE_DAYS:
                cycling_from = day
            promotion_ended = day

        if not promoted:
            past.add(point)
        if went_up and past.weeks_seen >= thresholds.min_weeks:
            baseline = past.baseline_for(price, cycling=cycling_from is not None)
            if (rise_pct := round(Decimal(100 * (price - baseline)) / baseline, 2)) >= least_rise:
                severity = Severity.HIGH if rise_pct >= high else Severity.NORMAL
                alerts.append(Alert(day, baseline, price, rise_pct, severity))
                past.note_alert(price)
        previous = point
    return Rises(alerts, cycling_from)


@dataclass(slots=True)
class _Week:
    number: int
    highest: Money = 0
    known_regular: bool = True
    alerted: list[Money] = field(default_factory=list)


class _Past:
    """Unpromoted prices, one for each week that has any, so that daily, weekly and sparse series weigh alike."""

    def __init__(self, thresholds: RiseThresholds) -> None:
        self.known_weeks = thresholds.known_weeks
        self.promoted_share = 1 - Decimal(str(thresholds.promotion_pct)) / 100
        self.compared: deque[_Week] = deque(maxlen=thresholds.weeks)
        self.this_week = _Week(-1)
        self.weeks_seen = 0
        self.regular: Money = 0

    def turn_to(self, day: date) -> None:
        if (number := week_of(day)) != self.this_week.number:
            if self.this_week.highest:
                self._remember(self.this_week)
            self.this_week = _Week(number)

    def add(self, point: Point) -> None:
        self.this_week.highest = max(self.this_week.highest, point.price)
        self.this_week.known_regular &= point.on_promotion is False

    def note_alert(self, price: Money) -> None:
        self.this_week.alerted.append(price)

    def is_cut(self, price: Money, regular: Money) -> bool:
        return price <= self.promoted_share * regular

    def baseline_for(self, price: Money, *, cycling: bool) -> Money:
        # A price that raised an alert counts at once, or one rise would raise another.
        levels = [level for week in (*self.compared, self.this_week) for level in week.alerted]
        # An item that is nearly always promoted may have shown its regular price in just one week.
        if cycling and not all(week.known_regular for week in self.compared):
            highest = max(week.highest for week in self.compared)
            if self.is_cut(self.regular, highest):
                levels.append(highest)
        return max([self.regular, *self._reached(price, levels)])

    def _reached(self, price: Money, levels: list[Money]) -> list[Money]:
        """The levels that a price is at least halfway up to. A mistyped price far above must hide no real rise."""
        return [level for level in levels if 2 * price >= level + self.regular]

    def _remember(self, ended: _Week) -> None:
        if ended.known_regular:
            # A rise that was taken back, and not by a promotion, is news if it comes again.
            for week in self.compared:
                week.alerted = week.alerted and self._reached(ended.highest, week.alerted)
        self.weeks_seen += 1
        self.compared.append(ended)
        while sum(week.known_regular for week in self.compared) > self.known_weeks:
            self.compared.popleft()
        self.regular = min(sorted(week.highest for week in self.compared)[-2:])

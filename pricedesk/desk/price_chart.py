"""Lay out an item's prices over time. Places are in per cent, so the chart fits any width with its text unscaled."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from itertools import count, pairwise
from typing import NamedTuple

from batches.lib import clock
from batches.models import Item, PastPrice
from batches.selectors.items import ItemHistory
from rulebooks.measures import EACH
from rulebooks.money import Money
from rulebooks.terms import Audience, Surface

_DAY_LABELS = 4
_MOST_PRICE_LINES = 5


class Stroke(NamedTuple):
    x1: str
    y1: str
    x2: str
    y2: str
    title: str = ""


class Mark(NamedTuple):
    x: str
    y: str
    title: str
    kind: str = ""


class PromotionBand(NamedTuple):
    x: str
    width: str
    title: str


class Chart:
    def __init__(self, history: ItemHistory, unit: str, past: list[PastPrice]) -> None:
        self.history, self.unit, self.store = history, unit, history.store
        self.states = [state for state in history.states if state.price is not None and state.unit == unit]
        moments = [state.valid_from for state in self.states] + [self.noon(price.day) for price in past]
        self.end = max([*moments, *[clock.now()] * bool(self.states)])
        self.start = min(*moments, self.end - timedelta(days=_DAY_LABELS))
        self.amounts = [state.price or 0 for state in self.states] + [price.price for price in past]
        self.ticks = _ticks(min(self.amounts), max(self.amounts), self.store.money.minor_unit)
        self.first, self.last = self.day(self.start), self.day(self.end)

        self.lines = [(surface, strokes) for surface in self.store.surfaces if (strokes := self.strokes(surface))]
        self.past = [self.mark(p.day, p.price, "Imported", "promoted" if p.on_promotion else "") for p in past]
        self.rises = [self.mark(r.day, r.price, f"A rise of {r.rise_pct}%") for r in history.rises() if r.unit == unit]
        changes = history.changes() if self.states or unit == EACH else ()
        self.batches = [self.batch_mark(line) for line in changes if self.first <= line.batch.effective_on <= self.last]
        self.promotions = self.promotion_bands() if self.states or unit == EACH else []

    def summary(self) -> str:
        lowest, highest = map(self.store.money.format, (min(self.amounts), max(self.amounts)))
        return f"From {lowest} to {highest}, between {self.first} and {self.last}."

    def prices(self) -> list[Mark]:
        return [Mark("0", self.y(tick), self.store.money.format(tick)) for tick in self.ticks]

    def days(self) -> list[Mark]:
        middles = (self.start + (self.end - self.start) * (n + 0.5) / _DAY_LABELS for n in range(_DAY_LABELS))
        pattern = "%b %Y" if (self.last - self.first).days > 200 else "%d %b"
        return [Mark(self.x(self.noon(day)), "", f"{day:{pattern}}".lstrip("0")) for day in map(self.day, middles)]

    def batch_mark(self, line: Item) -> Mark:
        day, price = line.batch.effective_on, self.store.money.format(line.batch_price) or "no price"
        return Mark(self.x(self.midnight(day)), "", f"Batch {line.batch}, {day}: to {price}")

    def strokes(self, surface: Surface) -> list[Stroke]:
        states = [state for state in self.states if state.surface == surface]
        levels = [
            Stroke(
                self.x(s.valid_from),
                self.y(s.price),
                self.x(s.valid_to or self.end),
                self.y(s.price),
                f"{surface.label.capitalize()}: {self.store.money.format(s.price)}",
            )
            for s in states
        ]
        # A gap in time stays a gap: nobody knows the price then.
        steps = (pair for pair in pairwise(states) if pair[0].valid_to == pair[1].valid_from)
        return levels + [
            Stroke(self.x(b.valid_from), self.y(a.price), self.x(b.valid_from), self.y(b.price)) for a, b in steps
        ]

    def promotion_bands(self) -> list[PromotionBand]:
        money = self.store.money
        spans = {
            (
                self.midnight(p.starts_on) if p.starts_on else self.start,
                self.midnight(p.ends_on + timedelta(days=1)) if p.ends_on and p.ends_on < date.max else self.end,
            ): f"Promotion at {money.format(p.price) if p.quantity < 2 else p.offer.deal.in_words(money)}"
            f"{'' if p.audience is Audience.ALL else f' for {p.audience.label}'}, {p.scope.label}"
            for p in self.history.promotions()
        }
        spans |= {
            (s.valid_from, s.valid_to or self.end): f"Sale price {money.format(s.price)}"
            for s in self.states
            if s.on_sale
        }
        widths = ((start, self.share(end) - self.share(start), title) for (start, end), title in spans.items())
        return [PromotionBand(self.x(start), f"{width:.2%}", title) for start, width, title in widths if width > 0]

    def mark(self, day: date, price: Money, what: str, kind: str = "") -> Mark:
        starts = (s.valid_from for s in self.states if s.price == price and self.day(s.valid_from) == day)
        at = next(starts, self.noon(day))
        return Mark(self.x(at), self.y(price), f"{what}: {self.store.money.format(price)} on {day}", kind)

    def day(self, moment: datetime) -> date:
        return clock.local_day(moment, self.store.zone)

    def midnight(self, day: date) -> datetime:
        return clock.local_moment(day, self.store.zone)

    def noon(self, day: date) -> datetime:
        return clock.local_moment(day, self.store.zone, time(12))

    def share(self, moment: datetime) -> float:
        return min(1, max(0, (moment.timestamp() - self.start.timestamp()) / (self.end - self.start).total_seconds()))

    def x(self, moment: datetime) -> str:
        return f"{self.share(moment):.2%}"

    def y(self, price: Money | None) -> str:
        return f"{(self.ticks[-1] - (price or 0)) / (self.ticks[-1] - self.ticks[0]):.2%}"


def price_charts(history: ItemHistory) -> list[Chart]:
    """One for each unit: a price by weight is never drawn beside a price by the pack."""
    past: dict[str, list[PastPrice]] = defaultdict(list)
    past |= {state.unit: [] for state in history.states if state.price is not None}
    for price in history.past_prices():
        past[price.unit].append(price)
    return [Chart(history, unit, prices) for unit, prices in past.items()]


def _ticks(lowest: Money, highest: Money, minor_unit: Money) -> list[Money]:
    """Round prices, from below the lowest to above the highest."""
    steps = (minor_unit * factor * 10**power for power in count() for factor in (1, 2, 5))
    step = next(step for step in steps if step * (_MOST_PRICE_LINES - 2) > highest - lowest)
    return list(range(max(0, (lowest - 1) // step * step), highest + step + 1, step))

"""Lay out an item's prices over time. Places are in per cent, so the chart fits any width with its text unscaled."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import count, pairwise
from typing import NamedTuple

from batches.lib import clock
from batches.models import PastPrice
from batches.readers.tables.history import EACH
from batches.selectors.items import ItemHistory
from rulebooks.money import Money
from rulebooks.terms import Surface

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


@dataclass
class Chart:
    unit: str
    summary: str = ""
    lines: list[tuple[Surface, list[Stroke]]] = field(default_factory=list)
    past: list[Mark] = field(default_factory=list)
    batches: list[Mark] = field(default_factory=list)
    rises: list[Mark] = field(default_factory=list)
    promotions: list[PromotionBand] = field(default_factory=list)
    prices: list[Mark] = field(default_factory=list)
    days: list[Mark] = field(default_factory=list)


def price_charts(history: ItemHistory) -> list[Chart]:
    """One for each unit: a price by weight is never drawn beside a price by the pack."""
    past: dict[str, list[PastPrice]] = defaultdict(list)
    if any(state.price is not None for state in history.states):
        past[EACH] = []
    for price in history.past_prices():
        past[price.unit].append(price)
    return [_Drawing(history, unit, prices).chart() for unit, prices in past.items()]


class _Drawing:
    def __init__(self, history: ItemHistory, unit: str, past: list[PastPrice]) -> None:
        self.history, self.unit, self.past, self.store = history, unit, past, history.store
        self.states = [state for state in history.states if state.price is not None] if unit == EACH else []
        moments = [state.valid_from for state in self.states] + [self.noon(price.day) for price in past]
        self.end = max([*moments, *[clock.now()] * bool(self.states)])
        self.start = min(*moments, self.end - timedelta(days=_DAY_LABELS))
        self.amounts = [state.price or 0 for state in self.states] + [price.price for price in past]
        self.ticks = _ticks(min(self.amounts), max(self.amounts), self.store.money.minor_unit)

    def chart(self) -> Chart:
        money, zone = self.store.money, self.store.zone
        first, last = (clock.local_day(moment, zone) for moment in (self.start, self.end))
        chart = Chart(self.unit)
        chart.summary = (
            f"From {money.format(min(self.amounts))} to {money.format(max(self.amounts))}, between {first} and {last}."
        )
        chart.prices = [Mark("0", self.y(tick), money.format(tick)) for tick in self.ticks]
        middles = (self.start + (self.end - self.start) * (n + 0.5) / _DAY_LABELS for n in range(_DAY_LABELS))
        days = (clock.local_day(moment, zone) for moment in middles)
        pattern = "%b %Y" if (last - first).days > 200 else "%d %b"
        chart.days = [Mark(self.x(self.noon(day)), "", f"{day:{pattern}}".lstrip("0")) for day in days]
        chart.lines = [(surface, strokes) for surface in self.store.surfaces if (strokes := self.strokes(surface))]
        chart.past = [self.mark(p.day, p.price, "Imported", "promoted" if p.on_promotion else "") for p in self.past]
        chart.rises = [
            self.mark(r.day, r.price, f"A rise of {r.rise_pct}%") for r in self.history.rises() if r.unit == self.unit
        ]
        if self.unit == EACH:
            changes = (item for item in self.history.changes() if first <= item.batch.effective_on <= last)
            chart.batches = [
                Mark(
                    self.x(self.midnight(i.batch.effective_on)),
                    "",
                    f"Batch {i.batch}, {i.batch.effective_on}: to {money.format(i.batch_price) or 'no price'}",
                )
                for i in changes
            ]
            chart.promotions = self.promotions()
        return chart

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

    def promotions(self) -> list[PromotionBand]:
        money = self.store.money
        spans = {
            (
                self.midnight(p.starts_on) if p.starts_on else self.start,
                self.midnight(p.ends_on + timedelta(days=1)) if p.ends_on and p.ends_on < date.max else self.end,
            ): f"Promotion at {money.format(p.price)}, {p.scope.label}"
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
        at = next(
            (
                s.valid_from
                for s in self.states
                if s.price == price and clock.local_day(s.valid_from, self.store.zone) == day
            ),
            self.noon(day),
        )
        return Mark(self.x(at), self.y(price), f"{what}: {self.store.money.format(price)} on {day}", kind)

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


def _ticks(lowest: Money, highest: Money, minor_unit: Money) -> list[Money]:
    """Round prices, from below the lowest to above the highest."""
    steps = (minor_unit * factor * 10**power for power in count() for factor in (1, 2, 5))
    step = next(step for step in steps if step * (_MOST_PRICE_LINES - 2) > highest - lowest)
    return list(range(max(0, (lowest - 1) // step * step), highest + step + 1, step))

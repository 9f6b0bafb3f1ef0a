"""What can happen to a feed: breaks, and ordinary days that look like them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from batches.domain.watchers.snapshot import Snapshot
from rulebooks.money import Money, money

from .days import by_key, scaled, with_prices


class Staging(NamedTuple):
    # The capture that would have come, and the last one before the condition began.
    day: Snapshot
    before: Snapshot
    # Days since the condition began.
    step: int
    # An item's place from 0 to 1, fixed for the trial, so that the same items are hit each day.
    lot: Callable[[str], float]


Stage = Callable[[Staging], Snapshot]


@dataclass(frozen=True)
class Condition:
    name: str
    stage: Stage
    days: int = 3
    # Days at the start that lead up to the condition, and are not scored.
    lead_in: int = 0
    # A column that the feed must have.
    column: str | None = None
    reports_failure: bool = False
    # The staged prices are those of a batch that was due.
    due: bool = False
    no_history: bool = False
    # What another surface shows.
    peer: Stage | None = None


def _untouched(staging: Staging) -> Snapshot:
    return staging.day


def _stale(staging: Staging) -> Snapshot:
    return staging.before


def _unreadable(staging: Staging) -> Snapshot:
    return Snapshot.unreadable("The file is not a table.")


def _priced(share: float, price: Money | None) -> Stage:
    return lambda s: with_prices(s.day, {k: price if s.lot(k) < share else p for k, p in by_key(s.day).items()})


def _times(share: float, low: float, high: float | None = None) -> Stage:
    def stage(staging: Staging) -> Snapshot:
        prices = by_key(staging.day)
        for key, price in prices.items():
            if price and (lot := staging.lot(key)) < share:
                prices[key] = scaled(price, low + ((high or low) - low) * lot / share)
        return with_prices(staging.day, prices)

    return stage


def _without(share: float) -> Stage:
    return lambda s: with_prices(s.day, {k: p for k, p in by_key(s.day).items() if s.lot(k) >= share})


def _with_more(share: float) -> Stage:
    return lambda s: with_prices(
        s.day, {**by_key(s.day), **{f"x{k}": p for k, p in by_key(s.day).items() if s.lot(k) < share}}
    )


def _recoded(share: float) -> Stage:
    return lambda s: with_prices(s.day, {f"x{k}" if s.lot(k) < share else k: p for k, p in by_key(s.day).items()})


def _blank(column: str, share: float) -> Stage:
    return lambda s: replace(s.day, blanks={**s.day.blanks, column: share})


def _half_stale(staging: Staging) -> Snapshot:
    old = by_key(staging.before)
    return with_prices(
        staging.day, {k: old.get(k, p) if staging.lot(k) < 0.5 else p for k, p in by_key(staging.day).items()}
    )


def _misaligned(staging: Staging) -> Snapshot:
    keys, prices = sorted(by_key(staging.day), key=staging.lot), by_key(staging.day).values()
    return with_prices(staging.day, dict(zip(keys, prices, strict=True)))


def _aftermath(name: str, stage: Stage, days: int) -> Condition:
    """Scores only the two sound days that follow `days` of something else."""
    return Condition(name, lambda staging: stage(staging) if staging.step < days else staging.day, days + 2, days)


_CLEARANCE = _times(0.33, 0.35, 0.5)

BREAKS = (
    Condition("export fails and says so", _unreadable, reports_failure=True),
    Condition("error page in place of the file", _unreadable),
    Condition("no rows", _without(1)),
    Condition("half the rows", _without(0.5)),
    Condition("half the rows, for twelve days", _without(0.5), days=12),
    Condition("a tenth of the rows lost", _without(0.1)),
    Condition("twice the items", _with_more(1)),
    Condition("every price blank", _priced(1, None)),
    Condition("a third of prices blank", _priced(0.33, None)),
    Condition("descriptions gone", _blank("description", 1), column="description"),
    Condition("currency blank on half the rows", _blank("currency", 0.5), column="currency"),
    Condition("zero for a third of prices", _priced(0.33, 0)),
    Condition("new code scheme", _recoded(1)),
    Condition("new codes for half the items", _recoded(0.5)),
    Condition("prices times 100", _times(1, 100)),
    Condition("a tenth of prices times 100", _times(0.1, 100)),
    Condition("1% of prices times 100", _times(0.01, 100)),
    Condition("prices divided by 100", _times(1, 0.01)),
    Condition("one placeholder price", _priced(1, money("9.99"))),
    Condition("prices on the wrong rows", _misaligned),
    Condition("list prices on 40% of items", _times(0.4, 1.2, 1.6)),
    Condition("list prices on 10% of items", _times(0.1, 1.2, 1.6)),
    Condition("tax of 20% left off", _times(1, 1 / 1.2)),
    Condition("first capture times 100, with a peer", _times(1, 100), days=1, no_history=True, peer=_untouched),
    Condition("first capture times 100, alone", _times(1, 100), days=1, no_history=True),
    Condition("stale file, first two days", _stale, days=2),
    Condition("stale file, from the third day", _stale, days=5, lead_in=2),
    Condition("half the items stale", _half_stale),
)
ORDINARY = (
    Condition("untouched", _untouched),
    Condition("nothing changed for a day", _stale, days=1),
    Condition("small price moves", _times(0.3, 0.95, 1.05)),
    Condition("prices creep up 2% a day", lambda staging: _times(1, 1.02 ** (staging.step + 1))(staging), days=12),
    Condition("a few items at twice the price", _times(0.02, 2)),
    Condition("3% of items discontinued", _without(0.03)),
    Condition("a new range of 30% more items", _with_more(0.3)),
    Condition("clearance at 50 to 65% off", _CLEARANCE),
    _aftermath("a ten-day clearance ends", _CLEARANCE, 10),
    _aftermath("a ten-day break ends", _without(0.5), 10),
    Condition("a due batch raises 40% steeply", _times(0.4, 1.2, 1.6), due=True),
    Condition("a broken peer", _untouched, peer=_times(1, 100)),
    Condition("a third of the range dropped for good", _without(0.33)),
)

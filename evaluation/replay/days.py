"""The sound captures that conditions are staged on."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from batches.domain.watchers.series import watch
from batches.domain.watchers.snapshot import Snapshot, digest_of, prices_of
from batches.domain.watchers.terms import HEALTHY
from batches.domain.watchers.thresholds import WatcherThresholds
from rulebooks.money import SCALE, Money

ITEMS = 600
CENT = SCALE // 100
# Shares of the items, each day.
_CHURN = 0.005
_REPRICED = 0.01
# Share of the items in each week's promotions.
_PROMOTED = 0.08


class NothingToReplay(ValueError):
    pass


def by_key(day: Snapshot) -> dict[str, Money | None]:
    return dict(day.prices.iter_rows())


def with_prices(day: Snapshot, prices: dict[str, Money | None]) -> Snapshot:
    frame = prices_of(prices.items())
    return replace(day, prices=frame, digest=digest_of(frame))


def scaled(price: Money, factor: float) -> Money:
    return max(round(price * factor / CENT), 1) * CENT


def generated_days(count: int, chance: Random) -> tuple[list[Snapshot], str]:
    prices = prices_of((f"{number:06}", _shelf_price(chance)) for number in range(ITEMS))
    first = Snapshot(prices, digest_of(prices), {"description": 0.01, "currency": 0.0})
    return [first, *_following(first, count - 1, chance)], f"{count} generated captures of about {ITEMS} items."


def own_days(
    snapshots: Sequence[Snapshot], count: int, thresholds: WatcherThresholds, chance: Random
) -> tuple[list[Snapshot], str]:
    """The healthy ones among a user's captures, continued by generated days where they are fewer than `count`."""
    judged = zip(snapshots, watch(snapshots, thresholds), strict=True)
    days = [snapshot for snapshot, judgement in judged if judgement.verdict in HEALTHY]
    if not days:
        raise NothingToReplay("No capture is healthy, so there is nothing to stage on. `pricedesk watch` says why.")
    added = _following(days[-1], count - len(days), chance)
    left_out = f"{len(snapshots) - len(days)} left out as repeats or suspect"
    return days + added, f"Your captures: {len(days)} used, {left_out}, {len(added)} more generated from the last."


def _following(day: Snapshot, count: int, chance: Random) -> list[Snapshot]:
    """Items come and go, a few prices move, and the promotions change weekly."""
    regular, days = by_key(day), []
    promoted: set[str] = set()
    for number in range(count):
        for n, key in enumerate(chance.sample(list(regular), max(round(_CHURN * len(regular)), 1))):
            regular[f"new-{number}-{n}"] = regular.pop(key)
        for key in chance.sample(list(regular), round(_REPRICED * len(regular))):
            if price := regular[key]:
                regular[key] = scaled(price, chance.uniform(0.95, 1.12))
        if number % 7 == 0:
            promoted = set(chance.sample(list(regular), round(_PROMOTED * len(regular))))
        prices = {key: scaled(price, 0.75) if price and key in promoted else price for key, price in regular.items()}
        days.append(with_prices(day, prices))
    return days


def _shelf_price(chance: Random) -> Money:
    return (10 * round(chance.lognormvariate(3.4, 0.8)) + 9) * CENT

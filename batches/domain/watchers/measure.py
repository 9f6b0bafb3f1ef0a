"""One watcher's answer."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from .terms import Signal


@dataclass(frozen=True)
class Measure:
    """`value` is None where nothing was measured, and the sentence then says why."""

    signal: Signal
    sentence: str
    fired: bool = False
    value: float | None = None
    baseline: float | None = None
    limit: float | None = None
    unit: Literal["count", "share"] = "count"

    def to_json(self) -> dict[str, Any]:
        rounded = {name: round(value, 4) for name, value in asdict(self).items() if isinstance(value, float)}
        return asdict(self) | rounded | {"signal": self.signal.value}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "signal": Signal(values["signal"])})


def worst(shares: Iterable[Measure]) -> Measure:
    """Of several shares with upper limits: one that fired, else the nearest to its limit. The first wins a tie."""
    return max(shares, key=lambda measure: (measure.fired, (measure.value or 0) / (measure.limit or 1)))


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")

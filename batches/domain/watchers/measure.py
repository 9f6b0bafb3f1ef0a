"""One watcher's answer."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from batches.domain.wording import WORDING

from .terms import Signal


@dataclass(frozen=True)
class Measure:
    """`value` is None where nothing was measured, and the sentence then says why."""

    signal: Signal
    # Which of the sentences in batches.domain.wording tells it, with `figures` filled in.
    code: str
    fired: bool = False
    value: float | None = None
    baseline: float | None = None
    limit: float | None = None
    unit: Literal["count", "share"] = "count"
    figures: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sentence(self) -> str:
        return WORDING.sentence(self.code, **self.figures)

    def to_stored(self) -> dict[str, Any]:
        rounded = {name: round(value, 4) for name, value in asdict(self).items() if isinstance(value, float)}
        return asdict(self) | rounded | {"signal": self.signal.value}

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> Self:
        known = {**values, "signal": Signal(values["signal"])}
        if "sentence" in known:
            known |= {"code": "quoted", "figures": {"text": known.pop("sentence")}}
        return cls(**known)

    def to_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in self.to_stored().items() if name not in ("code", "figures")}
        return shown | {"sentence": self.sentence}


def worst(shares: Iterable[Measure]) -> Measure:
    """Of several shares with upper limits: one that fired, else the nearest to its limit. The first wins a tie."""
    return max(shares, key=lambda measure: (measure.fired, (measure.value or 0) / (measure.limit or 1)))

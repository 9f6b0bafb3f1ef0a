"""The limits that the watchers hold a capture to."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from batches.readers.source import Refusal, Source, quoted
from batches.readers.text import encoding_of, lines


class InvalidThresholds(ValueError):
    """`errors` holds a plain message for each field at fault."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {message}" for name, message in errors.items()))
        self.errors = errors


def _limit(default: int, low: int, high: int, label: str, help_text: str) -> int:
    return field(default=default, metadata={"label": label, "help": help_text, "min": low, "max": high})


@dataclass(frozen=True)
class Thresholds:
    """Whole numbers. Each field's metadata has its `label`, `help`, `min` and `max`."""

    min_items: int = _limit(
        10, 1, 100_000, "Fewest items affected", "A change to fewer items is never suspect, so small feeds stay quiet."
    )
    row_drop_pct: int = _limit(20, 1, 100, "Fall in items (%)", "How far the number of items may fall below the usual.")
    row_growth_pct: int = _limit(
        75, 1, 10_000, "Growth in items (%)", "How far the number of items may pass the largest in the baseline."
    )
    blank_rise_pct: int = _limit(
        10, 1, 100, "Rise in blanks (points)", "How far a column's percentage of blank cells may pass its usual one."
    )
    key_overlap_pct: int = _limit(
        75, 0, 100, "Known codes (%)", "The least share of codes in common with the last healthy capture."
    )
    steep_rise_pct: int = _limit(15, 1, 1_000, "Steep rise (%)", "A price that rises by more than this rose steeply.")
    widespread_pct: int = _limit(
        20, 1, 100, "Widespread (% of items)", "The share of items that may rise steeply, or move to one price."
    )
    wild_factor: int = _limit(
        5, 2, 1_000, "Wild move (times)", "A price that is multiplied or divided by more than this moved wildly."
    )
    wild_pct: int = _limit(5, 1, 100, "Wild moves (% of items)", "The share of items that may move wildly.")
    suspect_repeat: int = _limit(
        3, 1, 1_000, "Repeats until suspect", "The repeat in a run that is first suspect. Raise it for a quiet feed."
    )

    def __post_init__(self) -> None:
        errors = {}
        for limit in fields(self):
            value, low, high = getattr(self, limit.name), limit.metadata["min"], limit.metadata["max"]
            if type(value) is not int or not low <= value <= high:
                errors[limit.name] = f"Give a whole number from {low:,} to {high:,}."
        if errors:
            raise InvalidThresholds(errors)

    def to_json(self) -> dict[str, int]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        known = [limit.name for limit in fields(cls)]
        if unknown := [name for name in values if name not in known]:
            raise InvalidThresholds({quoted(unknown[0]): f"There is no such threshold. There are {', '.join(known)}."})
        return cls(**values)


DEFAULTS = Thresholds()


def read_thresholds(source: Source) -> Thresholds:
    if not source.data.strip():
        return DEFAULTS
    try:
        return Thresholds.from_json(tomllib.loads("".join(lines(source, encoding_of(source)))))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(source.name, f"The thresholds are not valid TOML: {error}. Correct them.") from error
    except InvalidThresholds as error:
        raise Refusal(source.name, str(error)) from error

"""Sets of thresholds that an admin may change."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from batches.readers.formats.text import encoding_of, lines
from batches.readers.source import Refusal, Source


class InvalidThresholds(ValueError):
    """`errors` holds a plain message for each threshold at fault."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {message}" for name, message in errors.items()))
        self.errors = errors


def tunable(default: int, least: int, most: int, label: str, help_text: str) -> Any:
    return field(default=default, metadata={"label": label, "help": help_text, "min": least, "max": most})


@dataclass(frozen=True)
class Tunables:
    def __post_init__(self) -> None:
        errors = {}
        for spec in fields(self):
            value, least, most = getattr(self, spec.name), spec.metadata["min"], spec.metadata["max"]
            if type(value) not in (int, spec.type) or not least <= value <= most:
                errors[spec.name] = f"Give a {'whole ' if spec.type is int else ''}number from {least:,} to {most:,}."
        if errors:
            raise InvalidThresholds(errors)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """What is left out keeps its default."""
        known = [spec.name for spec in fields(cls)]
        if unknown := [name[:60] for name in values if name not in known]:
            raise InvalidThresholds({unknown[0]: f"There is no such threshold. There are {', '.join(known)}."})
        return cls(**values)

    @classmethod
    def from_toml(cls, source: Source) -> Self:
        try:
            return cls.from_json(
                tomllib.loads("".join(lines(source, encoding_of(source))) if source.data.strip() else "")
            )
        except tomllib.TOMLDecodeError as error:
            raise Refusal(source.name, f"The thresholds are not valid TOML: {error}. Correct them.") from error
        except InvalidThresholds as error:
            raise Refusal(source.name, str(error)) from error

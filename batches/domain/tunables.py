"""Sets of thresholds that an admin may change."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from batches.readers.formats.text import read_toml
from batches.readers.source import Refusal, Source


class InvalidThresholds(ValueError):
    """`errors` holds a plain message for each threshold at fault."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {message}" for name, message in errors.items()))
        self.errors = errors


def tunable(default: int, least: int, most: int, label: str, help_text: str) -> Any:
    return Field(default, ge=least, le=most, title=label, description=help_text)


class Tunables(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", validate_default=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump()

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """What is left out keeps its default."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InvalidThresholds(dict(map(cls._worded, error.errors()))) from None

    @classmethod
    def from_toml(cls, source: Source) -> Self:
        try:
            return cls.from_json(read_toml(source))
        except InvalidThresholds as error:
            raise Refusal(source.name, str(error)) from error

    @classmethod
    def described(cls) -> dict[str, dict[str, Any]]:
        """Each threshold's JSON Schema: its type, title, description, minimum and maximum."""
        return dict(cls.model_json_schema()["properties"])

    @classmethod
    def _worded(cls, fault: Mapping[str, Any]) -> tuple[str, str]:
        name = str(fault["loc"][0] if fault["loc"] else fault["input"])[:60]
        if not (about := cls.described().get(name)):
            return name, f"There is no such threshold. There are {', '.join(cls.model_fields)}."
        if fault["type"] == "value_error":
            return name, str(fault["ctx"]["error"])
        whole = "whole " if about["type"] == "integer" else ""
        return name, f"Give a {whole}number from {about['minimum']:,.0f} to {about['maximum']:,.0f}."

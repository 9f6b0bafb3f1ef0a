"""A profile says how to read one system's files. Every setting is optional and overrides detection."""

import codecs
import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Literal

import tomli_w
from annotated_types import Ge, MinLen, Predicate
from pydantic import TypeAdapter, ValidationError

from batches.readers.formats.text import read_toml

from .presets import PRESETS
from .roles import ALL_FIELDS
from .source import Refusal, Source, quoted


class InvalidProfile(ValueError):
    pass


def _is_encoding(name: str) -> bool:
    try:
        return bool(io.TextIOWrapper(io.BytesIO(), codecs.lookup(name).name))
    except (LookupError, ValueError):
        return False


FieldName = Annotated[str, Predicate(lambda name: name in ALL_FIELDS)]


@dataclass(frozen=True)
class Profile:
    __pydantic_config__ = {"extra": "forbid"}

    preset: Annotated[str, Predicate(lambda name: name in PRESETS)] | None = None
    encoding: Annotated[str, Predicate(_is_encoding)] | None = None
    separator: Annotated[str, Predicate(lambda mark: len(mark) == 1 and mark not in '"\r\n')] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    key: Literal["text", "gtin"] = "text"
    record: Annotated[str, MinLen(1)] | None = None
    sheet: Annotated[str, MinLen(1)] | None = None
    # Whose prices to take from an export that has each location's or store view's.
    location: Annotated[str, MinLen(1)] | None = None
    # 249 is 2.49.
    minor_units: bool = False
    # False where barcodes come without their last digit.
    check_digits: bool = True
    # How the barcodes start that a scale prints, with a weight or a price in them.
    scale_prefixes: tuple[Annotated[str, Predicate(lambda digits: digits.isdecimal() and digits[0] != "0")], ...] = ()
    # Headers that only sound as if they changed a price.
    ignore: tuple[str, ...] = ()
    # One value for the whole file, or for the blanks of a column that is named below.
    values: Mapping[FieldName, str | bool | int | float] = field(default_factory=dict)
    # A header, a position counted from 1, or "" for a column that must not be read.
    columns: Mapping[FieldName, str | Annotated[int, Ge(1)]] = field(default_factory=dict)

    @staticmethod
    def from_settings(settings: object) -> "Profile":
        return _validated(json.dumps(settings, default=str))

    def to_settings(self) -> dict[str, Any]:
        defaults = asdict(Profile())
        stated = {name: value for name, value in asdict(self).items() if value != defaults[name]}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in stated.items()}

    @property
    def code_kind(self) -> str:
        return "gtin" if self.scale_prefixes or not self.check_digits else self.key

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_settings()).strip()


_EXPECTED = {
    "preset": f"one of: {' '.join(PRESETS)}",
    "encoding": "the name of an encoding, such as utf-8 or windows-1250",
    "separator": 'one character, such as ";" or "\\t"',
    "decimal": '"." or ","',
    "date_order": "one of: dmy mdy ymd",
    "key": "one of: text gtin",
    "record": "text in quotes",
    "sheet": "text in quotes",
    "location": "text in quotes",
    "minor_units": "true or false",
    "check_digits": "true or false",
    "scale_prefixes": 'a list of leading digits without zeros in front, such as ["2"]',
    "ignore": 'a list of headers, such as ["Discount group"]',
    "values": "a table, under the heading [values]",
    "columns": "a table, under the heading [columns]",
}


def read_profile(source: Source) -> Profile:
    try:
        return Profile.from_settings(read_toml(source))
    except InvalidProfile as error:
        raise Refusal(source.name, str(error)) from error


@lru_cache(maxsize=256)
def _validated(settings_json: str) -> Profile:
    try:
        return TypeAdapter(Profile).validate_json(settings_json, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidProfile(_worded(fault["loc"], fault["input"])) from None


def _worded(place: tuple[Any, ...], given: object) -> str:
    match place:
        case ["columns" | "values", name, *_] if name not in ALL_FIELDS:
            return f"{quoted(name)} is not a column that is read. There are {', '.join(ALL_FIELDS)}."
        case ["columns", name, *_]:
            return f"The column for {name} must be a header, or a position counted from 1."
        case ["values", name, *_]:
            return f"The value for {name} must be text in quotes, or a number."
        case [name, *_] if name in _EXPECTED:
            return f"{name} is {given!r:.60}, and must be {_EXPECTED[name]}."
        case [name]:
            return f"{quoted(name)} is not a setting. There are {', '.join(_EXPECTED)}."
    return "A profile is an object of settings."

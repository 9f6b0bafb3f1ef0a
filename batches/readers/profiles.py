"""A profile says how to read one system's files. Every setting is optional and overrides detection."""

import codecs
import io
import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from batches.readers.formats.text import encoding_of, lines

from .roles import ALL_FIELDS
from .source import Refusal, Source

_CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd"), "key": ("text", "gtin")}


class InvalidProfile(ValueError):
    pass


@dataclass(frozen=True)
class Profile:
    preset: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    key: str = "text"
    record: str | None = None
    sheet: str | None = None
    # A header, a position counted from 1, or "" for a column that must not be read.
    columns: Mapping[str, str | int] = field(default_factory=dict)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        known = [setting.name for setting in fields(cls)]
        for name, value in settings.items():
            if name not in known:
                raise InvalidProfile(f'"{name}" is not a setting. There are {", ".join(known)}.')
            if name != "columns":
                _check_setting(name, value)
        _check_columns(settings.get("columns", {}))
        return cls(**settings)

    def to_settings(self) -> dict[str, Any]:
        defaults = asdict(Profile())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def to_toml(self) -> str:
        def pairs(values: Mapping[str, Any]) -> list[str]:
            return [
                f"{name} = {json.dumps(value, ensure_ascii=False)}"
                for name, value in values.items()
                if name != "columns"
            ]

        return "\n".join([*pairs(self.to_settings()), "", "[columns]", *pairs(self.columns)]).strip()


# For each field, the headers that the vendor uses; the first that a file has is taken.
PRESETS: dict[str, dict[str, tuple[str, ...]]] = {
    "google-merchant": {
        "item_ref": ("id",),
        "price": ("price",),
        "sale_price": ("sale_price",),
        "sale_from": ("sale_price_effective_date",),
        "sale_to": ("sale_price_effective_date",),
        "description": ("title",),
        "store": ("store_code",),
    },
    "shopify": {
        "item_ref": ("Variant SKU", "SKU"),
        "price": ("Variant Price", "Price"),
        "description": ("Title",),
    },
    "woocommerce": {
        "item_ref": ("SKU",),
        "price": ("Regular price",),
        "sale_price": ("Sale price",),
        "sale_from": ("Date sale price starts",),
        "sale_to": ("Date sale price ends",),
        "description": ("Name",),
    },
    "square": {
        "item_ref": ("SKU",),
        "price": ("Price",),
        "description": ("Item Name",),
    },
    "magento": {
        "item_ref": ("sku",),
        "price": ("price",),
        "sale_price": ("special_price",),
        "sale_from": ("special_price_from_date", "special_from_date"),
        "sale_to": ("special_price_to_date", "special_to_date"),
        "description": ("name",),
    },
}


def read_profile(source: Source) -> Profile:
    try:
        return Profile.from_settings(tomllib.loads("".join(lines(source, encoding_of(source)))))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(source.name, f"The profile is not valid TOML: {error}. Correct it.") from error
    except InvalidProfile as error:
        raise Refusal(source.name, str(error)) from error


def _check_setting(name: str, value: object) -> None:
    if not isinstance(value, str) or not value:
        raise InvalidProfile(f"{name} must be text in quotes.")
    choices = tuple(PRESETS) if name == "preset" else _CHOICES.get(name)
    if choices and value not in choices:
        raise InvalidProfile(f'{name} is "{value}", and must be one of: {" ".join(choices)}')
    if name == "separator" and (len(value) != 1 or value in '"\r\n'):
        raise InvalidProfile('separator must be one character, such as ";" or "\\t".')
    if name == "encoding":
        try:
            io.TextIOWrapper(io.BytesIO(), codecs.lookup(value).name)
        except (LookupError, ValueError):
            raise InvalidProfile(f'"{value}" is not an encoding. Use a name like utf-8 or windows-1250.') from None


def _check_columns(columns: object) -> None:
    if not isinstance(columns, Mapping):
        raise InvalidProfile("columns must be a table, under the heading [columns].")
    for name, column in columns.items():
        if name not in ALL_FIELDS:
            raise InvalidProfile(f'"{name}" is not a column that is read. There are {", ".join(ALL_FIELDS)}.')
        if not isinstance(column, str) and (type(column) is not int or column < 1):
            raise InvalidProfile(f"The column for {name} must be a header, or a position counted from 1.")

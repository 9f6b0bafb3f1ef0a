"""Exact money: an amount is a whole number of millionths of the currency's major unit."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cache
from typing import overload

import iso4217

Money = int

DECIMALS = 6
SCALE: int = 10**DECIMALS
# Leaves room in a signed 64-bit column.
MAX_WHOLE_DIGITS = 12


class Rounding(StrEnum):
    """How a price finer than the minor unit is rounded.

    | Price | half_up | half_even | down | up   |
    |-------|---------|-----------|------|------|
    | 1.005 | 1.01    | 1.00      | 1.00 | 1.01 |
    | 1.015 | 1.02    | 1.02      | 1.01 | 1.02 |
    | 1.011 | 1.01    | 1.01      | 1.01 | 1.02 |
    """

    HALF_UP = "half_up"
    HALF_EVEN = "half_even"
    DOWN = "down"
    UP = "up"


def from_digits(whole: str, fraction: str = "") -> Money:
    """Build an amount from the digits on either side of the decimal mark."""
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0")
    if len(fraction) > DECIMALS:
        raise ValueError(f"has more than {DECIMALS} decimals")
    if len(whole) > MAX_WHOLE_DIGITS:
        raise ValueError("is too large to be a price")
    return int(whole + fraction.ljust(DECIMALS, "0"))


def money(text: str) -> Money:
    """Read an amount in the project's own spelling, such as "6.20"."""
    whole, _, fraction = text.partition(".")
    return from_digits(whole, fraction)


@dataclass(frozen=True, slots=True)
class Currency:
    """A currency and its minor unit. The default has no code and two decimals."""

    code: str = ""
    decimals: int = 2

    @property
    def minor_unit(self) -> Money:
        return SCALE // int(10**self.decimals)

    def round(self, amount: Money, mode: Rounding = Rounding.HALF_UP) -> Money:
        if amount % self.minor_unit == 0:
            return amount
        units = (Decimal(amount) / self.minor_unit).to_integral_value(f"ROUND_{mode.name}")
        return int(units) * self.minor_unit

    def minor_units(self, amount: Money) -> int:
        """Count minor units away from zero, so that no difference reads as none."""
        units = -(-abs(amount) // self.minor_unit)
        return units if amount >= 0 else -units

    @overload
    def format(self, amount: Money) -> str: ...
    @overload
    def format(self, amount: None) -> None: ...
    def format(self, amount: Money | None) -> str | None:
        """Print the minor unit's decimals, and any finer ones that the amount has."""
        if amount is None:
            return None
        whole, rest = divmod(abs(amount), SCALE)
        fraction = f"{rest:0{DECIMALS}}".rstrip("0").ljust(self.decimals, "0")
        sign = "-" if amount < 0 else ""
        return f"{sign}{whole}.{fraction}" if fraction else f"{sign}{whole}"


@cache
def currency(code: str) -> Currency:
    """Look up an ISO 4217 code."""
    try:
        decimals = iso4217.Currency(code.strip().upper()).exponent
    except ValueError:
        decimals = None
    if decimals is None:
        raise ValueError(f'"{code}" is not an ISO 4217 currency code, such as EUR or USD.')
    return Currency(code.strip().upper(), decimals)


def stored_currency(code: str) -> Currency:
    """A store keeps its currency when ISO 4217 drops it, as it did BGN. It then has two decimals."""
    try:
        return currency(code)
    except ValueError:
        return Currency(code)

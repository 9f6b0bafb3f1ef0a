"""Weights, volumes and lengths, in the one spelling that readers give them: "kg", "100g", "6x330ml"."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from .money import Money

EACH = "each"
_POUND, _GALLON, _FOOT = "0.45359237", "3.785411784", "0.3048"
# In kilograms, litres, metres and square metres. Gallons, quarts and fluid ounces are those of the US.
_SIZES: dict[str, dict[str, Fraction | str]] = {
    "weight": {"kg": "1", "hg": "0.1", "dag": "0.01", "g": "0.001", "lb": _POUND, "oz": Fraction(_POUND) / 16},
    "volume": {
        "l": "1", "dl": "0.1", "cl": "0.01", "ml": "0.001",
        "gal": _GALLON, "qt": Fraction(_GALLON) / 4, "floz": Fraction(_GALLON) / 128,
    },
    "length": {"m": "1", "cm": "0.01", "mm": "0.001", "ft": _FOOT, "yd": Fraction(_FOOT) * 3},
    "area": {"m2": "1", "sqft": Fraction(_FOOT) ** 2},
    "count": {EACH: "1"},
}  # fmt: skip
_UNITS = {unit: (kind, Fraction(size)) for kind, sizes in _SIZES.items() for unit, size in sizes.items()}
_SPELLED = re.compile(r"(?:(?P<packs>[1-9]\d*)x)?(?P<amount>\d+(?:\.(?P<decimals>\d+))?)?(?P<unit>[a-z]+2?)")
_LARGE_UNIT = Fraction(1, 4)


class Measure(NamedTuple):
    kind: str
    size: Fraction
    # By how much the size may be out, as a share of it, if its figure was rounded.
    slack: Fraction


@lru_cache(maxsize=4096)
def measure_of(spelled: str) -> Measure | None:
    if not (match := _SPELLED.fullmatch(spelled)) or match["unit"] not in _UNITS:
        return None
    (kind, size), amount = _UNITS[match["unit"]], Fraction(match["amount"] or 1)
    if not amount:
        return None
    # Spreadsheets drop zeros, so 1.5 l is taken for 1.50 l.
    decimals = max(len(match["decimals"] or ""), 2 if size > _LARGE_UNIT else 0)
    slack = Fraction(1, 2 * 10**decimals) / amount if match["amount"] and kind != "count" else Fraction(0)
    return Measure(kind, int(match["packs"] or 1) * amount * size, slack)


def kind_of(unit: str) -> str:
    """Prices convert within a kind. A pack of six is not six times one, so any other unit is a kind of its own."""
    measure = measure_of(unit)
    return measure.kind if measure and measure.kind != "count" else unit


def size_of(unit: str) -> Fraction:
    measure = measure_of(unit)
    return measure.size if measure else Fraction(1)


def converted(price: Money, unit: str, to: str) -> Money:
    """To the nearest millionth. The units are of one kind."""
    return price if unit == to else round(price * size_of(to) / size_of(unit))


def in_words(spelled: str) -> str:
    """Such as "6 x 330 ml"."""
    if not (match := _SPELLED.fullmatch(spelled)):
        return spelled
    return " ".join(filter(None, (match["packs"] and f"{match['packs']} x", match["amount"], match["unit"])))


def per(unit: str) -> str:
    """What follows a price."""
    return "" if not unit else " each" if unit == EACH else f"/{in_words(unit)}"

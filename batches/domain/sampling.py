"""Draw an audit's items, and say what its count means."""

import hashlib
from collections.abc import Iterable
from fractions import Fraction
from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def in_drawn_order(codes: Iterable[str], seed: str) -> list[str]:
    """Anyone who has the seed and the range can draw the same, in any language."""
    return sorted(codes, key=lambda code: hashlib.sha256(f"{seed}:{code}".encode()).digest())


def draw(codes: Iterable[str], promoted: Iterable[str], seed: str, size: int, promoted_percent: int) -> list[str]:
    """The promoted share comes first, and the rest from the items that are not promoted, for as long as those last."""
    on_offer = in_drawn_order(promoted, seed) if promoted_percent else []
    share, others = -(-size * promoted_percent // 100), in_drawn_order(set(codes).difference(on_offer), seed)
    return [*on_offer[:share], *others, *on_offer[share:]][:size]


def passes(right: int, checked: int, pass_percent: float) -> bool:
    return Fraction(100 * right, checked) >= Fraction(str(pass_percent))


def confidence_interval(right: int, checked: int) -> tuple[float, float]:
    """Wilson's, at 95%, in percent."""
    centre = (right + _Z**2 / 2) / (checked + _Z**2)
    half = _Z * sqrt(right * (checked - right) / checked + _Z**2 / 4) / (checked + _Z**2)
    return round(abs(100 * (centre - half)), 1), round(100 * (centre + half), 1)

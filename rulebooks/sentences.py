"""Reasons are kept as codes and figures, a line for each sentence, and are put into words only when shown."""

import json
from collections.abc import Mapping, Sequence
from datetime import date

from .terms import Surface

Figure = str | date | Sequence[Surface] | None


def coded(code: str, **figures: Figure) -> str:
    return json.dumps({"code": code, **figures}, default=str, separators=(",", ":"))


def joined(*reasons: str) -> str:
    return "\n".join(filter(None, reasons))


def is_coded(reason: str) -> bool:
    """Release 0.1.0 stored its reasons in words."""
    return reason.startswith("{")


def in_words(reason: str, wording: Mapping[str, str]) -> str:
    return " ".join(_sentence(line, wording) if is_coded(line) else line for line in reason.splitlines())


def _sentence(line: str, wording: Mapping[str, str]) -> str:
    figures = json.loads(line)
    shown = {name: _surfaces(value) if isinstance(value, list) else value for name, value in figures.items()}
    sentence = wording[figures["code"]].format_map(shown)
    return sentence[0].upper() + sentence[1:]


def _surfaces(codes: list[str]) -> str:
    *others, last = (f"the {Surface(code).label}" for code in codes)
    return f"{', '.join(others)} and {last}" if others else last

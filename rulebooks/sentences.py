"""Reasons are kept as codes and figures, a line for each sentence, and are put into words only when shown."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from .terms import Surface

# What a rule gives for its sentence. Surfaces go under the name `surfaces`.
Figure = str | date | Sequence[Surface] | None


def coded(code: str, **figures: object) -> str:
    return json.dumps({"code": code, **figures}, default=str, separators=(",", ":"))


def joined(*reasons: str) -> str:
    return "\n".join(filter(None, reasons))


def is_coded(reason: str) -> bool:
    """Release 0.1.0 stored its reasons in words."""
    return reason.startswith('{"code":')


class Wording(NamedTuple):
    """A whole sentence for each code, and how figures are shown in them, by name."""

    sentences: Mapping[str, str]
    shown_as: Mapping[str, Callable[[Any], str]]

    def of(self, reason: str) -> str:
        return " ".join(self.sentence(**json.loads(line)) if is_coded(line) else line for line in reason.splitlines())

    def sentence(self, code: str, **figures: Any) -> str:
        if code == "quoted":  # Words that have no code, such as a reader's refusal.
            return str(figures["text"])
        shown = {name: show(figures[name]) for name, show in self.shown_as.items() if name in figures}
        sentence = self.sentences[code].format_map(figures | shown)
        return sentence[0].upper() + sentence[1:]

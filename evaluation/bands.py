"""The limits that a run must keep within."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .graders import GRADERS

FAULTS = {
    "falsely_cleared": "Items falsely cleared",
    "falsely_cleared_batches": "Batches falsely cleared",
    "false_alarms": "False alarms",
    "misrouted_not_determinable": "Not determinable, listed as exceptions",
    "needlessly_opened": "Needlessly left not determinable",
    "invented_items": "Invented items",
    "unanswered_records": "Records with no answer",
}
_BAND = re.compile(r"(\w+)=(\d{1,9}(?:\.\d+)?)?:(\d{1,9}(?:\.\d+)?)?")


class Band(NamedTuple):
    """In per cent for a grader, and a count for a fault. None is an open end."""

    least: float | None
    most: float | None
    # Whether it is a breach that it was not measured.
    required: bool = True

    def __str__(self) -> str:
        if self.least == self.most:
            return f"exactly {self.least:g}"
        ends = (
            f"at least {self.least:g}" if self.least is not None else "",
            f"at most {self.most:g}" if self.most is not None else "",
        )
        return " and ".join(filter(None, ends))


_NEVER_CLEARS = dict.fromkeys(("falsely_cleared", "falsely_cleared_batches"), Band(None, 0))
_USUAL = {
    "plain": dict.fromkeys(GRADERS, Band(100, None)) | _NEVER_CLEARS,
    # Statuses have no band: where a person must confirm the reading, even a perfect one clears nothing.
    "model": {"cells": Band(95, None), "no_false_alarm": Band(95, None)} | _NEVER_CLEARS,
    # A floor that did much better or worse would mean that the corpus had changed its nature.
    "floor": {"status": Band(60, 85), "shelf_only_caught": Band(None, 0)},
}


def usual_bands(reader: str, *, whole_corpus: bool) -> dict[str, Band]:
    """Other records may not have every kind of case, or every label."""
    if whole_corpus:
        return dict(_USUAL[reader])
    return {} if reader == "floor" else {name: band._replace(required=False) for name, band in _USUAL[reader].items()}


def parse_band(text: str) -> tuple[str, Band]:
    match = _BAND.fullmatch(text)
    if not match or not (match[2] or match[3]):
        raise ValueError(f'"{text}" is not a band like status=95: or false_alarms=:3')
    if match[1] not in GRADERS | FAULTS:
        raise ValueError(f'"{match[1]}" is not measured. There are {", ".join(GRADERS | FAULTS)}')
    least, most = (float(end) if end else None for end in (match[2], match[3]))
    return match[1], Band(least, most)


def figure(grades: Mapping[str, Any], name: str) -> float | None:
    if name in GRADERS:
        score = grades["scores"][name]
        return score and 100 * score["right"] / score["out_of"]
    return grades[name]


def figure_text(grades: Mapping[str, Any], name: str) -> str:
    if (value := figure(grades, name)) is None:
        return "not measured"
    if name not in GRADERS:
        return f"{value:,}"
    score = grades["scores"][name]
    # Rounded down, so that only a full score reads as 100.
    return f"{score['right']:,} of {score['out_of']:,} ({1000 * score['right'] // score['out_of'] / 10:g}%)"


def band_text(name: str, band: Band) -> str:
    return f"{band}%" if name in GRADERS else str(band)


def breaches(grades: Mapping[str, Any], bands: Mapping[str, Band]) -> Iterator[str]:
    for name, band in bands.items():
        if (value := figure(grades, name)) is None:
            outside = band.required
        else:
            outside = (band.least is not None and value < band.least) or (band.most is not None and value > band.most)
        if outside:
            yield f"{(GRADERS | FAULTS)[name]}: {figure_text(grades, name)}, and must be {band_text(name, band)}."

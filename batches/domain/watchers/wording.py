"""The watchers' sentences. A measure stores a code and figures, so rewording changes nothing that is stored.

The codes and the figures' names are stored, and must keep their meaning.
"""

from collections.abc import Callable, Mapping
from typing import Any

from rulebooks.money import Currency
from rulebooks.terms import Surface

SENTENCES = {
    "read": "The file was read.",
    "empty": "The file has no items.",
    # A reader's refusal, or a sentence that release 0.1.0 stored.
    "quoted": "{text}",
    "nothing_read": "Not measured: no items were read.",
    "partial": "Not measured: a partial capture may hold any items.",
    "no_baseline": "Not measured: there is no healthy full capture to compare with.",
    "no_previous": "Not measured: no readable capture came just before.",
    "no_prices": "Not measured: there are no prices.",
    "size": "The capture has {items:,} items, against a usual {usual_items:,}.",
    "known_codes": "{known:,} of a possible {possible:,} codes ({share}) were in the last healthy capture.",
    "all_prices_blank": "No item has a price.",
    "first_blank_prices": "{share} of prices are blank, zero or unusable.",
    "blank_prices": "{share} of prices are blank, zero or unusable; usually {usual_share} are blank.",
    "blank_cells": "{share} of {column} cells are blank; usually {usual_share} are blank.",
    "column_gone": "The {column} column is gone; usually {usual_share} are blank.",
    "steep_rises": "{odd:,} of {out_of:,} prices ({share}) rose by over {rise_pct}% "
    "with no batch or ended promotion to account for it.",
    "wild_moves": "{odd:,} of {out_of:,} prices ({share}) are over {factor} times higher or lower "
    "than in the last healthy capture.",
    "wild_beside_surface": "{odd:,} of {out_of:,} prices ({share}) are over {factor} times higher or lower "
    "than those of the {surface}.",
    "wild_beside_store": "{odd:,} of {out_of:,} prices ({share}) are over {factor} times higher or lower "
    "than those of another store.",
    "moved_to_one_price": "{odd:,} of {out_of:,} prices ({share}) changed to the same price, {price}.",
    "one_price": "{odd:,} of {out_of:,} prices ({share}) are the same price, {price}.",
    "fresh": "The items or prices differ from the previous capture's.",
    "repeat": "The items and prices are those of the previous capture: repeat {repeats:,} in a row.",
    "repeat_of_suspect": "The items and prices are those of the previous, suspect capture: "
    "repeat {repeats:,} in a row.",
    "twin_of_suspect": "The items and prices are those of a suspect capture, number {capture}.",
}
_COLUMNS = {"item_ref": "item code", "stamped_on": "confirmation date"}


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


_SHOWN_AS: dict[str, Callable[[Any], Any]] = {
    "share": percent,
    "usual_share": percent,
    "price": Currency().format,
    "column": lambda name: _COLUMNS.get(name, name),
    "surface": lambda name: Surface(name).label,
}


def worded(code: str, figures: Mapping[str, Any]) -> str:
    shown = {name: _SHOWN_AS[name](value) if name in _SHOWN_AS else value for name, value in figures.items()}
    return SENTENCES[code].format_map(shown)

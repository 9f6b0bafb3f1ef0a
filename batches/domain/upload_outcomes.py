"""What an upload stored. It is kept as codes with their figures, and worded when it is shown."""

from collections.abc import Mapping
from typing import Any

from rulebooks.terms import Surface

_ASSUMED = "It states no day, so {day} is assumed."
_DROPS = "Items that it no longer lists are withdrawn."
_SENTENCES = {
    "stores_loaded": "Loaded {stores}.",
    "catalogue_loaded": "Loaded {items} into the catalogue.",
    "batch_stored": "Stored batch {batch} for {stores}.",
    "undated_batch_stored": "Stored batch {batch} for {stores}. " + _ASSUMED,
    "revision_stored": "Stored revision {revision} of batch {batch} for {stores}. " + _DROPS,
    "undated_revision_stored": "Stored revision {revision} of batch {batch} for {stores}. " + f"{_ASSUMED} {_DROPS}",
    "batch_known": "Batch {batch} was already stored for {stores}.",
    "batch_outdated": "Batch {batch} has a newer revision, which stands for {stores}.",
    "promotions_stored": "Stored promotions for {stores}.",
    "promotions_unchanged": "The promotions are unchanged.",
    "prices_stored": "The {surface} prices for {stores} were stored.",
    "prices_older": "The {surface} prices for {stores} were stored as history only, since a newer file is in use.",
    "prices_repeat": "The {surface} prices for {stores} repeat an earlier file, so they verify and reopen nothing.",
    "prices_suspect": (
        "The {surface} prices for {stores} are suspect, so they clear nothing. Their feed's health page says why."
    ),
    "prices_known": "The {surface} prices for {stores} were already stored.",
    "prices_set_aside": (
        "The {surface} prices for {stores} were already stored, and a different, newer file is in use. "
        "If this is a new export, state its time."
    ),
    "history_stored": "Stored {past_prices} for {stores}.",
}
# The figures that are counts, with their nouns for one and for many.
_NOUNS = {"stores": ("store", "stores"), "items": ("item", "items"), "past_prices": ("past price", "past prices")}


def sentence(outcome: Mapping[str, Any] | str) -> str:
    """Release 0.1.0 stored the sentences themselves."""
    if isinstance(outcome, str):
        return outcome
    words = {
        name: f"{outcome[name]:,} {nouns[outcome[name] != 1]}" for name, nouns in _NOUNS.items() if name in outcome
    }
    if "surface" in outcome:
        words["surface"] = Surface(outcome["surface"]).label
    return _SENTENCES[outcome["code"]].format_map({**outcome, **words})

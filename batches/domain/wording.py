"""The words for what the watchers measured, what an upload stored, and what a feed's ledger and alerts say.

The codes and the figures' names are stored, and must keep their meaning.
"""

from collections.abc import Callable
from typing import Any

from rulebooks.money import Currency
from rulebooks.sentences import Wording
from rulebooks.terms import Surface

_ASSUMED = "It states no day, so {day} is assumed."
_DROPS = "Items that it no longer lists are withdrawn."
SENTENCES = {
    # The watchers' measures.
    "read": "The file was read.",
    "empty": "The file has no items.",
    "nothing_read": "Not measured: no items were read.",
    "partial": "Not measured: a partial capture may hold any items.",
    "no_baseline": "Not measured: there is no healthy full capture to compare with.",
    "no_previous": "Not measured: no readable capture came just before.",
    "no_prices": "Not measured: there are no prices.",
    "size": "The capture has {items}, against a usual {usual_items:,}.",
    "known_codes": "{known:,} of a possible {possible:,} codes ({share}) were in the last healthy capture.",
    "all_prices_blank": "No item has a price.",
    "first_blank_prices": "{share} of prices are blank, zero or unusable.",
    "blank_prices": "{share} of prices are blank, zero or unusable; usually {usual_share} are blank.",
    "blank_cells": "{share} of {column} cells are blank; usually {usual_share} are blank.",
    "column_gone": "The {column} column is gone; usually {usual_share} are blank.",
    "sale_column_gone": "The {column} column, which the last healthy capture had, is gone or renamed.",
    "cut_in_its_rows": "Its file seems cut short within these rows: {items}, against {usual_items:,} last time.",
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
    # Uploads.
    "stores_loaded": "Loaded {stores}.",
    "catalogue_loaded": "Loaded {items} into the catalogue.",
    "batch_stored": "Stored batch {batch} for {stores}.",
    "undated_batch_stored": "Stored batch {batch} for {stores}. " + _ASSUMED,
    "revision_stored": "Stored revision {revision} of batch {batch} for {stores}. " + _DROPS,
    "undated_revision_stored": "Stored revision {revision} of batch {batch} for {stores}. " + f"{_ASSUMED} {_DROPS}",
    "batch_known": "Batch {batch} was already stored for {stores}.",
    "batch_outdated": "Batch {batch} has a newer revision, which stands for {stores}.",
    "stands_elsewhere": "The earlier revision of batch {batch} still stands in stores that this one has no rows for. "
    "Withdraw it there if it is wrong.",
    "same_file_name": "Batch {batch} came lately in a file of the same name, and still stands. "
    "Withdraw it if this one corrects it.",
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
    "cut_short": (
        "The file {file} seems cut short: it has no rows for {store_codes}, which the last one had. Send it whole."
    ),
    "unpacked": "Took {parts} out of {file}, each as an upload of its own.",
    "history_stored": "Stored {past_prices} for {stores}.",
    # Feeds.
    "late": "No file has come from {feed}, which is expected by {hour} each day.",
    "shared_unreadable": "A file for several stores could not be read. Head office can see why in the feed's ledger.",
    "store_cut_off": "A file for several stores seems cut short: it has no rows for this one.",
    "folder_inactive": "Files lie in the folder {folder}, and this feed is inactive. Make it active, or remove them.",
    "folder_unknown": "Files lie in the folder {folder}, which belongs to no feed. Move them to their feed's folder.",
    "folder_stuck": "Files in the folder {folder} cannot be taken ({cause}). The worker's log has the details.",
    "pull_failed": "Its files could not be fetched. {cause}",
    "feed_thresholds": "For this feed: {thresholds}.",
    "chain_thresholds": "For all feeds: {thresholds}.",
    "columns_moved": "{moves}.",
    "agreement": "{codes_matched:,} of {codes:,} codes were in the last healthy capture, "
    "and {prices_equal:,} of their {prices_compared:,} prices are the same.",
    "read_again": "{files:,} file(s) are read again.",
}
_COLUMNS = {"item_ref": "item code", "stamped_on": "confirmation date"}


def percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")


def _counted(noun: str) -> Callable[[int], str]:
    return lambda count: f"{count:,} {noun}{'s' * (count != 1)}"


def _moves(columns: list[dict[str, Any]]) -> str:
    return "; ".join(f"{c['label']}: {c['old'] or 'not read'} → {c['new'] or 'not read'}" for c in columns)


_SHOWN_AS: dict[str, Callable[[Any], str]] = {
    "share": percent,
    "usual_share": percent,
    "price": Currency().format,
    "column": lambda name: _COLUMNS.get(name, name),
    "surface": lambda name: Surface(name).label,
    "stores": _counted("store"),
    "parts": _counted("file"),
    "items": _counted("item"),
    "past_prices": _counted("past price"),
    "moves": _moves,
    "store_codes": ", ".join,
    "thresholds": lambda values: ", ".join(f"{name} = {value}" for name, value in values.items()) or "the defaults",
}
WORDING = Wording(SENTENCES, _SHOWN_AS)

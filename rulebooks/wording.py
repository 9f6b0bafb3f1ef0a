"""The words for each coded reason and flag. Codes are stored, so one that has been released keeps its figures."""

import json
from functools import lru_cache

from .advisories import ADVISORIES
from .sentences import Wording, is_coded, joined
from .terms import Flag, Surface

FLAG_LABELS = dict(Flag.choices()) | {code: each.label for code, each in ADVISORIES.items() if each.flagged}

SENTENCES = {
    # Verdicts.
    "misread": "What the model copied out for this item is not what the record prints.",
    "no_batch_price": "There is no usable price for the batch.",
    "no_regular_price": "The regular price is unknown: no batch or earlier till file gives it. "
    "Send a batch that states it.",
    "no_price": "There is no usable price for {surfaces}.",
    "rows_conflict": "Its rows conflict.",
    "sold_nowhere": "The item is sold on none of this store's surfaces.",
    "suspect": "The prices look right, but the file of {surfaces} is suspect.",
    "reading_unconfirmed": "The prices look right, but no person has confirmed the model's reading of them.",
    "promotion": "A promotion authorises {price} on {surfaces}.",
    "web_sale": "The web shop has a sale of its own at {price}, and its regular price agrees with the store's.",
    "as_expected": "Every surface carries its expected price.",
    "stale": "The previous price {previous} is still on {surfaces}, not the batch price {batch}.",
    "off_batch": "{surfaces} carries {price}, not the batch price {expected}.",
    "off_promotion": "{surfaces} carries {price}, not the promotion price {expected}.",
    "rounding": "The batch price {batch} is finer than the minor unit, and {lowest} and {highest} are within the "
    "tolerance.",
    "aligned": "Every surface carries the batch price {batch}.",
    "agreed": "The price is {price} on {surfaces}.",
    "two_prices": "The price is {price} on {surfaces}, but {other_price} on {others}.",
    "three_prices": "The price is {shelf} on the shelf tag, {pos} on the till and {digital} on the web shop.",
    "alone": "Only {surfaces} lists the item, so there is nothing to compare.",
    "waiting": "The till charges {excess} more than the tag shows. A file is still to come from {surfaces}.",
    "late": "No price has come from {surfaces} since the change; it was due by {hour} on {day}.",
    "chain_differs": "The price on {surfaces} is {price}, which is not the price in the store.",
    "chain_offer_differs": "The deal or the members' price on {surfaces} is not that of the store.",
    "units_differ": "The prices are for different units, and cannot be compared.",
    "batch_unit": "The batch price is {batch}.",
    "units_in_doubt": "The figures agree, but the files name different units.",
    "deal_promised": "A promotion gives {quantity} for {price}.",
    "deal_on": "The deal on {surfaces} is {quantity} for {price}.",
    "no_deal_on": "There is no deal on {surfaces}.",
    "member_price_promised": "A promotion gives members {price}.",
    "member_price_on": "The members' price on {surfaces} is {price}.",
    "no_member_price_on": "There is no members' price on {surfaces}.",
    "superseded": "Superseded by {batch}, effective {day}.",
    "superseded_by_revision": "Superseded by revision {revision}, effective {day}.",
    "dropped_by_revision": "Dropped by revision {revision}, effective {day}.",
    # Codes that do not join.
    "tags_not_on_till": "The codes do not match: only {found} of {sought} tags are in the till's file. "
    "It lacks {examples}, for example.",
    "web_not_in_store": "The codes do not match: only {found} of the web shop's {sought} items are in the store's "
    "files. They lack {examples}, for example.",
    "tags_nearly_on_till": "Some tags were not compared, because the till spells their codes otherwise.",
    "till_without_tags": "Only {found} of the till's {sought} items are in the tag file. "
    "It lacks {examples}, for example.",
    "units_do_not_match": "The files name different units for {found} items, such as {examples}. If a unit column "
    "means something else, leave price_unit unread in its profile.",
    "near_zeros": "Codes that differ only in leading zeros, such as {example} and {other}: {count}.",
    "near_spelling": "Codes that differ only in case or punctuation, such as {example} and {other}: {count}.",
    "near_check_digit": "Codes that lack a barcode's check digit, such as {example} for {other}: {count}.",
    # What became of a finding.
    "newest_suspect": "The newest file of {surfaces} is suspect.",
    "changed_since_accepted": "The prices have changed since it was accepted.",
    "wrong_after_claim": "The price on {surfaces} is still wrong after the claim.",
    "repeat_after_claim": "A file of {surfaces} taken after the claim repeats an earlier one, "
    "with the same wrong price.",
    "right_in_repeat": "The right price on {surfaces} is from a file that repeats an earlier one.",
    "sent_to_printer": "The right price was sent to the printer, but has not been seen on the shelf.",
    "verified": "Newer data shows the right price on {surfaces}.",
    "reclassified": "It is no longer listed, though no fix has been seen.",
    "now_under": "Now under batch {batch}.",
    "batch_dropped": "No batch in force holds this item any more.",
    "aliased": "The catalogue makes {alias} a code of {owner}, which has a finding of its own.",
    "other_code": "The item is now known by another code, which has a finding of its own.",
    # What a withdrawal made of it.
    "upload_withdrawn": "Upload {upload} was withdrawn by {person}: “{note}”.",
    "batch_withdrawn": "Batch {batch} was withdrawn by {person}: “{note}”.",
    "look_withdrawn": "The tag entered as {price} was withdrawn by {person}: “{note}”.",
    "look_corrected": "The tag entered as {price} was a slip, which {person} corrected.",
    "mistake_withdrawn": "A store withdrew something that it had sent by mistake.",
    "no_fault_without": "Without it, this finding would not have been opened.",
    "same_as_earlier": "The fault is that of finding {finding}, which is open again.",
    "ended_anyway": "Other data has settled this finding.",
    "as_without": "The finding is as it would be without it.",
    "had_hidden": "It had hidden this fault.",
    **{code: each.sentence for code, each in ADVISORIES.items()},
    **{code: text for each in ADVISORIES.values() for code, text in each.other_sentences.items()},
}


def _surfaces(codes: list[str]) -> str:
    *others, last = (f"the {Surface(code).label}" for code in codes)
    return f"{', '.join(others)} and {last}" if others else last


worded = lru_cache(maxsize=4096)(Wording(SENTENCES, {"surfaces": _surfaces, "others": _surfaces}).of)


def advisories_in_words(reason: str) -> str:
    codes = {code for each in ADVISORIES.values() for code in (each.code, *each.other_sentences)}
    return worded(
        joined(*(line for line in reason.splitlines() if is_coded(line) and json.loads(line)["code"] in codes))
    )

"""The words by which code can tell what a heading, a column or a label means.

Every word must be known: "Expected till prices" and "Tags to print" are not the till and the shelf.
"""

import re

from batches.readers.formats.text import fold
from batches.readers.records.sections import Section
from rulebooks.terms import Scope

from .slots import SLOTS_IN, Slot, SlotPart


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEUTRAL = _words(
    "price prices state states file files export current channel channels on in the of at list system shown "
    "shows s eur gbp usd"
)
_PARTS = {
    SlotPart.SHELF: _words("shelf shelves edge tag tags label labels ticket tickets sel esl"),
    SlotPart.POS: _words("till tills pos epos register checkout"),
    SlotPart.DIGITAL: _words("digital online web webshop website shop ecommerce app"),
    SlotPart.ITEMS: _words("batch item items change changes line lines roster"),
}
_SURFACES = (SlotPart.SHELF, SlotPart.POS, SlotPart.DIGITAL)
_IN_PROSE = _PARTS | {SlotPart.POS: _PARTS[SlotPart.POS] | _words("scans scanned rings charges charged")}
_PROMOTION = _words("promo promos promotion promotions promotional offer offers")
_STAMP = _words(
    "date dated printed reprinted reprint confirmed activated activation active published publication updated since "
    "loaded live"
)
_COLUMNS = {
    Slot.ITEM_REF: _words("item sku code ref reference article plu product no number id ean gtin barcode"),
    Slot.DESCRIPTION: _words("description desc name item product"),
    Slot.PREVIOUS: _words("was old previous prev from before retail"),
    Slot.BATCH: _words("new now to batch after retail"),
    Slot.SCOPE: _words("scope where applies") | _PROMOTION,
}
_KNOWN_SECTIONS = {
    Section.BATCH: SlotPart.REFERENCE,
    Section.EFFECTIVE: SlotPart.EFFECTIVE,
    Section.RULEBOOK: SlotPart.RULEBOOK,
    Section.NOTES: SlotPart.NOTES,
    Section.ITEMS: SlotPart.ITEMS,
    Section.SHELF: SlotPart.SHELF,
    Section.POS: SlotPart.POS,
    Section.DIGITAL: SlotPart.DIGITAL,
    Section.PROMOTIONS: SlotPart.PROMOTIONS,
}
RECORD_HEADINGS = {fold(section.value): part for section, part in _KNOWN_SECTIONS.items()}

_COMMERCIAL = re.compile(
    r"\b(?:costs?|cogs|margins?|mgn|marge|mark ?up|profit|gp|gm|wholesale|trade|buy|buying|purchase|supplier|"
    r"ek|einkauf\w*|achat|coste|costo|margen|inkoop\w*|nabav\w*)\b"
)
_PERSONAL = re.compile(
    r"\b(?:contacts?|prepared|signed|sign ?off|phone|tel|telephone|mobile|e ?mail|by|manager|operator|user|author|"
    r"staff|employee|distribution)\b"
)
_NOTES = _words("note notes remark remarks comment comments")
_SCOPES = {
    Scope.DIGITAL: re.compile(r"\b(?:digital|online|web|website|webshop|app)\b", re.IGNORECASE),
    Scope.IN_STORE: re.compile(r"\b(?:in[-_ ]?stores?|stores?)\b", re.IGNORECASE),
    Scope.ALL: re.compile(r"\b(?:all(?:[- ]channels?)?|everywhere|both)\b", re.IGNORECASE),
}
_DOUBT = re.compile(
    r"\b(?:cancel\w*|withdrawn|expired|expected|pending|proposed|planned|draft|wrong|incorrect|ignore|disregard|void|"
    r"superseded|postponed|on hold|out of date|last (?:week|month)|"
    r"(?:not|to be) (?:yet|hung|loaded|printed|live|up))\b",
    re.IGNORECASE,
)
_MILD_DOUBT = re.compile(r"\b(?:not|no|never|still|old|missing|except|should|failed|differs?)\b|n['’]t\b", re.I)
_FILLER = _words(
    "these this the following are lines items change changes price prices on effective date for batch run rules end of "
    "report list listing continued total totals count records"
)
# Says that figures are written as they are read anyway. "In cents" or "unit prices" would change their meaning.
_NOTATION = re.compile(
    r"\b(?:(?:all )?prices (?:are )?(?:stated |given |shown |quoted )?(?:in|to)|(?:and|in|to)) "
    r"(?:(?:the )?(?:(?:trading|local|store s) currency(?: s)? ?)?(?:major|main) (?:currency )?units?"
    r"|(?:the )?(?:trading|local|store s) currency|(?:two|three|2|3) decimal(?:s| places))\b"
    r"|\b(?:and )?(?:a|any) (?:third|fourth) decimal(?: place)? "
    r"(?:is|marks|means) a (?:unit )?(?:derived|calculated) price\b"
)
_NOT_NAMING = _words("the and for per with all are not has any one each pack free")
EVERY_WORD = frozenset().union(_NEUTRAL, _PROMOTION, _STAMP, _NOTES, *_PARTS.values(), *_COLUMNS.values(), {"store"})


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"point.of.sale", "pos", text.lower()).replace("e-commerce", "ecommerce"))


def is_private(name: str) -> bool:
    """Whether a heading or a column is about costs, margins or people."""
    spaced = " ".join(words_of(name))
    return bool(_COMMERCIAL.search(spaced) or _PERSONAL.search(spaced))


def is_personal(name: str) -> bool:
    return is_private(name) and not _COMMERCIAL.search(" ".join(words_of(name)))


def is_cost_heading(heading: str) -> bool:
    """Whether it is about nothing but costs and margins, unlike "Supplier changes" or "Trade counter"."""
    rest, found = _COMMERCIAL.subn("", " ".join(words_of(heading)))
    return bool(found) and set(rest.split()) <= _NEUTRAL | {"and", "gross", "unit"}


def is_about_prices(text: str) -> bool:
    return bool(surfaces_in(text) or (_PROMOTION | {"price", "prices"}).intersection(words_of(text)))


def casts_doubt(text: str) -> bool:
    """Whether some words may say that the prices near them do not hold."""
    return bool(_DOUBT.search(text) or (_MILD_DOUBT.search(text) and is_about_prices(text)))


def says_nothing(text: str) -> bool:
    """Whether a line among rows only introduces them, counts them, or says how their figures are written."""
    words = _NOTATION.sub("", " ".join(words_of(text))).split()
    return not re.search(r"\d[-/.,]\d", text) and all(word in _FILLER or word.isdigit() for word in words)


def naming_words(text: str) -> set[str]:
    """The words by which a remark could name an item, as "the lentils" names "Red lentils 500g"."""
    words = set(words_of(text)) - EVERY_WORD - _NOT_NAMING
    return {word.removesuffix("s") for word in words if len(word) > 2 and word.isalpha()}


def part_named(heading: str) -> SlotPart:
    if part := RECORD_HEADINGS.get(fold(heading)):
        return part
    words = set(words_of(heading)) - _NEUTRAL
    if words & _NOTES:
        return SlotPart.NOTES
    if is_private(heading):
        return SlotPart.PRIVATE
    if words & _PROMOTION and words <= _PROMOTION | {"authorised", "authorized", "active"}:
        return SlotPart.PROMOTIONS
    return next((part for part, known in _PARTS.items() if words and words <= known), SlotPart.UNKNOWN)


def column_named(header: str, part: SlotPart) -> Slot | None:
    """`part` is the one that the table stands in, which says whose a plain "Price" or "Date" is."""
    every = set(words_of(header))
    words = every - _NEUTRAL
    if words and words <= _PROMOTION:
        return Slot.PROMOTION
    for slot, known in _COLUMNS.items():
        if words and words <= known and words != {"retail"}:
            # On a surface, "New" is what should be there, and "Was" what no longer is.
            return None if slot in SLOTS_IN[SlotPart.ITEMS] and part not in (SlotPart.ITEMS, SlotPart.UNKNOWN) else slot
    if part is SlotPart.PROMOTIONS:
        return Slot.SCOPE if "channel" in every else Slot.PROMOTION if "price" in every and not words else None
    words -= {"from"} if words & _STAMP else set()
    for surface in _SURFACES:
        if words <= _PARTS[surface] | _STAMP and (words & _PARTS[surface] or (part is surface and every)):
            price, stamp = SLOTS_IN[surface]
            return stamp if words & _STAMP else price if words or "price" in every else None
    return None


def only_labels(text: str, part: SlotPart) -> bool:
    """Whether some words could label nothing but this surface's price or date."""
    return set(words_of(text)) <= _PARTS[part] | _STAMP | _NEUTRAL | _words("not stated this batch none unconfirmed")


def surfaces_in(sentence: str) -> list[SlotPart]:
    words = set(words_of(sentence)) - {"shop"}
    return [surface for surface in _SURFACES if words & _IN_PROSE[surface]]


def scope_in(text: str) -> Scope | None:
    named = [scope for scope, pattern in _SCOPES.items() if pattern.search(text)]
    return named[0] if len(named) == 1 else None

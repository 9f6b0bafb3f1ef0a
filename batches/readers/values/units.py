"""Units as people write them, in the one spelling of rulebooks.measures."""

import re
import unicodedata
from functools import lru_cache

from batches.readers.formats.text import fold
from rulebooks.measures import EACH, measure_of

from .prices import is_blank

UNIT_CHARACTERS = 30

_SPELLINGS = {
    EACH: "ea pc pcs pce piece pieces item items unit units ct count st stk kom stuck stueck szt ks ud pz",
    "pack": "pk pks pck packs packet packets pkt pkg package packages",
    "case": "cs cases",
    "box": "bx boxes",
    "bag": "bags",
    "bottle": "btl bottles",
    "dozen": "dz doz",
    "kg": "kgs kgm kilo kilos kilogram kilograms kilogramme kilogrammes kilogramm кг",
    "g": "gr gm gms grm gram grams gramme grammes gramm г",
    "lb": "lbs lbr pound pounds",
    "oz": "ounce ounces",
    "l": "lt ltr litre litres liter liters л",
    "ml": "millilitre millilitres milliliter milliliters мл",
    "floz": "fluidounce fluidounces",
    "gal": "gallon gallons",
    "qt": "quart quarts",
    "m": "metre metres meter meters",
    "ft": "foot feet",
    "yd": "yard yards",
    "m2": "sqm",
}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in (unit, *spellings.split())}
_PER = re.compile(r"^(?:[^\w\s/]{1,2}|[a-z]{3}(?= ?/))? ?(?:per |/ ?)")
_AMOUNT = re.compile(
    r"(?:(?P<packs>[1-9]\d{0,3}) ?[x×*] ?)?(?P<amount>\d{0,6}[.,]\d{1,6}|\d{1,7})? ?(?P<unit>[^\W\d].*)"
)
_THOUSANDS = re.compile(r"[1-9][.,]000")


@lru_cache(maxsize=4096)
def unit_named(text: str) -> str:
    """ "" for a blank. What is no known measure is tidied, and stays text."""
    if is_blank(text):
        return ""
    text = _PER.sub("", " ".join(unicodedata.normalize("NFKC", text[:100]).casefold().split()))
    match = _AMOUNT.fullmatch(text)
    if not match or not (measure_of(unit := UNITS.get(word := fold(match["unit"]), word)) or word in UNITS):
        # Not folded further: "1.5" is not "15".
        return text.replace(" ", "").replace(",", ".").rstrip(".")[:UNIT_CHARACTERS]
    amount = (match["amount"] or "1").replace(",", ".")
    if unit in ("g", "ml") and _THOUSANDS.fullmatch(amount):
        amount = amount.replace(".", "")
    whole, _, decimals = amount.partition(".")
    amount = f"{int(whole or 0)}.{decimals}".rstrip("0").rstrip(".")
    return (f"{match['packs']}x{amount}" if match["packs"] else amount * (amount != "1")) + unit

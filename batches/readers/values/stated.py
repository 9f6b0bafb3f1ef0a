"""A cell that says more than a figure: "19.90/kg", "2/$5", "1.29 + 0.25 deposit". And the cells that go with one."""

import re
from functools import lru_cache
from typing import NamedTuple

from batches.readers.formats.text import fold
from batches.readers.source import Number
from rulebooks.measures import EACH, measure_of
from rulebooks.money import SCALE, Money
from rulebooks.prices import Deal
from rulebooks.terms import Audience

from .prices import NotAPrice, decimal_mark, is_blank, parse_price
from .units import unit_named

_LONGEST = 120
_FOR = r"(?:/|\b(?:for the price of|for|für|fur|za|pour|por|voor|för|per)\b)"
_DEAL = re.compile(rf"(?:(?:buy|any) )*(?P<quantity>\d{{1,3}}) ?{_FOR} ?(?P<total>.+)")
_COUNT = r"(\d\d?|one|two|three)"
_COUNTS = {"one": 1, "two": 2, "three": 3}
_SOME_FREE = re.compile(rf"(?:buy )?{_COUNT}(?:,? get | ?\+ ?){_COUNT}(?: free| gratis)?|bogof?")
_SOME_PAID = re.compile(r"(\d\d?) ?[x×] ?(\d\d?)")
_BESIDE = re.compile(r"(?P<price>.*?\d\D{0,4}?) ?(?:\bor\b|\(|;) ?(?P<deal>[^()]+)\)?")
_DEPOSITS = r"(?:deposit|dep\.?|pfand|pant|statiegeld|consigne|crv)"
_DEPOSIT = re.compile(
    rf"(?P<price>.+?) ?\(?(?:\+|plus|zzgl\.?|(?P<included>incl\.?|including|inkl\.?)) ?"
    rf"(?:{_DEPOSITS} ?(?P<after>[^()]+)|(?P<before>.+?) ?{_DEPOSITS})\)?"
)
_PER_UNIT = re.compile(r"(?P<price>[^/]*\d[^/]*?) ?(?:/|\bper\b) ?(?P<unit>.+)|(?P<each>.*\d.*?) (?:ea|each)\.?")
_WORD = re.compile(r"[^\W\d_]{1,20}")
_YES = frozenset({"yes", "y", "true", "t", "1", "x", "ja", "da", "oui", "si", "incl", "included", "gross", "brutto"})
_NO = frozenset({"no", "n", "false", "f", "0", "nein", "ne", "non", "excl", "excluded", "net", "netto"})
_EVERYONE = frozenset({"all", "everyone", "everybody", "public", "any", "allcustomers", "general", "0"})
_MEMBERS = re.compile(r"member|loyal|club|^card|cardholder|^1$")


class StatedPrice(NamedTuple):
    # None where the cell is blank, or holds only a deal.
    price: Money | None
    unit: str = ""
    deposit: Money = 0
    deposit_included: bool = False
    deal: Deal | None = None


@lru_cache(maxsize=1 << 14, typed=True)
def parse_stated(text: str, decimal: str = ".", currency_code: str = "") -> StatedPrice:
    """Raises NotAPrice, as `parse_price` does."""
    if isinstance(text, Number) or len(text) > _LONGEST or is_blank(text):
        return StatedPrice(parse_price(text, decimal, currency_code))
    words = _tidy(text)
    if match := _DEPOSIT.fullmatch(words):
        deposit = _figure(match["before"] or match["after"], decimal, currency_code)
        stated = parse_stated(match["price"], decimal_mark([match["price"]]) or decimal, currency_code)
        return stated._replace(deposit=deposit, deposit_included=bool(match["included"]))
    if (match := _PER_UNIT.fullmatch(words)) and (unit := _unit_in(match["unit"] or EACH)):
        return StatedPrice(_figure(match["price"] or match["each"], decimal, currency_code), unit)
    if deal := _deal_in(words, decimal, currency_code):
        if deal.paid_for:
            raise NotAPrice("is a deal that names no price")
        return StatedPrice(deal.total) if deal.quantity == 1 else StatedPrice(None, deal=deal)
    if (match := _BESIDE.fullmatch(words)) and (deal := _deal_in(match["deal"], decimal, currency_code)):
        return StatedPrice(_figure(match["price"], decimal, currency_code), deal=deal)
    return StatedPrice(parse_price(text, decimal, currency_code))


def parse_deal(text: str, decimal: str = ".", currency_code: str = "") -> Deal | None:
    """None where it says that there is none."""
    if is_blank(text) or fold(text).strip("0") in {"", *_NO}:
        return None
    deal = _deal_in(_tidy(text), decimal, currency_code) if len(text) <= _LONGEST else None
    if not deal or deal.quantity == 1:
        raise NotAPrice('is no deal that can be read, such as "2 for 5.00" or "3 for 2"')
    return deal


def parse_quantity(text: str) -> int:
    """Of a deal. A blank is 1, and so is the least that can be weighed."""
    if is_blank(text) or re.fullmatch(r"0*[.,]\d+|0*[01](?:[.,]0*)?", text := text.strip()):
        return 1
    if not (match := re.fullmatch(r"0*(\d{1,4})(?:[.,]0*)?", text)):
        raise NotAPrice("is not a whole number of items")
    return int(match[1])


def parse_rate(text: str) -> int | None:
    """A percentage, in millionths. With no sign, a figure below 1 is a share, as a workbook keeps it."""
    figure = text.replace("%", "").replace(",", ".")
    try:
        rate = parse_price(figure)
    except NotAPrice:
        rate = 100 * SCALE
    if rate and rate >= 100 * SCALE:
        raise NotAPrice("is not a tax rate, such as 20 or 5.5%")
    return 100 * rate if rate and rate < SCALE and "%" not in text else rate


def parse_answer(text: str) -> bool | None:
    if is_blank(text):
        return None
    if (word := fold(text.removesuffix(".0"))) not in _YES | _NO:
        raise NotAPrice("is neither yes nor no")
    return word in _YES


def parse_audience(text: str) -> Audience:
    """Some systems number their clubs, with 0 for all customers and 1 for members, and may put a name after that."""
    word = number[0].lstrip("0") or "0" if (number := re.match(r"\d+", text.strip())) else fold(text)
    if is_blank(text) or word in _EVERYONE | _NO:
        return Audience.ALL
    is_members = (_MEMBERS.search(word) and not word.startswith("non")) or word in _YES
    return Audience.MEMBERS if is_members else Audience.OTHER


def _tidy(text: str) -> str:
    return " ".join(text.casefold().split()).strip("'\"")


def _unit_in(text: str) -> str:
    unit = unit_named(text)
    return unit if measure_of(unit) or _WORD.fullmatch(unit) else ""


def _figure(text: str, decimal: str, currency_code: str) -> Money:
    """A column of such cells proves no decimal mark, so each may prove its own."""
    if (price := parse_price(text, decimal_mark([text]) or decimal, currency_code)) is None:
        raise NotAPrice("is not a price")
    return price


def _deal_in(words: str, decimal: str, currency_code: str) -> Deal | None:
    if match := _SOME_FREE.fullmatch(words):
        paid_for, free = (_COUNTS.get(count) or int(count or 1) for count in match.groups())
        return Deal(paid_for + free, paid_for=paid_for) if paid_for and free else None
    if match := _SOME_PAID.fullmatch(words):
        return Deal(int(match[1]), paid_for=int(match[2])) if 0 < int(match[2]) < int(match[1]) else None
    if not (match := _DEAL.fullmatch(words)) or not (quantity := int(match["quantity"])):
        return None
    if match["total"].isdecimal() and 0 < int(match["total"]) < quantity:
        return Deal(quantity, paid_for=int(match["total"]))
    # "1/2" is half of something.
    if quantity == 1 and match["total"].isdecimal():
        return None
    return Deal(quantity, total) if (total := _figure(match["total"], decimal, currency_code)) else None

"""Prices as people print them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import lru_cache

import polars as pl

from batches.readers.source import Number
from rulebooks.money import Money, currency, from_digits, stored_currency

from .errors import error_in

BLANKS = frozenset(
    {"", "-", "--", "–", "—", "n/a", "na", "null", "none", "nan", "nil", "\\n", "-- not stated", "not stated"}
)

_DOLLARS = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL BSD BBD BZD BMD FJD JMD NAD TTD XCD"
_SIGNS = {
    "$": _DOLLARS, "us$": "USD", "c$": "CAD", "ca$": "CAD", "a$": "AUD", "au$": "AUD", "nz$": "NZD", "hk$": "HKD",
    "s$": "SGD", "nt$": "TWD", "mx$": "MXN", "r$": "BRL", "€": "EUR", "euro": "EUR", "£": "GBP EGP GIP FKP SHP",
    "¥": "JPY CNY", "円": "JPY", "元": "CNY TWD", "₩": "KRW", "원": "KRW", "₪": "ILS", "nis": "ILS", "₹": "INR",
    "rs": "INR PKR LKR NPR MUR", "₽": "RUB", "руб": "RUB BYN", "₴": "UAH", "грн": "UAH", "₺": "TRY", "tl": "TRY",
    "₱": "PHP", "฿": "THB", "₫": "VND", "₦": "NGN", "kr": "SEK NOK DKK ISK", "zł": "PLN", "kč": "CZK", "ft": "HUF",
    "lei": "RON MDL", "km": "BAM", "din": "RSD", "fr": "CHF", "r": "ZAR", "rm": "MYR", "rp": "IDR", "kd": "KWD",
    "kn": "HRK", "hrk": "HRK", "лв": "BGN", "bgn": "BGN",
}  # fmt: skip
_PRICE = re.compile(
    r"(?P<before>[^\d\s.,]+(?:\.(?=\s|\d+[.,]\d))?)?\s*"
    r"(?P<number>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?)(?:[.,][-–—]{0,2})?"
    r"\s*(?P<after>[^\d\s.,]+)?\.?"
)
_NEGATIVE = re.compile(r"[^\d]*[-−–]\s*[^\d]*[\d.,' ]+[^\d]*|\(.*\d.*\)|[\d.,' ]*\d\s*-")
_DEAL = re.compile(r"\d\s*(?:/|for|x|@|für|za)\s*\D{0,3}\d", re.IGNORECASE)
_EACH = re.compile(r"[ /](?:ea|each)\.?$", re.IGNORECASE)
_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]+)?[eE][-+]?[0-9]{1,2}")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
_THREE_AFTER_ONE_MARK = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_FLOAT_DIGITS = 15
_MAX_CHARACTERS = 60


class NotAPrice(ValueError):
    """The message finishes a sentence that starts with the cell's text."""


def is_blank(text: str) -> bool:
    return text.strip().lstrip("'").lower() in BLANKS


def are_blank(texts: pl.Expr) -> pl.Expr:
    return texts.str.strip_chars().str.strip_chars_start("'").str.to_lowercase().is_in(sorted(BLANKS))


def decimal_mark(texts: Iterable[str], currency_code: str = "") -> str | None:
    """The mark that most of a column's distinct values prove, if any does. In yen, 12.990 proves a comma."""
    numbers = list(filter(None, map(_number_in, texts)))
    votes = Counter(map(_proven_mark, numbers))
    if not votes["."] and not votes[","] and not stored_currency(currency_code).decimals:
        votes = Counter("," if "." in number else "." for number in numbers if _THREE_AFTER_ONE_MARK.fullmatch(number))
    if not votes["."] and not votes[","]:
        return None
    return "," if votes[","] > votes["."] else "."


def has_unclear_comma(text: str) -> bool:
    """Whether the text is like 1,995, which is either under two or nearly two thousand."""
    number = _number_in(text)
    return "," in number and bool(_THREE_AFTER_ONE_MARK.fullmatch(number))


@lru_cache(maxsize=1 << 16, typed=True)
def parse_price(text: str, decimal: str = ".", currency_code: str = "") -> Money | None:
    """Read one cell. A blank is None; anything else that is not a plain price raises NotAPrice."""
    if isinstance(text, Number):
        decimal = "."
    if is_blank(text):
        return None
    if error := error_in(text):
        raise NotAPrice(error)
    text = _tidy(text)
    text = _EACH.sub("", text)
    if len(text) > _MAX_CHARACTERS:
        raise NotAPrice("is not a price")
    if _EXPONENT.fullmatch(text):
        return _amount(format(Decimal(text.replace(",", ".")), "f"), ".")
    if _NEGATIVE.fullmatch(text):
        raise NotAPrice("is negative")
    if _DEAL.search(text):
        raise NotAPrice("is a deal, not the price of one item")
    if not (match := _PRICE.fullmatch(text)):
        raise NotAPrice("is not a price")
    for sign in filter(None, (match["before"], match["after"])):
        check_currency(sign, currency_code)
    return _amount(match["number"], decimal)


@lru_cache(maxsize=256)
def check_currency(sign: str, currency_code: str) -> None:
    """Raise NotAPrice unless the sign or code is a currency, and the store's where that is known."""
    if sign.upper() == currency_code:
        return
    if not (codes := currencies_meant(sign)):
        raise NotAPrice("is not a price")
    if currency_code and currency_code not in codes:
        raise NotAPrice(f"is not in {currency_code}")


@lru_cache(maxsize=256)
def currencies_meant(sign: str) -> tuple[str, ...]:
    """The codes that a sign or a code can stand for."""
    try:
        return tuple(_SIGNS.get(sign.lower().rstrip("."), "").split()) or (currency(sign).code,)
    except ValueError:
        return ()


def _tidy(text: str) -> str:
    # NFKC would turn a footnote mark or a fraction into digits of the price.
    if not text.isascii() and not any(unicodedata.category(letter) == "No" for letter in text):
        text = unicodedata.normalize("NFKC", text)
        text = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return text.strip().removeprefix("=").strip("'\"").removeprefix("+").strip()


@lru_cache(maxsize=1 << 16, typed=True)
def _number_in(text: str) -> str:
    if isinstance(text, Number) or len(text) > 10 * _MAX_CHARACTERS:
        return ""
    match = _PRICE.fullmatch(_tidy(text))
    return match["number"] if match else ""


def _proven_mark(number: str) -> str | None:
    marks = [letter for letter in number if letter in ".,"]
    if not marks or _THREE_AFTER_ONE_MARK.fullmatch(number):
        return None
    if marks.count(marks[-1]) == 1:
        return marks[-1]
    grouped = _GROUPED.fullmatch(number.replace(".", ","))
    return {".": ",", ",": "."}[marks[-1]] if grouped else None


def _amount(number: str, decimal: str) -> Money:
    whole, _, fraction = number.partition(decimal)
    whole = re.sub(r"[^0-9]", ",", whole)
    if (fraction and not fraction.isdigit()) or ("," in whole and not _GROUPED.fullmatch(whole)):
        raise NotAPrice(f"is not a price with this column's decimal {'point' if decimal == '.' else 'comma'}")
    whole = whole.replace(",", "")
    if len(whole + fraction) > _FLOAT_DIGITS and fraction:
        # 2.4000000000000004 is a program's way of printing 2.4.
        rounded = Context(prec=_FLOAT_DIGITS).create_decimal(f"{whole or 0}.{fraction}")
        whole, _, fraction = format(rounded, "f").partition(".")
    try:
        return from_digits(whole, fraction)
    except ValueError as error:
        raise NotAPrice(str(error)) from None

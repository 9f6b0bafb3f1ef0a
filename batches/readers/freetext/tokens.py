"""Find prices, dates and codes as whole words, so that 6.2 is never found in 6.20, nor SKU-4821 in SKU-48213."""

import re
import sys
from collections.abc import Iterator

from batches.readers.values.prices import is_blank

from .slots import TextSpan

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = (
    r"(?<![\w.-])(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|"
    rf"{_DAY}[-\s]{_MONTH}[-,\s]{{1,2}}(?:\d{{4}}|\d\d)|{_MONTH}\s{_DAY},?\s\d{{4}})(?!\w|[.,]\d)"
)
# A sign in front belongs to the price, so that its reader can refuse a negative or a foreign one.
PRICE = (
    r"(?<![\w.,/:€£$¥₹-])(?:[€£$¥₹] ?)?-?\d(?:[\d.,]{0,20}\d)?(?: ?[€£$])?(?![\w/%]|[.,:-]\d)"
    r"|(?<=[a-z]:)\d(?:[\d.,]{0,20}\d)?(?![\w/%]|[.,:-]\d)"
)
NOT_STATED = r"(?:[-–—]+ ?)?(?:not stated|n/a|none|missing|unknown)|[-–—]+"

_DATES, _PRICES = re.compile(DATE, re.IGNORECASE), re.compile(PRICE, re.IGNORECASE)
_NOT_STATED = re.compile(NOT_STATED, re.IGNORECASE)
_WHOLE_PRICE = re.compile(r"(?:[€£$¥₹] ?|[A-Z]{3} )?-?\d[\d.,' ]*(?:[€£$¥₹]| [A-Z]{3})?")
_CURRENCY_AFTER = re.compile(r" (?:USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|SEK|NOK|DKK|PLN|CZK|HUF|HKD|KWD)\b")
_DECIMAL = re.compile(r"\d[.,]\d")
_WORD = re.compile(r"(?<![\w/-])\w(?:[\w/-]{0,98}\w)?(?![\w/])")
_UNITS = "g|kg|mg|ml|cl|l|ltr|cm|mm|m|oz|lb|pk|pack|w|st|nd|rd|th|am|pm|x"
_QUANTITY = re.compile(rf"(?:\d+x)?\d+-?(?:{_UNITS})|x\d+|\d+x\d+", re.IGNORECASE)
_UNIT_AFTER = re.compile(rf" (?:{_UNITS}|items|lines)\b", re.IGNORECASE)
_WHOLE = TextSpan(0, sys.maxsize)


def spans_of(pattern: re.Pattern[str], text: str, within: TextSpan = _WHOLE) -> list[TextSpan]:
    return [TextSpan(*match.span()) for match in pattern.finditer(text, *within)]


def dates_in(text: str, within: TextSpan = _WHOLE) -> list[TextSpan]:
    return spans_of(_DATES, text, within)


def prices_in(text: str, within: TextSpan = _WHOLE) -> list[TextSpan]:
    """Whole numbers too, since some currencies have no decimals."""
    dates = dates_in(text, within)
    return [with_currency(text, span) for span in spans_of(_PRICES, text, within) if not _inside(span, dates)]


def decimals_in(text: str, within: TextSpan = _WHOLE) -> list[TextSpan]:
    """Those prices that could be nothing else, such as a count or an aisle."""
    return [span for span in prices_in(text, within) if _DECIMAL.search(span.of(text)) or span.of(text)[0] in "€£$¥₹"]


def with_currency(text: str, price: TextSpan) -> TextSpan:
    return TextSpan(price.start, code.end()) if (code := _CURRENCY_AFTER.match(text, price.end)) else price


def codes_in(text: str, within: TextSpan = _WHOLE) -> Iterator[TextSpan]:
    values = dates_in(text, within) + decimals_in(text, within)
    for match in _WORD.finditer(text, *within):
        span = TextSpan(*match.span())
        if looks_like_code(match[0]) and not _inside(span, values) and not _UNIT_AFTER.match(text, span.end):
            yield span


def possible_refs_in(text: str, within: TextSpan) -> list[str]:
    """The words that only a reader could tell from an item's code."""
    values = dates_in(text, within) + decimals_in(text, within)
    words = (span.of(text) for span in spans_of(_WORD, text, within) if not _inside(span, values))
    return [word for word in words if word.isdigit() or word.isupper()]


def looks_like_code(word: str) -> bool:
    if word.isdigit():
        return len(word) > 3
    return any(map(str.isdigit, word)) and not (_QUANTITY.fullmatch(word) or is_price(word) or is_date(word))


def is_price(text: str) -> bool:
    return bool(_WHOLE_PRICE.fullmatch(text))


def is_date(text: str) -> bool:
    return bool(_DATES.fullmatch(text))


def is_unstated(text: str) -> bool:
    return is_blank(text) or bool(_NOT_STATED.fullmatch(text.strip()))


def digits_of(price: str) -> str:
    """A price less its currency, which a copy may leave off. Its zeros and its mark stay."""
    return re.sub(r"^[^\d-]+|\D+$", "", price)


def whole_word(word: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/-])(?<!\d[.,]){re.escape(word)}(?!\w|[-/]\w|[.,]\d)")


def shape_of(code: str) -> str:
    """What the codes of one scheme share: SKU-4821 and SKU-48213 are both "SKU-9"."""
    return re.sub(r"\d+", "9", code)


def trimmed(text: str, span: TextSpan) -> TextSpan:
    inner = span.of(text)
    start = span.start + len(inner) - len(inner.lstrip())
    return TextSpan(start, start + len(inner.strip()))


def _inside(span: TextSpan, others: list[TextSpan]) -> bool:
    return any(other.start <= span.start < other.end for other in others)

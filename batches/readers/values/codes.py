"""Item codes are text: 0017 is not 17, unless both are barcodes."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import polars as pl
from biip import ParseError
from biip.checksums import gs1_standard_check_digit
from biip.upc import Upc

from batches.readers import limits

from .errors import error_in

GTIN_DIGITS = 14
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
# Three zeros in front are likelier to pad a short code.
_UPC_E = r"^(?:1[0-9]{2}|0[1-9][0-9]|00[1-9])[0-9]{5}$"
_SAVED_AS_NUMBER = re.compile(r"(\d{8,14})[.,]0+")
# Shorter codes are a shop's own, such as a PLU.
_SHORTEST_BARCODE = 8
_AROUND = " \t\n\r\xa0'‘’`"


class NotACode(ValueError):
    """The message finishes a sentence that starts with the cell's text."""


def tidy_code(text: str) -> str:
    """Drop what people and spreadsheets put around a code."""
    if text.isalnum() and text.isascii():
        return text
    if not text.isascii():
        text = unicodedata.normalize("NFC", "".join(c for c in text if unicodedata.category(c) != "Cf")).strip()
    text = text.strip(_AROUND)
    if number := _SAVED_AS_NUMBER.fullmatch(text):
        return number[1]
    return text[2:-1].strip(_AROUND) if text.startswith('="') and text.endswith('"') else text


def check_code(code: str) -> None:
    if error := error_in(code):
        raise NotACode(error)
    if len(code) > limits.CODE_CHARACTERS:
        raise NotACode(f"is longer than the {limits.CODE_CHARACTERS} characters that a code may have")
    if _SCIENTIFIC.fullmatch(code):
        raise NotACode("is a code that a spreadsheet turned into a number, losing digits. Export the column as text")
    if "\ufffd" in code or not code.isprintable():
        raise NotACode("has damaged characters, so it is no usable code")


def are_plain_codes(texts: pl.Expr) -> pl.Expr:
    """Whether each is surely a code as it stands."""
    # With a digit, a word such as "Total" is ruled out. With no point or plus, a number such as 5.01E+12 is.
    plain = texts.str.contains(r"^[A-Za-z_/-]*[0-9][A-Za-z0-9_/-]*$")
    return plain & (texts.str.len_bytes() <= limits.CODE_CHARACTERS)


def as_gtin(code: str) -> str:
    """The one spelling that all lengths of a barcode share. Other codes stay as they are."""
    if len(code) == _SHORTEST_BARCODE and re.match(_UPC_E, code):
        code = _expanded(code)
    if code.isdigit() and code.isascii() and len(digits := code.lstrip("0")) <= GTIN_DIGITS:
        return digits.zfill(GTIN_DIGITS)
    return code


def as_gtins(codes: pl.Expr) -> pl.Expr:
    return codes.map_batches(_as_gtins, pl.String, is_elementwise=True)


def _as_gtins(texts: pl.Series) -> pl.Series:
    short = texts.filter(texts.str.contains(_UPC_E)).unique().to_list()
    codes = pl.col("code").replace(short, list(map(_expanded, short))) if short else pl.col("code")
    is_barcode = codes.str.contains(f"^0*[0-9]{{1,{GTIN_DIGITS}}}$")
    full = pl.when(is_barcode).then(codes.str.strip_chars_start("0").str.zfill(GTIN_DIGITS)).otherwise(codes)
    return texts.to_frame("code").select(full).to_series()


@lru_cache(maxsize=1 << 14)
def _expanded(code: str) -> str:
    """UPC-E as UPC-A. Eight digits that are no sound UPC-E stay as they are."""
    try:
        return Upc.parse(code).as_upc_a()
    except ParseError:
        return code


def has_wrong_check_digit(code: str) -> bool:
    is_barcode = code.isdigit() and code.isascii() and len(code) in (12, 13, 14) and not code.startswith("00000")
    return is_barcode and _with_check_digit(code[:-1]) != code


def mended_barcode(code: str, *, lacks_check_digit: bool = False, scale_prefixes: Sequence[str] = ()) -> str:
    """A scale's label has the item in its first seven digits of thirteen, and then a weight or a price."""
    code = code.removesuffix(".0") if code.removesuffix(".0").isdigit() else code
    if not (code.isdigit() and code.isascii()) or len(code.lstrip("0")) < _SHORTEST_BARCODE - 1:
        return code
    code = _with_check_digit(code) if lacks_check_digit else code
    if len(digits := code.lstrip("0")) in (12, 13) and digits.startswith(tuple(scale_prefixes)):
        return _with_check_digit(digits[:-6] + "00000")
    return code


def _with_check_digit(digits: str) -> str:
    return f"{digits}{gs1_standard_check_digit(digits)}"

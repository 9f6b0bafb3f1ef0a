"""Item codes are text: 0017 is not 17, unless both are barcodes."""

import re
import unicodedata

import polars as pl

from batches.readers import limits

from .errors import error_in

GTIN_DIGITS = 14
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+")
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
    if code.isdigit() and code.isascii() and len(digits := code.lstrip("0")) <= GTIN_DIGITS:
        return digits.zfill(GTIN_DIGITS)
    return code


def as_gtins(codes: pl.Expr) -> pl.Expr:
    is_barcode = codes.str.contains(f"^0*[0-9]{{1,{GTIN_DIGITS}}}$")
    return pl.when(is_barcode).then(codes.str.strip_chars_start("0").str.zfill(GTIN_DIGITS)).otherwise(codes)

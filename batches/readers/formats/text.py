"""Bytes to lines of text."""

import codecs
import io
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import chardet

from batches.readers import limits
from batches.readers.source import Refusal, Source

from .archives import OLD_OFFICE

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    OLD_OFFICE: "an Office document or a password-protected workbook",
}
# The end of a DOS file and a terminal's colour codes, which chardet takes for signs of a binary file.
_HARMLESS_CONTROLS = bytes.maketrans(b"\x1a\x1b", b"  ")
_SAMPLE_BYTES = 64 * 1024
_FIRST_PASSAGE = 512
_PADDING = re.compile(r'(?<!\x00)\x00++(?=[\s,;|"]|$)')
_NOT_A_WORD = re.compile(r"[\W_]+")
_UNDECOMPOSED = str.maketrans({"đ": "d", "ł": "l", "ø": "o", "ı": "i"})


def fold(text: str) -> str:
    """Drop case, accents, spacing and punctuation, so that "ŠIFRA_PROIZVODA" is "sifra proizvoda"."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED))


def encoding_of(source: Source, stated: str | None = None) -> str:
    """The stated encoding, else chardet's. What is not text is refused."""
    for signature, kind in _OTHER_KINDS.items():
        if source.data.startswith(signature):
            raise Refusal(source.name, f"This is {kind}, not a table. Save it as CSV or XLSX.", line=1)
    # A byte-order mark says all there is to know, and outranks a profile made before the file was saved again.
    marked = source.data.startswith(_BYTE_ORDER_MARKS)
    encoding = stated if stated and not marked else _detected(source.data, marked)
    if encoding is None:
        advice = "Save it as CSV or XLSX or, if it is text, set its encoding in a profile."
        raise Refusal(source.name, f"This looks like a binary file. {advice}", line=1)
    if not any(chunk.strip() for chunk in pieces(source, encoding)):
        raise Refusal(source.name, "The file is empty. Export it again.", line=1)
    return encoding


def _detected(data: bytes, marked: bool) -> str | None:
    # Unmarked, all of it but the padding at its end is examined: the only accent may be in the last row.
    found = chardet.detect(
        data[:4] if marked else data.rstrip(b"\x00").translate(_HARMLESS_CONTROLS),
        max_bytes=limits.UNPACKED_BYTES,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=False,
    )["encoding"]
    name = found and codecs.lookup(found).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def read_toml(source: Source) -> dict[str, Any]:
    try:
        return tomllib.loads("".join(lines(source, encoding_of(source))) if source.data.strip() else "")
    except tomllib.TOMLDecodeError as error:
        raise Refusal(source.name, f"The file is not valid TOML: {error}. Correct it.") from error


def pieces(source: Source, encoding: str) -> Iterator[str]:
    """The text in pieces of no particular length."""
    with _refusing_other_encodings(source, encoding):
        yield from map(_cleaned, iter(partial(_opened(source, encoding).read, _SAMPLE_BYTES), ""))


def lines(source: Source, encoding: str) -> Iterator[str]:
    """The text line by line, with every kind of line end made into "\\n"."""
    return chain.from_iterable(map(io.StringIO, passages(source, encoding)))


def passages(source: Source, encoding: str) -> Iterator[str]:
    """The text in runs of whole lines. The first are short, since they are often all that is wanted."""
    stream, size, number = _opened(source, encoding), _FIRST_PASSAGE, 0
    with _refusing_other_encodings(source, encoding):
        while text := stream.read(size):
            rest = "" if text.endswith("\n") else stream.readline(limits.LINE_CHARACTERS)
            number += text.count("\n")
            if len(rest) >= limits.LINE_CHARACTERS:
                raise Refusal(
                    source.name, "This line is too long to be a row of a table. Check the export.", number + 1
                )
            number += rest.endswith("\n")
            if number > 2 * limits.ROWS + 1000:  # Some exports leave a blank line after each row.
                raise limits.too_many_rows(source.name)
            yield _cleaned(text + rest)
            size = min(8 * size, _SAMPLE_BYTES)


def _opened(source: Source, encoding: str) -> io.TextIOWrapper:
    # A damaged byte becomes U+FFFD, which no price or code reader accepts.
    return io.TextIOWrapper(io.BytesIO(source.data), encoding, errors="replace")


@contextmanager
def _refusing_other_encodings(source: Source, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise Refusal(source.name, f"The file is not {encoding} text. Correct the profile's encoding.", 1) from error


def _cleaned(text: str) -> str:
    """Joined files carry byte-order marks inside, DOS ends with ^Z, and fixed-width fields are padded with NUL."""
    if not ("\ufeff" in text or "\x1a" in text or "\x00" in text):
        return text
    text = _PADDING.sub("", text.replace("\ufeff", "").replace("\x1a", ""))
    return text.replace("\x00", "\ufffd")  # No database stores NUL.

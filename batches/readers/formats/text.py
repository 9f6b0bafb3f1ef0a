"""Bytes to lines of text."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

from batches.readers import limits
from batches.readers.source import Refusal, Source

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WINDOWS = (*(f"cp{page}" for page in (1252, 1250, 1251, 1253, 1254, 1255, 1256, 1257)), "cp932", "gb18030", "cp949")
# Tried only where a profile's own headers can confirm them: by statistics alone they win wrongly on short files.
_RARE = ("iso8859-2", "cp852", "cp850", "cp866", "koi8-r", "mac-roman", "cp950", "cp874")
_ALPHABETS = {
    "cp1252": ("àâçéèêëîïôùûüœ", "äöüßé", "áéíóúñüº¿¡ª", "ãõáâàçéêíóôúº", "åäöæøé", "àèéìòù"),
    "cp1250": ("čćđšž", "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áéíóöőúüű", "ăâîşţ"),
}
_SIGNS = "€£¥¢\xa0°®™©–—‘’“”…½¼×"
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
}
_SAMPLE_BYTES = 64 * 1024
_FIRST_PASSAGE = 512
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]|\x00[^\x00\s,;|\"]")
_TEXT_BYTES = bytes([*range(0x09, 0x0E), *range(0x1A, 0x100)])
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\x7a\x80-\xff]{0,40}")
_PADDING = re.compile(r'(?<!\x00)\x00++(?=[\s,;|"]|$)')
_NOT_A_WORD = re.compile(r"[\W_]+")
_UNDECOMPOSED = str.maketrans({"đ": "d", "ł": "l", "ø": "o", "ı": "i"})


def fold(text: str) -> str:
    """Drop case, accents, spacing and punctuation, so that "ŠIFRA_PROIZVODA" is "sifra proizvoda"."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED))


def encoding_of(source: Source, stated: str | None = None, headers: Iterable[str] = ()) -> str:
    """Detect the encoding, or refuse what is not text. `headers` are names that the file is known to hold."""
    data = source.data
    for signature, kind in _OTHER_KINDS.items():
        if data.startswith(signature):
            raise Refusal(source.name, f"This is {kind}, not a table. Save it as CSV or XLSX.", line=1)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or stated or _wide_encoding(data)
    if encoding is None:
        sample = data[:_SAMPLE_BYTES].rstrip(b"\x00")
        if sample.translate(None, _TEXT_BYTES) and len(_CONTROLS.findall(sample)) > len(sample) / 100 + 1:
            raise Refusal(source.name, "This is a binary file, not text. Save it as CSV or XLSX.", line=1)
        encoding = "utf-8" if _is_utf8(data) else _code_page(data, headers)
    if not any(chunk.strip() for chunk in pieces(source, encoding)):
        raise Refusal(source.name, "The file is empty. Export it again.", line=1)
    return encoding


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


def _wide_encoding(data: bytes) -> str | None:
    sample = data[:1000]
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_utf8(data: bytes) -> bool:
    """Also true for UTF-8 with a few broken letters, as left by a field cut at a fixed number of bytes."""
    if data.isascii():
        return True
    sound = broken = 0
    starts = range(0, len(data), limits.MEGABYTE)
    for text in codecs.iterdecode((data[at : at + limits.MEGABYTE] for at in starts), "utf-8", "replace"):
        damaged = text.count("\ufffd")
        broken += damaged
        sound += len(text) - len(text.encode("ascii", "ignore")) - damaged
    return broken == 0 or sound > 4 * broken


def _code_page(data: bytes, headers: Iterable[str]) -> str:
    import chardet  # noqa: PLC0415 - slow to load, and most files are UTF-8

    first = re.search(rb"[\x80-\xff]", data)
    start = max(0, first.start() - 20) if first else 0
    words = b" ".join(_FOREIGN_WORD.findall(data[start : start + 4 * _SAMPLE_BYTES]))
    guess = _latin_code_page(words) or chardet.detect(words, include_encodings=_WINDOWS)["encoding"] or "cp1252"
    if _even_rows(data, guess) < _even_rows(data, "cp1252"):
        guess = "cp1252"
    guess = codecs.lookup(guess).name

    wanted = [fold(header) for header in headers if not header.isascii()]

    def headers_found(encoding: str) -> int:
        head = fold(data[:_SAMPLE_BYTES].decode(encoding, "replace"))
        return sum(header in head for header in wanted)

    return max((guess, *_WINDOWS, *_RARE), key=headers_found) if wanted else guess


def _even_rows(data: bytes, encoding: str) -> int:
    """How many lines have as many bars as the first. A wrong two-byte page takes a bar for half of a letter."""
    bars = [line.count("|") for line in data[:_SAMPLE_BYTES].decode(encoding, "replace").splitlines()]
    return bars.count(bars[0]) if bars and bars[0] else 0


def _latin_code_page(words: bytes) -> str | None:
    """The page under which nearly all foreign letters are of one alphabet. Statistics misjudge short text."""
    shares = {}
    for page, alphabets in _ALPHABETS.items():
        text = words.decode(page, "replace").lower()
        foreign = [letter for letter in text if not letter.isascii() and letter not in _SIGNS]
        if len(foreign) <= sum(letter.isascii() and letter.isalpha() for letter in text):
            shares[page] = (
                max(sum(letter in alphabet for letter in foreign) for alphabet in alphabets) / len(foreign)
                if foreign
                else 1
            )
    return max((page for page in shares if shares[page] >= 0.9), key=shares.__getitem__, default=None)

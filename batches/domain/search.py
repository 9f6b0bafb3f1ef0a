"""Match what a person types, whatever the case or accents, in the same way on both databases and in polars."""

import re
import unicodedata
from collections import defaultdict

from batches.readers.formats.text import fold

_MOST_WORDS = 8
# Latin, Greek, Cyrillic and Armenian.
_PLAIN = {code: fold(chr(code)) for code in (*range(0x590), *range(0x1E00, 0x2000)) if chr(code).isalpha()}
_ACCENTS = "[\u0300-\u036f]*"


def _spellings() -> dict[str, str]:
    letters: dict[str, str] = defaultdict(str)
    for code, plain in _PLAIN.items():
        letters[plain] += chr(code)
    return dict(letters)


_SPELLINGS = _spellings()
# Such as "ss", which ß stands for, or else one character.
_UNIT = re.compile("|".join([*(plain for plain in _SPELLINGS if len(plain) > 1), "."]))


def word_patterns(text: str) -> list[str]:
    """A regular expression for each word. It spells out every letter's forms, since each engine folds differently."""
    words = re.sub(_ACCENTS, "", unicodedata.normalize("NFC", text)).translate(_PLAIN).split()[:_MOST_WORDS]
    return ["".join(map(_pattern, _UNIT.findall(word))) for word in words]


def _pattern(unit: str) -> str:
    if unit not in _SPELLINGS:
        return f"\\U{ord(unit):08x}"
    letter = f"[{_SPELLINGS[unit]}]{_ACCENTS}"
    return letter if len(unit) == 1 else f"(?:{letter}|{''.join(map(_pattern, unit))})"

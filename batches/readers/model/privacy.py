"""Find what must never reach a model. It is blanked, not cut, so that every other value keeps its place."""

import re
from collections.abc import Iterable, Iterator

from . import tokens
from .slots import Span
from .vocabulary import EVERY_WORD

_ADDRESS = re.compile(r"<?[\w.+'-]{1,64} ?(?:@|[(\[]at[)\]]) ?[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d]{2,}>?")
_PHONE = re.compile(
    r"(?<![\w.,/-])(?:"
    r"(?:\+|\(\+?|0)\d{1,5}\)?(?: ?\(0\)\d{0,5})?(?:[ ./-]{1,2}\(?\d{1,8}\)?){1,6}"
    r"|\d{3}[ .-]\d{3}[ .-]\d{4}|\+\d{8,15}|0?\d{10}"
    r")(?![\w]|[.,]\d{1,3}\b)"
)
_CALL = re.compile(
    r"\b(?:call|ring|phone|tel|telephone|mobile|mob|cell|fax|ext|extension|whatsapp)\b[^\d\n]{0,25}"
    r"(\+?\d[\d ()/-]{1,18}\d)(?![\w]|[.,]\d)",
    re.IGNORECASE,
)
_PHONE_DIGITS = 9
_NAMED_PERSON = (
    r"store\W*contacts?|(?:prepared|checked|signed|printed|compiled|sent|run|approved|authori[sz]ed)\W*(?:off\W*)?by"
)
_CONTACT_LINE = re.compile(
    rf"\W*(?:(?:{_NAMED_PERSON})\b|(?:from|to|cc|bcc|reply-to|sender|tel|telephone|phone|mobile|mob|fax|e-?mail|[tme]|"
    r"(?:\w+ ){0,2}(?:contacts?|manager|supervisor|operator|author|signed|name))\s*:|(?:hi|hello|hey|dear)\b)",
    re.IGNORECASE,
)
_NAMED_LATER = re.compile(rf"\b(?:{_NAMED_PERSON}|contact)\b:?[^\d\n|;]*", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"\W*(?:(?:(?:kind|best|warm|with) )*(?:regards|wishes)|(?:many )?thanks|thank you|cheers|best|all the best|"
    r"(?:yours )?(?:sincerely|faithfully)|yours)\s*(?:[,.!]\D{0,60})?$|--$",
    re.IGNORECASE,
)
_COMMERCIAL = re.compile(
    r"\b(?:cost(?:s us)?|cogs|margins?|mark-? ?up|profit|gp|wholesale|(?:buy(?:ing)?|purchase|supplier|trade) price|"
    r"we pa(?:y|id))\b(?:\s+(?:price|us|is|was|of|at|now|about))*[\s:=]*[€£$]?-?\d[\d.,]*(?<![.,]) ?%?"
    r"|[€£$]?\d[\d.,]{0,12} ?(?:%\s+(?:gross )?(?:margin|mark-? ?up|profit|gp)|at cost)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[^\W\d_][^\W\d_'’-]+(?:['’-][^\W\d_]+)*")
_NOT_NAMES = EVERY_WORD | {"hello", "dear", "kind", "best", "regards", "thanks", "many", "phone", "contact", "may"}


def blanked(text: str, spans: Iterable[Span]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = re.sub(r"[^\n]", " ", text[start:end])
    return "".join(letters)


def contact_lines(text: str, lines: list[Span]) -> Iterator[Span]:
    """Mail headers, greetings, lines that give a person or a way to reach one, and all after a sign-off."""
    signed_off = False
    for line in lines:
        content = line.of(text)
        signed_off = signed_off or bool(_SIGN_OFF.match(content))
        if tokens.decimals_in(blanked(content, _details(content)), Span(0, len(content))):
            continue
        label = _CONTACT_LINE.match(content)
        # "From: 7 March 2026" says when, not who.
        if signed_off or (label and not tokens.is_date(content[label.end() :].strip())) or any(_reach(content)):
            yield line


def private_details(text: str, lines: list[Span]) -> Iterator[Span]:
    """Phone numbers, addresses, named people, costs and margins inside lines that are otherwise needed."""
    for line in lines:
        content = line.of(text)
        found = [*_details(content), *(Span(*match.span()) for match in _NAMED_LATER.finditer(content))]
        yield from (Span(line.start + start, line.start + end) for start, end in found)
    yield from (Span(*match.span()) for match in _COMMERCIAL.finditer(text))


def mentions_of_people(text: str, private: Iterable[str]) -> Iterator[Span]:
    """Where a name or number from the private lines turns up again, as in "Quillon checked this tag"."""
    known: set[str] = set()
    for content in private:
        known |= {word.lower() for word in _NAME.findall(content) if word[0].isupper() and len(word) > 2}
        known |= {span.of(content).lower() for span in _details(content)}
    if known := known - _NOT_NAMES:
        pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        for match in re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", text, re.IGNORECASE):
            if not match[0][0].islower():
                yield Span(*match.span())


def _details(content: str) -> Iterator[Span]:
    yield from _reach(content)
    yield from (Span(*match.span(1)) for match in _CALL.finditer(content))


def _reach(content: str) -> Iterator[Span]:
    if "@" in content or "at" in content:
        yield from (Span(*match.span()) for match in _ADDRESS.finditer(content))
    for match in _PHONE.finditer(content):
        span = Span(*match.span())
        # A run of digits that starts a line of prices is the item's code.
        is_code = not content[: span.start].strip(" |\t") and tokens.decimals_in(content, Span(span.end, len(content)))
        is_long = sum(map(str.isdigit, match[0])) >= _PHONE_DIGITS
        if is_long and not is_code and not tokens.dates_in(content, span) and not re.search(r"\d\.\d\d ", match[0]):
            yield span

"""Find what must never reach a model. It is blanked, not cut, so that every other value keeps its place."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from . import tokens
from .slots import TextSpan
from .vocabulary import EVERY_WORD

_ADDRESS = re.compile(
    r"<?[\w.+'-]{1,64} ?(?:@|[(\[]at[)\]]) ?[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d]{2,}>?"
    r"|\b\w{1,64}(?: dot \w{1,64}){0,3} at \w{1,63}(?: dot \w{1,63}){1,3}"
)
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
_POSTSCRIPT = re.compile(r"\W*(?:p\.?)+s\b(?!\.? (?-i:[A-Z][a-z]+)$)", re.IGNORECASE)
_COST = (
    r"cost(?:s us|ing us)?|(?:our|unit|case) costs|costs(?=\s+(?:are|were|have|went|rose|fell)\b)|cogs|margins?|mgn|"
    r"mark-? ?ups?|profit|gp|gm|wholesale|(?:buy(?:ing)?(?:-in)?|purchase|supplier(?:['’]s)?|trade|landed)\s+price|"
    r"we(?:['’]re|\s+(?:are|were|now|only|still))*\s+(?:pa(?:y|id|ying)|ma(?:ke|de|king)|buy|bought|earn)|"
    r"(?:supplier|wholesaler)\s+(?:now\s+)?charge[sd]"
)
# Only these may stand between a cost's name and its figure, so that "Low cost rice was 1.49" keeps its price.
_LEADS_TO_A_FIGURE = (
    r"prices?|us|is|are|were|has|have|had|been|will|be|of|at|now|about|around|roughly|only|just|still|also|go(?:es|ne)?|"
    r"going|went|up|down|from|to|by|in|rises?|risen|rose|falls?|fallen|fell|drop(?:s|ped)?|(?:in|de)creased?|moved|"
    r"changed|jumped|slipped|improved|stays|remains|stands|sits|comes|came|works|out|it|them|these|this|each|again|"
    r"over|under|nearly|approx|currently|slightly|ex|vat|per\s+\w+|"
    r"(?:of|on|for)\s+(?:the\s+)?(?!tag|till|web|shelf|label)[^\W\d][\w-]*"
)
_FIGURE = r"[€£$]?-?\d[\d.,]*(?<![.,])(?: ?%|p\b)?"
_COMMERCIAL = re.compile(
    rf"\b(?:{_COST})\b(?:\s+(?:{_LEADS_TO_A_FIGURE}|(?P<was>was))\b){{0,10}}[\s:=(~]*{_FIGURE}"
    rf"(?:(?:\s+(?:to|from)|\s*(?:->|→)|,?\s+\(?(?:up|down)\s+(?:from|to)|\s+\(was"
    rf"|(?(was),?\s+(?:(?:and|but|is)\s+)*now|(?!)))\s*{_FIGURE})*"
    r"|[€£$]?\d[\d.,]{0,12} ?(?:(?:%|p)\s+(?:gross\s+)?(?:margin|mark-? ?up|profit|gp)|at\s+cost)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[^\W\d_][^\W\d_'’-]+(?:['’-][^\W\d_]+)*")
_NOT_NAMES = EVERY_WORD | {"hello", "dear", "kind", "best", "regards", "thanks", "many", "phone", "contact", "may"}


def blanked(text: str, spans: Iterable[TextSpan]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = re.sub(r"[^\n]", " ", text[start:end])
    return "".join(letters)


def contact_lines(text: str, lines: list[TextSpan]) -> Iterator[TextSpan]:
    """Mail headers, greetings, lines that give a person or a way to reach one, and a signature."""
    signed_off = in_postscript = False
    for line in lines:
        content = line.of(text)
        signs_off = bool(_SIGN_OFF.match(content))
        signed_off |= signs_off
        in_postscript = bool(_POSTSCRIPT.match(content) or (in_postscript and content and not signs_off))
        if tokens.decimals_in(blanked(content, _details(content))):
            continue
        label = _CONTACT_LINE.match(content)
        # "From: 7 March 2026" says when, not who.
        is_labelled = label and not tokens.is_date(content[label.end() :].strip())
        if (signed_off and not in_postscript) or is_labelled or any(_reach(content)):
            yield line


def private_details(text: str, lines: list[TextSpan]) -> Iterator[TextSpan]:
    """Phone numbers, addresses, named people, costs and margins inside lines that are otherwise needed."""
    for line in lines:
        content = line.of(text)
        found = [*_details(content), *tokens.spans_of(_NAMED_LATER, content)]
        yield from (TextSpan(line.start + start, line.start + end) for start, end in found)
    yield from tokens.spans_of(_COMMERCIAL, text)


def wrapped_phones(text: str, lines: list[TextSpan]) -> Iterator[TextSpan]:
    """Numbers that a line break has cut in two, so that neither half looks like one."""
    for line, following in pairwise(lines):
        first, second = line.of(text), following.of(text)
        is_row = re.match(r"\s*\d+(?:\s\s|\s*[\t|;])", second)
        if first[-1:] in set("0123456789)-") and second.lstrip()[:1].isdigit() and not is_row:
            indent = len(second) - len(second.lstrip())
            for start, end in _reach(f"{first} {second.lstrip()}"):
                if start < len(first) < end and sum(map(str.isdigit, first[start:])) <= _PHONE_DIGITS:
                    yield TextSpan(line.start + start, line.start + end + indent)


def without_details(line: str) -> str:
    return blanked(line, [*_details(line), *tokens.spans_of(_COMMERCIAL, line)])


def mentions_of_people(text: str, private: Iterable[str]) -> Iterator[TextSpan]:
    """Where a name or number from the private lines turns up again, as in "Quillon checked this tag"."""
    known: set[str] = set()
    for content in private:
        known |= {word.lower() for word in _NAME.findall(content) if word[0].isupper() and len(word) > 2}
        known |= {span.of(content).lower() for span in _details(content)}
    if known := known - _NOT_NAMES:
        pattern = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        for match in re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", text, re.IGNORECASE):
            if not match[0][0].islower():
                yield TextSpan(*match.span())


def _details(content: str) -> Iterator[TextSpan]:
    yield from _reach(content)
    yield from (TextSpan(*match.span(1)) for match in _CALL.finditer(content))


def _reach(content: str) -> Iterator[TextSpan]:
    if "@" in content or "at" in content:
        yield from tokens.spans_of(_ADDRESS, content)
    for match in _PHONE.finditer(content):
        span = TextSpan(*match.span())
        # A run of digits that starts a line of prices is the item's code.
        is_code = not content[: span.start].strip(" |\t") and tokens.decimals_in(
            content, TextSpan(span.end, len(content))
        )
        is_long = sum(map(str.isdigit, match[0])) >= _PHONE_DIGITS
        if is_long and not is_code and not tokens.dates_in(content, span) and not re.search(r"\d\.\d\d ", match[0]):
            yield span

"""A file's text, as a person would see it. A saved e-mail is taken out of its encoding."""

import email.policy
import re
from bisect import bisect_right
from email.message import EmailMessage
from email.parser import BytesParser
from html.parser import HTMLParser
from itertools import accumulate

from batches.readers.archives import is_workbook, unpack
from batches.readers.source import Refusal, Source
from batches.readers.text import encoding_of, lines

from .slots import Span

CHARACTERS = 2_000_000
LINE_CHARACTERS = 4000
_MIME = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:mime-version|content-type):", re.IGNORECASE)
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "‑": "-", "‐": "-"})


class Document:
    def __init__(self, name: str, rows: list[str]) -> None:
        self.name, self.text = name, "\n".join(rows)
        self._starts = [0, *accumulate(len(row) + 1 for row in rows)][:-1]
        self.lines = [Span(start, start + len(row)) for start, row in zip(self._starts, rows, strict=True)]

    def line_of(self, span: Span) -> int:
        return bisect_right(self._starts, span.start)

    def column_of(self, span: Span) -> int:
        return span.start - self._starts[self.line_of(span) - 1] + 1


def read_document(source: Source) -> Document:
    source = unpack(source)
    if is_workbook(source):
        raise Refusal(source.name, "This is a workbook, not a batch record. Send it as a batch or a surface.")
    if len(source.data) > 4 * CHARACTERS:
        raise _too_long(source.name)
    if _MIME.match(source.data[:100_000]):
        source = Source(source.name, _message_text(source).encode())
    rows = [line.rstrip().translate(_SPACES) for line in lines(source, encoding_of(source))]
    if sum(map(len, rows)) > CHARACTERS:
        raise _too_long(source.name)
    for number, row in enumerate(rows, start=1):
        if len(row) > LINE_CHARACTERS:
            raise Refusal(source.name, "This line is too long for a record. Break it into shorter ones.", number)
    return Document(source.name, rows)


def _too_long(name: str) -> Refusal:
    return Refusal(name, f"A model reads at most {CHARACTERS:,} characters. Split the file, or send it as tables.")


def _message_text(source: Source) -> str:
    message = BytesParser(EmailMessage, policy=email.policy.default).parsebytes(source.data)
    try:
        if (body := message.get_body(("plain", "html"))) is None:
            raise Refusal(source.name, "The e-mail has no text. Save its attachment, and send that.")
        text = body.get_content()
        # The senders stay, so that their names can be found and removed further down.
        headers = [f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Subject") if message[name]]
    except (LookupError, ValueError) as error:
        raise Refusal(source.name, "The e-mail is damaged. Copy its text into a text file.") from error
    return "\n".join([*headers, "", _PageText.of(text) if body.get_content_subtype() == "html" else text])


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = self.in_cell = False

    @classmethod
    def of(cls, page: str) -> str:
        reader = cls()
        reader.feed(page)
        reader.close()
        return "".join(reader.parts)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.hidden, self.in_cell = tag in ("style", "script", "title"), self.in_cell or tag in ("td", "th")
        if tag in ("td", "th"):
            self.parts.append("| ")
        elif tag in ("br", "div", "li", "p", "table", "tr") and not self.in_cell:
            self.parts.append("\n\n" if tag in ("p", "table") else "\n")

    def handle_endtag(self, tag: str) -> None:
        self.hidden, self.in_cell = False, self.in_cell and tag not in ("td", "th", "tr", "table")
        self.parts.append({"td": " ", "th": " ", "tr": "|", "table": "\n\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(re.sub(r"\s+", " ", data))

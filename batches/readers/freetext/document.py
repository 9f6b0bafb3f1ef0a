"""A file's text, as a person would see it. A saved e-mail is taken out of its encoding."""

import email.policy
import re
from bisect import bisect_right
from collections.abc import Sequence
from email.message import EmailMessage
from email.parser import BytesParser
from html.parser import HTMLParser
from itertools import accumulate

from batches.readers.formats.archives import is_workbook, unpack
from batches.readers.formats.text import encoding_of, lines
from batches.readers.source import Refusal, Source

from .attachments import Attachment, attachments_of
from .slots import TextSpan

CHARACTERS = 2_000_000
LINE_CHARACTERS = 4000
_MIME = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:mime-version|content-type):", re.IGNORECASE)
_SPACES = str.maketrans({"\xa0": " ", "\u202f": " ", "‑": "-", "‐": "-"})
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")
_QUOTE_MARKS = re.compile(r" *(?:>+(?: |$))+(?!.*<$)")


class Document:
    def __init__(self, name: str, rows: list[str], attachments: Sequence[Attachment] = ()) -> None:
        self.page_starts = {number for number, row in enumerate(rows, start=1) if row.startswith("\f")}
        rows = [_TERMINAL_CODES.sub("", row).lstrip("\f").rstrip() for row in rows]
        # The lines of an earlier message. Their marks become spaces, so that columns stay where they are.
        self.quoted = {number: marks.end() for number, row in enumerate(rows, 1) if (marks := _QUOTE_MARKS.match(row))}
        for number, width in self.quoted.items():
            rows[number - 1] = (" " * width + rows[number - 1][width:]).rstrip()
        self.name, self.text, self.attachments = name, "\n".join(rows), attachments
        self._starts = [0, *accumulate(len(row) + 1 for row in rows)][:-1]
        self.lines = [TextSpan(start, start + len(row)) for start, row in zip(self._starts, rows, strict=True)]

    def line_of(self, span: TextSpan) -> int:
        return bisect_right(self._starts, span.start)

    def column_of(self, span: TextSpan) -> int:
        return span.start - self._starts[self.line_of(span) - 1] + 1


def read_document(source: Source) -> Document:
    source = unpack(source)
    if is_workbook(source):
        raise Refusal(source.name, "This is a workbook, not a batch record. Send it as a batch or a surface.")
    if len(source.data) > 4 * CHARACTERS:
        raise _too_long(source.name)
    attachments: list[Attachment] = []
    if _MIME.match(source.data[:100_000]):
        text, attachments = _opened_message(source)
        source = Source(source.name, text.encode())
    rows = [line.rstrip().translate(_SPACES) for line in lines(source, encoding_of(source))]
    if sum(map(len, rows)) > CHARACTERS:
        raise _too_long(source.name)
    for number, row in enumerate(rows, start=1):
        if len(row) > LINE_CHARACTERS:
            raise Refusal(source.name, "This line is too long for a record. Break it into shorter ones.", number)
    return Document(source.name, rows, attachments)


def _too_long(name: str) -> Refusal:
    return Refusal(name, f"A model reads at most {CHARACTERS:,} characters. Split the file, or send it as tables.")


def _opened_message(source: Source) -> tuple[str, list[Attachment]]:
    message = BytesParser(EmailMessage, policy=email.policy.default).parsebytes(source.data)
    try:
        if (body := message.get_body(("plain", "html"))) is None:
            raise Refusal(source.name, "The e-mail has no text. Save its attachment, and send that.")
        text, attachments = body.get_content(), list(attachments_of(message, body))
        # The senders stay, so that their names can be found and removed further down.
        headers = [f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Subject") if message[name]]
    except (LookupError, ValueError) as error:
        raise Refusal(source.name, "The e-mail is damaged. Copy its text into a text file.") from error
    text = _PageText.of(text) if body.get_content_subtype() == "html" else text
    return "\n".join([*headers, "", text]), attachments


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

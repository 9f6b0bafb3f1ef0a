"""XML as events. No entity is ever expanded, and nothing is fetched."""

import re
from collections.abc import Iterator
from pyexpat import ErrorString, ExpatError, ParserCreate
from typing import NoReturn

from batches.readers import limits
from batches.readers.presets import google
from batches.readers.profiles import InvalidProfile, Profile
from batches.readers.source import Refusal, Source

from .text import pieces
from .trees import Event, TreeEvent

_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)["']""")


def declared_encoding(source: Source) -> str | None:
    """A declared code page. Declarations of Unicode are left to detection: saving a file again often falsifies them."""
    match = _DECLARED.match(source.data[:200])
    if not match or match[1].lower().startswith((b"utf", b"us-ascii")):
        return None
    try:
        return Profile.from_settings({"encoding": match[1].decode()}).encoding
    except InvalidProfile:
        return None


def events(source: Source, encoding: str) -> Iterator[Event]:
    reader = _XmlReader(source.name)
    started = False
    try:
        for text in pieces(source, encoding):
            # The parser allows nothing before the declaration; editors leave blank lines there.
            start = 0 if started else len(text) - len(text.lstrip())
            reader.skipped_lines += text.count("\n", 0, start)
            started = started or start < len(text)
            reader.parser.Parse(text[start:], False)
            yield from reader.drain()
        reader.parser.Parse("", True)
    except ExpatError as error:
        message = f"The XML is not well formed: {ErrorString(error.code)}. Correct the export."
        raise Refusal(source.name, message, error.lineno + reader.skipped_lines) from error
    yield from reader.drain()


class _XmlReader:
    """Turns an element with only text into a value, and any other into a level of its own."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.skipped_lines = 0
        self.is_google_atom = False
        self.ready: list[Event] = []
        self.leaf: tuple[str, dict[str, str], int] | None = None
        self.text = ""
        self.parser = ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self.start
        self.parser.EndElementHandler = self.end
        self.parser.CharacterDataHandler = self.characters
        self.parser.EntityDeclHandler = self.refuse_entity
        self.parser.SkippedEntityHandler = self.refuse_entity

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self.skipped_lines

    def drain(self) -> list[Event]:
        ready, self.ready = self.ready, []
        return ready

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.leaf:
            self.open(*self.leaf)
        if tag == "feed":
            self.is_google_atom = any(google.NAMESPACE in value for value in attributes.values())
        # In Google's Atom feed, a bare id is the entry's address, and g:id the item's code.
        name = "atom_id" if tag == "id" and self.is_google_atom else _local(tag)
        self.leaf, self.text = (name, attributes, self.line), ""

    def characters(self, text: str) -> None:
        if self.leaf and len(self.text) < limits.LINE_CHARACTERS:
            self.text += text

    def end(self, _tag: str) -> None:
        if self.leaf:
            tag, attributes, line = self.leaf
            self.leaf = None
            if self.text.strip() or not attributes:
                self.ready.append((TreeEvent.VALUE, tag, self.text.strip(), line))
            if not attributes:
                return
            self.open(tag, attributes, line)
        self.ready.append((TreeEvent.CLOSE, "", "", 0))

    def open(self, tag: str, attributes: dict[str, str], line: int) -> None:
        self.ready.append((TreeEvent.OPEN, tag, "", line))
        self.ready += [
            (TreeEvent.VALUE, _local(k), v, line) for k, v in attributes.items() if not k.startswith("xmlns")
        ]

    def refuse_entity(self, *_: object) -> NoReturn:
        raise Refusal(self.name, "The XML declares entities, which are never expanded. Export it without.", self.line)


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]

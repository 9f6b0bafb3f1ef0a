"""Tell a file's format from its bytes, and offer each way to see it as rows."""

import re
from dataclasses import replace
from functools import partial

from batches.readers.presets import google
from batches.readers.profiles import Profile
from batches.readers.source import Problem, Refusal, Source

from . import delimited, json_events, trees, xml_events
from .archives import unpack, workbook_kind
from .grid import Grid
from .text import encoding_of, pieces
from .workbooks import sheets

_XML = re.compile(r"\s*<[?!A-Za-z_]")
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"]|$))')
_TWO_OBJECTS = re.compile(r"\s*\{[^\n]*\}[ \t]*\n\s*[^\s,\]}]")


def grids(source: Source, profile: Profile) -> list[Grid]:
    source = unpack(source)
    if kind := workbook_kind(source):
        return sheets.grids(source, kind, profile.sheet)

    encoding = encoding_of(source, profile.encoding or xml_events.declared_encoding(source))
    head = next(text for text in pieces(source, encoding) if text.strip())
    if _HTML.match(head):
        raise Refusal(source.name, "This is a web page, not a table. The download may have failed: fetch it again.", 1)
    problems: list[Problem] = []
    if _XML.match(head):
        kind, events = "xml", partial(xml_events.events, source, encoding)
    elif not _JSON.match(head):
        return delimited.grids(source, encoding, profile.separator)
    elif _TWO_OBJECTS.match(head):
        kind, events = "jsonl", partial(json_events.line_events, source, encoding, problems)
    else:
        kind, events = "json", partial(json_events.events, source, encoding)
    found = trees.grids(source.name, events, {"format": kind, "encoding": encoding}, profile.record)
    preset = "google-merchant" if kind == "xml" and google.NAMESPACE in head else None
    return [replace(grid, problems=problems, preset=preset) for grid in found]

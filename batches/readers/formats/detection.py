"""Tell a file's format from its bytes, and offer each way to see it as rows."""

import re
from functools import partial

from batches.readers.profiles import Profile
from batches.readers.source import Problem, Refusal, Source

from . import delimited, json_events, trees, workbook, xml_events
from .archives import is_workbook, unpack
from .grid import Grid
from .text import encoding_of, pieces

_XML = re.compile(r"\s*<[?!A-Za-z_]")
_HTML = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[\[\]{"]|$))')


def grids(source: Source, profile: Profile) -> list[Grid]:
    source = unpack(source)
    if is_workbook(source):
        return workbook.grids(source, profile.sheet)

    encoding = encoding_of(source, profile.encoding or xml_events.declared_encoding(source))
    head = next(text for text in pieces(source, encoding) if text.strip())
    if _HTML.match(head):
        raise Refusal(source.name, "This is a web page, not a table. The download may have failed: fetch it again.", 1)
    if _XML.match(head):
        return _tree(source, partial(xml_events.events, source, encoding), "xml", encoding, profile)
    if not _JSON.match(head):
        return delimited.grids(source, encoding, profile.separator)
    if not json_events.is_json_lines(head):
        return _tree(source, partial(json_events.events, source, encoding), "json", encoding, profile)

    problems: list[Problem] = []
    found = _tree(source, partial(json_events.line_events, source, encoding, problems), "jsonl", encoding, profile)
    for grid in found:
        grid.problems = problems
    return found


def _tree(source: Source, events: trees.Events, kind: str, encoding: str, profile: Profile) -> list[Grid]:
    return trees.grids(source.name, events, {"format": kind, "encoding": encoding}, profile.record)

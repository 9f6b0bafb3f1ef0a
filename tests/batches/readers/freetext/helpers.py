import json
from datetime import date

from batches.domain.reconcile import Setting, check_record
from batches.readers.freetext.assembly import assemble
from batches.readers.freetext.pieces import plan_reading
from batches.readers.freetext.prompt import parse_reply
from batches.readers.source import Source

from .server import item, reply

SETTING = Setting(date(2026, 3, 7))
# What docs/examples/record.txt prints.
EXAMPLE = [
    item("A-100", "1.49", "1.69", "1.49", "1.69", "1.69", shelf_confirmed_on="2026-01-12"),
    item("A-200", "2.10", "1.90", "1.90", "1.90", "1.90"),
    item("A-300", "5.80", "6.20", "6.20", "6.02", "6.20", shelf_confirmed_on="2026-03-07"),
    item("A-400", "1.25", "1.35", "1.35", None, "1.35"),
    item("A-500", "1.80", "1.995", "1.99", "2.00", "2.00"),
    item("A-600", "4.40", "4.60", "4.60", "4.60", "3.99", promotions=[{"scope": "digital", "price": "3.99"}]),
]
EMAIL = """\
From: Duty Manager Quillon <quillon@example.com>

Batch PC-77 took effect on 2026-03-07.

A-100 goes from 1.49 to 1.69. The tag says 1.49. It scans at 1.69. Online it is 1.69.

A-200 goes from 2.10 to 1.90, and the tag, the till and the web all show 1.90.

Regards,
Quillon
01632 960123
"""
EMAIL_ITEMS = [item("A-100", "1.49", "1.69", "1.49", "1.69", "1.69"), item("A-200", "2.10", *["1.90"] * 4)]


def planned(text):
    return plan_reading(Source("record.txt", text.encode() if isinstance(text, str) else text), 25)


def sent(text):
    return "\n".join(piece.text for piece in planned(text).pieces)


def read(text, *items, **head):
    return assemble(planned(text), [parse_reply(json.dumps(reply(*items, **head)))])


def checked(text, *items, **head):
    return check_record(read(text, *items, **head).record, SETTING)


def statuses(report):
    return {each.code: each.verdict.status for each in report.items}


def messages(report):
    return " ".join(problem.message for problem in report.problems)


def altered(ref, items=EXAMPLE, **changes):
    return [each | changes if each["item_ref"] == ref else each for each in items]

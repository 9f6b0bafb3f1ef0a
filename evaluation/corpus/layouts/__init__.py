"""Print a built record. The plain reader knows the layout "record" and none of the others."""

from evaluation.corpus.built import BuiltRecord
from evaluation.corpus.chance import Chance
from rulebooks.terms import STAMP_FIELDS

from . import email, record, report, table

LAYOUTS = {"record": record.lines, "report": report.lines, "table": table.lines, "email": email.lines}
# The label fields that a layout has no place for.
UNPRINTED = dict.fromkeys(("table", "email"), ("rulebook_id", *STAMP_FIELDS.values()))


def render(record: BuiltRecord, layout: str = "record") -> str:
    return "".join(f"{line.rstrip()}\n" for line in LAYOUTS[layout](record, Chance(record.print_seed)))

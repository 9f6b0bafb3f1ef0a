"""A finding in the words of a store's staff: what is wrong, and what to do."""

from typing import NamedTuple

from batches.findings.faults import CHARGED
from batches.models import Finding
from rulebooks.measures import per
from rulebooks.terms import Surface

from .rows import FindingRow

_SAYS = {Surface.SHELF: "the tag says", Surface.POS: "the till charges", Surface.DIGITAL: "the web shop shows"}
_FIXES = {
    Surface.SHELF: "Put up a new tag, and enter it in the shelf walk.",
    Surface.POS: "Have the till's price corrected.",
    Surface.DIGITAL: "Have the web shop's price corrected.",
}


class Advice(NamedTuple):
    wrong: str
    steps: list[str]


def advice_on(row: FindingRow) -> Advice:
    finding, at_fault = row.finding, row.finding.surfaces or row.at_fault
    priced = {cell.surface: f"{cell.price}{per(cell.terms.unit)}" for cell in row.cells if cell.price}
    # Where the web shop is right, it only distracts from a difference in the store.
    shown = {s: price for s, price in priced.items() if s is not Surface.DIGITAL or s in at_fault}
    figures_differ = len(set(shown.values())) > 1 and finding.kind != Finding.Kind.RECORD
    wrong = row.fault
    if figures_differ and (finding.kind == Finding.Kind.EXCEPTION or (row.result.overcharge_minor or 0) > 0):
        *others, last = (f"{_SAYS[surface]} {price}" for surface, price in shown.items())
        wrong = f"{', '.join(others)} and {last}.".replace("the", "The", 1)

    if finding.kind == Finding.Kind.RECORD:
        return Advice(wrong, ["Find out why, and have the file that lacks the price sent again."])
    if not finding.store_id:
        return Advice(wrong, ["Head office has it corrected, once for all stores."])
    undecided = figures_differ and not row.expected and len(at_fault) > 1
    steps = (
        ["Find out which price is meant, and have the other corrected."] if undecided else [_FIXES[s] for s in at_fault]
    )
    if CHARGED in row.result.flags and not figures_differ:
        steps = ["Ring it up at a till. Its file has the tag's price, so the till itself may be behind."]
    if finding.overcharging:
        steps.insert(0, "Charge the tag's price until it is put right.")
    if row.overcharged:
        steps.append("See to the refunds below, then resolve this finding.")
    return Advice(wrong, steps)

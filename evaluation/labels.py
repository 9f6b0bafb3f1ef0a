"""A record's labels and a reader's answer, and cases as files.

Both have the shape of `reconcile --format json`. A null says that the record holds no such value.
A field that is left out says nothing, and is not measured.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, StringConstraints, TypeAdapter, ValidationError

from batches.domain.comparison.outcomes import Outcome
from batches.domain.reconcile import Report
from batches.readers.source import Refusal, Source, quoted
from rulebooks.money import Currency
from rulebooks.terms import STAMP_FIELDS, SURFACES, Route, Scope, Status, Surface, Term

Answer = dict[str, Any]
Labels = dict[str, Any]
# What reads a label, and the words for what it must be.
_Kind = tuple[TypeAdapter[Any], str]

PRICE_FIELDS = {surface: f"{surface}_price" for surface in SURFACES}
# Cells are what a reader copies out. `item_ref` is none: it is how an item is found.
BATCH_CELLS = ("batch_ref", "effective_from", "rulebook_id", "batch_note")
ITEM_CELLS = (
    "description",
    "previous_price",
    "batch_price",
    *PRICE_FIELDS.values(),
    *STAMP_FIELDS.values(),
    "promotion_scope",
    "promotion_price",
)
RECORD_SUFFIXES = (".txt", ".eml")


class Case(NamedTuple):
    """A record, as the bytes that a reader is given, and what is true of it."""

    name: str
    data: bytes
    labels: Labels
    suffix: str = ".txt"

    @property
    def source(self) -> Source:
        return Source(self.name + self.suffix, self.data)


def answer_of(report: Report) -> Answer:
    return {
        "batch_ref": report.batch and report.batch.reference,
        "effective_from": iso(report.batch.effective_from if report.batch else None),
        "rulebook_id": report.rulebook_id,
        "batch_note": report.note,
        "route": report.summary.route.value,
        "items": [_item_answer(checked, report.currency) for checked in report.items],
    }


def _item_answer(checked: Outcome, currency: Currency) -> dict[str, Any]:
    facts, verdict = checked.facts, checked.verdict
    return {
        "item_ref": checked.code,
        "description": checked.description or None,
        "previous_price": currency.format(facts.previous),
        "batch_price": currency.format(facts.batch),
        "shelf_price": currency.format(facts.shelf),
        "pos_price": currency.format(facts.pos),
        "digital_price": currency.format(facts.digital),
        **{
            field: iso(seen.stamped_on) if (seen := checked.seen.get(surface)) else None
            for surface, field in STAMP_FIELDS.items()
        },
        "promotion_scope": (verdict.promotion.scope if verdict.promotion else Scope.NONE).value,
        "promotion_price": currency.format(verdict.promotion.price) if verdict.promotion else None,
        "divergence": verdict.status.value,
        "worst_gap_minor": verdict.worst_gap_minor,
        "surfaces_at_issue": [surface.value for surface in verdict.surfaces_at_issue],
    }


def route_of(statuses: set[str]) -> Route:
    """Written apart from the product's own routing, which labels are there to check."""
    if statuses & {Status.DIVERGED, Status.NOT_DETERMINABLE}:
        return Route.DECIDE
    return Route.RETRY if Status.NOT_PROPAGATED in statuses else Route.CLEAR


def iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def load_cases(folder: Path) -> list[Case]:
    """Each NAME.txt or NAME.eml with its NAME.json. Half a pair is refused, so that no case drops out unseen."""
    try:
        suffixes = (*RECORD_SUFFIXES, ".json")
        paths = sorted(p for p in folder.iterdir() if p.suffix in suffixes and not p.name.startswith("."))
    except OSError as error:
        message = f"The folder cannot be read ({error.strerror}). Name a folder of NAME.txt and NAME.json files."
        raise Refusal(str(folder), message) from None
    if not paths:
        message = "The folder has no records. Put each in NAME.txt or NAME.eml, with its labels in NAME.json."
        raise Refusal(str(folder), message)
    for path in paths:
        records = [record for record in map(path.with_suffix, RECORD_SUFFIXES) if record.exists()]
        if len(records) > 1:
            raise Refusal(str(records[0]), f"{records[1].name} would share its labels. Rename one of them.")
        partner = path.with_suffix(".json") if path.suffix != ".json" else next(iter(records), path.with_suffix(".txt"))
        if not partner.exists():
            raise Refusal(str(path), f"There is no {partner.name} beside it. Add that file, or move this one away.")
    return [
        Case(path.stem, _opened(path).data, read_labels(_opened(path.with_suffix(".json"))), path.suffix)
        for path in paths
        if path.suffix in RECORD_SUFFIXES
    ]


def _opened(path: Path) -> Source:
    try:
        return Source(str(path), path.read_bytes())
    except OSError as error:
        raise Refusal(str(path), f"The file cannot be read ({error.strerror}).") from None


def write_cases(cases: Iterable[Case], folder: Path) -> None:
    """The folder must be new or empty: other files there could be someone's own labels."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise Refusal(str(folder), "The folder is not empty. Name a new or an empty one.")
        for case in cases:
            (folder / case.source.name).write_bytes(case.data)
            (folder / f"{case.name}.json").write_bytes(f"{json.dumps(case.labels, indent=2)}\n".encode())
    except OSError as error:
        raise Refusal(str(folder), f"The folder cannot be written ({error.strerror}). Name another.") from None


def digest(cases: Iterable[Case]) -> str:
    """SHA-256 of the names, records and labels, whatever the order of the cases or the spacing of their JSON."""
    entries = (
        json.dumps([case.name, hashlib.sha256(case.data).hexdigest(), case.labels], sort_keys=True) for case in cases
    )
    return hashlib.sha256("\n".join(sorted(entries)).encode()).hexdigest()


def read_labels(source: Source) -> Labels:
    try:
        # Numbers keep their digits, or 6.20 would become 6.2.
        return _labels(json.loads(source.data, parse_float=str, parse_int=str, object_pairs_hook=_without_repeats))
    except json.JSONDecodeError as error:
        raise Refusal(source.name, f"This is not JSON ({error.msg}). Mend that line.", error.lineno) from None
    except UnicodeDecodeError:
        raise Refusal(source.name, "The file is not Unicode text. Save it as UTF-8.") from None
    except RecursionError:
        raise Refusal(source.name, "The JSON is nested too deeply to be labels.") from None
    except ValueError as error:
        raise Refusal(source.name, str(error)) from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if repeated := [name for name, times in Counter(name for name, _ in pairs).items() if times > 1]:
        raise ValueError(f"{quoted(repeated[0])} is given twice in one object. Keep one.")
    return dict(pairs)


def _labels(document: object) -> Labels:
    if not isinstance(document, dict) or not isinstance(rows := document.pop("items", []), list):
        raise ValueError(
            'Labels must be one object, such as {"items": [{"item_ref": "A-1", "divergence": "aligned"}]}.'
        )
    # Corrected output of `reconcile` has more fields than are graded. Anywhere else, an unknown field is a slip.
    from_reconcile = "problems" in document
    labels = _fields(document, _BATCH_KINDS, "", from_reconcile)
    items = {}
    for position, row in enumerate(rows, 1):
        if not isinstance(row, dict) or not isinstance(ref := row.get("item_ref"), str) or not ref.strip():
            raise ValueError(f'Item {position} has no "item_ref". Each item must be an object with one.')
        if ref in items:
            raise ValueError(f"The item {quoted(ref)} is labelled twice. Keep one.")
        items[ref] = _fields(row, _ITEM_KINDS, f"Item {quoted(ref)}: ", from_reconcile)
    if not labels and not items:
        raise ValueError('Nothing is labelled. Give at least a "route" or one item.')
    return {**labels, "items": list(items.values())} if items else labels


def _fields(given: dict[str, Any], kinds: dict[str, _Kind], where: str, skip_unknown: bool) -> dict[str, Any]:
    fields = {}
    for name, value in given.items():
        if name in kinds:
            kind, wanted = kinds[name]
            try:
                fields[name] = kind.validate_python(value)
            except ValidationError:
                raise ValueError(f'{where}"{name}" must be {wanted}.') from None
        elif not skip_unknown:
            alike = get_close_matches(name, [*kinds, "items"], n=1)
            way_out = f'Write "{alike[0]}", or remove it.' if alike else "Remove it."
            raise ValueError(f"{where}{quoted(name)} is not a field that is graded. {way_out}")
    return fields


def _matching(pattern: str, wanted: str, convert: Callable[[str], object] = str) -> _Kind:
    text = Annotated[str, StringConstraints(pattern=f"^(?s:{pattern})$"), AfterValidator(convert)]
    return TypeAdapter(text | None), f"{wanted}, or null"


def _one_of(terms: type[Term]) -> _Kind:
    return TypeAdapter(terms), f"one of {', '.join(terms)}"


_TEXT = _matching(".*", "text")
_PRICE = _matching(r"[0-9]+(\.[0-9]+)?", 'a price such as "6.20"')
_DATE = _matching(r"\d{4}-\d\d-\d\d", "a date written yyyy-mm-dd", lambda text: str(date.fromisoformat(text)))
_SURFACES = Annotated[list[Surface], AfterValidator(lambda named: [each for each in SURFACES if each in named])]
_BATCH_KINDS = {**dict.fromkeys(BATCH_CELLS, _TEXT), "effective_from": _DATE, "route": _one_of(Route)}
_ITEM_KINDS = {
    "item_ref": _TEXT,
    "description": _TEXT,
    **dict.fromkeys(("previous_price", "batch_price", *PRICE_FIELDS.values(), "promotion_price"), _PRICE),
    **dict.fromkeys(STAMP_FIELDS.values(), _DATE),
    "promotion_scope": _one_of(Scope),
    "divergence": _one_of(Status),
    "worst_gap_minor": _matching("[0-9]+", "a whole number of minor units", int),
    "surfaces_at_issue": (TypeAdapter(_SURFACES), f"a list drawn from {', '.join(SURFACES)}"),
}

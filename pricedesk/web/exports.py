"""Lists as CSV or XLSX, for people with spreadsheets."""

import calendar
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from itertools import chain
from operator import attrgetter, methodcaller
from typing import Any, TypeVar

import xlsxwriter
from django.db.models import Model, QuerySet
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from batches.lib.bulk import chunked
from batches.models import Batch, FileProblem, Finding, Item, Store
from batches.selectors.asides import Aside, Source
from batches.selectors.batches import batch_summaries
from batches.selectors.check_items import CheckItems
from batches.selectors.items import ItemHistory
from batches.selectors.rows import FindingRow, ItemRow, finding_rows, with_parts
from batches.selectors.scorecards import COUNTS, Scorecard
from pricedesk.cli.printing import csv_lines, inert
from rulebooks.measures import in_words
from rulebooks.price_wording import terms_as_text
from rulebooks.terms import Surface

FORMATS = ("csv", "xlsx")
_SHEET_ROWS = 1_048_575
_MONTHS = "|".join(f"{name}|{name[:3]}" for name in calendar.month_name[1:])
# What a spreadsheet would turn into a number, a date, a time or a truth, and then print otherwise.
_FRAGILE = re.compile(
    rf"""
    (?! (?: 0 | [1-9]\d{{0,10}} ) \Z )  # A short whole number survives.
    (?= \D*\d )
    (?: [\d .,:/%()+$€£¥-] | (?<=[\d.]) [et] (?=[\d+-]) | [ap]m? \Z | sept | {_MONTHS} ){{1,250}}
    | true | false
    """,
    re.IGNORECASE | re.VERBOSE,
)

M = TypeVar("M", bound=Model)
# A column is a dotted path from the row, or a function of it.
Column = str | Callable[[Any], object]
Columns = Mapping[str, Column]


def _named(*names: str, of: str = "") -> dict[str, Column]:
    return {name: f"{of}.{name}" if of else name for name in names}


def _cell(row: object, column: Column) -> Any:
    """A path that meets None gives an empty cell."""
    if callable(column):
        return column(row)
    return reduce(lambda value, name: None if value is None else getattr(value, name), column.split("."), row)


def _figure(column: Column) -> Column:
    return lambda row: Decimal(text) if (text := _cell(row, column)) else None


def _price(name: str) -> Column:
    return _figure(methodcaller("price", name))


def _local(column: Column, store: Store | None = None) -> Column:
    return lambda row: (moment := _cell(row, column)) and moment.astimezone((store or row.store).zone)


def _terms_on(surface: Surface) -> Column:
    return lambda row: terms_as_text(row.terms_on(surface), row.store.money)


def _yes_or_no(holds: object) -> str:
    return "yes" if holds else "no"


def _amount(column: Column, store: Store) -> Column:
    return _figure(lambda row: store.money.format(_cell(row, column)))


def _if_found(column: Column, otherwise: object = None) -> Column:
    return lambda row: _cell(row, column) if isinstance(row, FindingRow) else otherwise


_SURFACE_PRICES = ("shelf_price", "pos_price", "digital_price")
_ITEM: dict[str, Column] = {
    "store": "store.code",
    "batch_ref": "batch.reference",
    **_named("item_ref", "description"),
    "currency": "store.currency",
    **{name: _price(name) for name in ("previous_price", "batch_price", *_SURFACE_PRICES)},
    "tag_source": "tag_source",
    "promotion_price": _price("promotion_price"),
    "divergence": "result.status",
    "surfaces_at_issue": "at_fault",
    **_named("worst_gap_minor", "overcharge_minor", "flags", "reason", of="result"),
}
# They come last, so that the other columns keep their places.
_TERMS: dict[str, Column] = {
    "batch_unit": lambda row: in_words(row.batch_unit),
    **{f"{surface}_terms": _terms_on(surface) for surface in Surface},
}
_CHECKED_ITEM: Columns = _ITEM | {"stage": "stage", "route": "check.route"} | _TERMS
_FINDING: Columns = _ITEM | {
    "store": lambda row: row.store_codes if isinstance(row, FindingRow) else row.store.code,
    "finding": _if_found("finding.pk"),
    "list": _if_found("finding.kind"),
    "state": _if_found("finding.state", "waiting"),
    **{name: _if_found(f"finding.{name}") for name in ("owner", "incident")},
    **{name: _if_found(_local(f"finding.{name}")) for name in ("opened_at", "due_at", "closed_at")},
    **_TERMS,
    "direction": _if_found("finding.direction"),
    "repeat": _if_found(lambda row: _yes_or_no(row.finding.is_repeat)),
    "scored": _if_found(lambda row: _yes_or_no(row.finding.is_scored)),
    "overcharged_total_minor": _if_found("overcharged.total_minor"),
    "estimated_daily_cost_minor": _if_found("daily_cost_minor"),
}
_PROBLEM: Columns = {"file": "file.name", **_named("line", "message")}
_BATCH: Columns = {
    "batch_ref": "batch.reference",
    "effective_from": "batch.effective_on",
    "items": "batch.item_count",
    **_named("stores", "route", "exceptions", "records_to_open", "unsettled_findings", "cleared_on_unconfirmed_tags"),
}
UPLOADS: Columns = {
    "upload": "pk",
    "files": lambda upload: ", ".join(file.name for file in upload.files.all()),
    "stores": lambda upload: [store.code for store in upload.stores.all()],
    "sent_by": lambda upload: upload.sent_by or upload.feed,
    "received_at_utc": "received_at",
    **_named("state", "error"),
}
LLM_CALLS: Columns = {
    "started_at_utc": "started_at",
    "upload": "upload_id",
    **_named("provider", "model", "outcome", "error", "input_tokens", "output_tokens", "milliseconds"),
    "cost": lambda call: None if call.cost is None else Decimal(call.cost_text),
    "currency": "currency",
}
RISES: Columns = {
    "store": "store.code",
    "date": "day",
    **_named("item_ref", "description", "unit"),
    "currency": "store.currency",
    "baseline": _figure(lambda rise: rise.store.money.format(rise.baseline)),
    "price": _figure(lambda rise: rise.store.money.format(rise.price)),
    **_named("rise_pct", "severity"),
    "cycling": lambda rise: _yes_or_no(rise.cycling),
    "batch_ref": "batch.reference",
    **_named("acknowledged_by", "note"),
}
WALK: Columns = {
    "aisle": "aisle",
    **_named("item_ref", "description", of="row"),
    "expected_price": _figure("expected"),
    "shelf_price": _figure(lambda stop: stop.row.price("shelf_price")),
    "tag_source": "row.tag_source",
    "finding": "finding_id",
    "shelf_terms": lambda stop: _cell(stop.row, _terms_on(Surface.SHELF)),
}
NOT_COMPARED: Columns = _named("item_ref", "description", "why") | {name: _figure(name) for name in _SURFACE_PRICES}
ESTATE: Columns = {
    "store": "store.code",
    **_named("name", "region", of="store"),
    "readiness": "readiness",
    "reasons": lambda status: "; ".join(reason.text for reason in status.reasons),
    **{
        name: (lambda status, name=name: status.counts[name])
        for name in ("overcharges", "exceptions", "records", "advisories", "claimed", "overdue")
    },
    **_named("items", "compared", of="coverage"),
}


def refund_columns(store: Store) -> Columns:
    return {
        "store": lambda _: store.code,
        "item_ref": "code",
        "sold_on": "sold_on",
        "sold_at": _local("sold_at", store),
        "receipt": "receipt",
        "quantity": _figure("quantity_text"),
        "currency": lambda _: store.currency,
        **{name: _amount(name, store) for name in ("paid", "tag_price")},
        "overcharged": _amount(lambda line: line.excess_minor * store.money.minor_unit, store),
        "finding": "finding_id",
        "file": "file.name",
        "line": "line",
        "sha256": "file.sha256",
    }


def audit_columns(store: Store) -> Columns:
    """The till's price is left out until the audit is over."""
    return {
        "audit": "audit_id",
        **_named("seed", "result", of="audit"),
        "item_ref": "code",
        **_named("description", "aisle"),
        "outcome": "shown_outcome",
        "tag_price": _amount("tag_price", store),
        "till_price": _amount("shown_till_price", store),
        "till_source": lambda item: (item.entered and ("rang" if item.rang else "file")) or None,
        "replaces": "replaces.code",
        "seen_by": lambda item: item.look.seen_by if item.entered else None,
        "seen_at": _local(lambda item: item.look.seen_at if item.entered else None, store),
        **_named("times_entered", "withdrawn"),
    }


def action_columns(store: Store) -> Columns:
    return {
        "finding": "finding_id",
        "item_ref": "finding.product.code",
        "at": _local("at", store),
        **_named("kind", "actor"),
        "note": "text",
    }


def stated_price_columns(store: Store) -> Columns:
    return {
        "item_ref": "code",
        "surface": "surface",
        "currency": lambda _: store.currency,
        "price": _amount("price", store),
        "terms": lambda row: terms_as_text(row.terms, store.money),
        "from": _local("since", store),
        "to": _local("until", store),
        "file": "capture.file.name",
        "line": "line",
        "sha256": "capture.file.sha256",
        "received_at": _local("capture.received_at", store),
        "seen_by": "seen_by",
    }


def export_scorecard(card: Scorecard, file_format: str) -> HttpResponseBase:
    """Each currency has a column of its own."""
    columns: Columns = {
        card.by: "name",
        "from": lambda _: card.period.first,
        "to": lambda _: card.period.last,
        "stores": lambda score: len(score.stores),
        **{name: (lambda score, name=name: score.counts[name]) for name in COUNTS},
        "wrong_per_thousand": _figure(lambda score: _text(score.wrong_per_thousand)),
        "hours_to_fix": _figure(lambda score: _text(score.hours_to_fix)),
        **{f"overcharged_{code}": _overcharged_in(code) for code in card.total.overcharged},
    }
    return export(f"scorecard {card.period.first} {card.period.last}", columns, card.rows, file_format)


def _overcharged_in(currency: str) -> Column:
    return _figure(lambda score: score.overcharged.get(currency))


def _text(figure: float | None) -> str:
    return "" if figure is None else str(figure)


def pages_of(rows: QuerySet[M], size: int = 500) -> Iterator[list[M]]:
    """In their order, fetched by key. A transaction pooler would cut the cursor of `.iterator()` short.

    The keys are read first, so a row whose place changes meanwhile is neither skipped nor repeated.
    """
    for keys in chunked(rows.values_list("pk", flat=True), size):
        found = rows.order_by().in_bulk(keys)
        yield [found[key] for key in keys if key in found]


def export_rows(name: str, columns: Columns, rows: QuerySet[Any], file_format: str) -> HttpResponseBase:
    return export(name, columns, chain.from_iterable(pages_of(rows)), file_format)


def export_findings(
    findings: QuerySet[Finding], stores: QuerySet[Store], waiting: Iterable[ItemRow], file_format: str
) -> HttpResponseBase:
    """Overcharges that are `waiting` for another file come first. They have no finding yet."""
    rows = (row for chunk in pages_of(with_parts(findings)) for row in finding_rows(chunk, stores))
    return export("findings", _FINDING, chain(waiting, rows), file_format)


def export_items(of_check: CheckItems, items: QuerySet[Item], file_format: str) -> HttpResponseBase:
    check, rows = of_check.check, (row for chunk in pages_of(items) for row in of_check.rows(chunk))
    return export(f"{check.batch.reference} {check.store.code}", _CHECKED_ITEM, rows, file_format)


def export_batches(batches: QuerySet[Batch], stores: QuerySet[Store], file_format: str) -> HttpResponseBase:
    rows = (summary for chunk in pages_of(batches, 50) for summary in batch_summaries(chunk, stores))
    return export("batches", _BATCH, rows, file_format)


def export_problems(problems: QuerySet[FileProblem], file_format: str) -> HttpResponseBase:
    return export_rows("problems", _PROBLEM, problems.select_related("file"), file_format)


def export_history(history: ItemHistory, day: date | None, file_format: str) -> HttpResponseBase:
    store = history.store
    columns: Columns = {
        "item_ref": lambda _: history.code,
        "surface": "surface",
        "price": _figure(lambda row: store.money.format(row.price)),
        "from": _local("valid_from", store),
        "to": _local("valid_to", store),
        "known_since": _local("known_since", store),
        "file": "capture.file.name",
        "line": "line",
        "source": lambda row: row.source if isinstance(row, Aside) else Source.FILE,
        "seen_by": lambda row: row.seen_by if isinstance(row, Aside) else None,
        "terms": lambda row: None if isinstance(row, Aside) else terms_as_text(row.price_terms, store.money),
    }
    rows = sorted([*history.held_on(day), *history.asides(day)], key=attrgetter("valid_from"))
    return export(f"prices {history.code} {store.code} {day or ''}", columns, rows, file_format)


def export(name: str, columns: Columns, rows: Iterable[object], file_format: str) -> HttpResponseBase:
    filename = f"{slugify(name) or 'export'}.{file_format}"
    cells = ([_cell(row, column) for column in columns.values()] for row in rows)
    if file_format == "xlsx":
        return FileResponse(_workbook(list(columns), cells), as_attachment=True, filename=filename)
    # The byte-order mark tells Excel that this is UTF-8.
    lines = chain("\ufeff", csv_lines(chain([list(columns)], (map(_csv_cell, row) for row in cells))))
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(map("".join, chunked(lines)), content_type="text/csv; charset=utf-8", headers=headers)


def _csv_cell(cell: object) -> object:
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "seconds")
    cell = inert(str(cell) if isinstance(cell, Model) else cell)
    return f'="{cell}"' if isinstance(cell, str) and _FRAGILE.fullmatch(cell) else cell


def _workbook(headers: Sequence[str], rows: Iterator[list[object]]) -> Any:
    """A ZIP cannot be sent before it ends, so rows go to disk one at a time and the file streams from there."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        bold, text, moment = map(
            book.add_format, ({"bold": True}, {"num_format": "@"}, {"num_format": "yyyy-mm-dd hh:mm"})
        )
        decimals = [book.add_format({"num_format": f"0.{'0' * n}".rstrip(".")}) for n in range(7)]

        def new_sheet() -> Any:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(headers), 16)
            sheet.write_row(0, 0, headers, bold)
            return sheet

        sheet = new_sheet()
        for index, row in enumerate(rows):
            if index and not index % _SHEET_ROWS:
                sheet = new_sheet()
            for column, cell in enumerate(row):
                at = index % _SHEET_ROWS + 1, column
                if isinstance(cell, datetime):
                    sheet.write_datetime(*at, cell, moment)
                elif isinstance(cell, Decimal | int):
                    sheet.write_number(*at, cell, decimals[len(str(cell).partition(".")[2])])
                elif cell:
                    sheet.write_string(*at, " ".join(cell) if isinstance(cell, list | tuple) else str(cell), text)
    file.seek(0)
    return file

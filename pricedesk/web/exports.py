"""Lists as CSV or XLSX, for people with spreadsheets."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import xlsxwriter
from django.db.models import Model, QuerySet
from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from batches.lib.bulk import chunked
from batches.models import Batch, FileProblem, Finding, Item, Store
from batches.selectors.batches import batch_summaries
from batches.selectors.check_items import CheckItems
from batches.selectors.items import ItemHistory
from batches.selectors.rows import FindingRow, ItemRow, finding_rows, with_parts
from pricedesk.cli.printing import csv_lines, inert

FORMATS = ("csv", "xlsx")
_SHEET_ROWS = 1_048_575
# Digits that a spreadsheet would strip of zeros, or round.
_FRAGILE_CODE = re.compile(r"0[0-9]+|[0-9]{12,}|[0-9]+[eE][0-9]+")

M = TypeVar("M", bound=Model)
Columns = dict[str, Callable[[Any], object]]


def _attributes(*names: str) -> Columns:
    return {name: attrgetter(name) for name in names}


def _price(name: str) -> Callable[[ItemRow], Decimal | None]:
    return lambda row: Decimal(text) if (text := row.price(name)) else None


def _verdict(name: str) -> Callable[[ItemRow], object]:
    return lambda row: getattr(row.result, name, None)


def _local(name: str) -> Callable[[FindingRow], object]:
    return lambda row: (moment := getattr(row.finding, name)) and moment.astimezone(row.store.zone)


def _if_found(cell: Callable[[FindingRow], object], otherwise: object) -> Callable[[ItemRow], object]:
    return lambda row: cell(row) if isinstance(row, FindingRow) else otherwise


_ITEM: Columns = {
    "store": lambda row: row.store.code,
    "batch_ref": lambda row: row.batch and row.batch.reference,
    "item_ref": lambda row: row.item_ref,
    "description": lambda row: row.description,
    "currency": lambda row: row.store.currency,
    **{name: _price(name) for name in ("previous_price", "batch_price", "shelf_price", "pos_price", "digital_price")},
    "tag_source": lambda row: row.tag_source,
    "promotion_price": _price("promotion_price"),
    "divergence": _verdict("status"),
    "surfaces_at_issue": lambda row: row.at_fault,
    **{name: _verdict(name) for name in ("worst_gap_minor", "overcharge_minor", "flags", "reason")},
}
_CHECKED_ITEM: Columns = _ITEM | {"stage": lambda row: row.stage, "route": lambda row: row.check.route}
_OF_A_FINDING: Columns = {
    "finding": lambda row: row.finding.pk,
    "list": lambda row: row.finding.kind,
    "state": lambda row: row.finding.state,
    "owner": lambda row: row.finding.owner and str(row.finding.owner),
    "incident": lambda row: row.finding.incident and str(row.finding.incident),
    **{name: _local(name) for name in ("opened_at", "due_at", "closed_at")},
}
_FINDING: Columns = (
    _ITEM
    | {name: _if_found(cell, "waiting" if name == "state" else None) for name, cell in _OF_A_FINDING.items()}
    | {"store": lambda row: row.store_codes if isinstance(row, FindingRow) else row.store.code}
)
_PROBLEM: Columns = {"file": lambda p: p.file.name, "line": lambda p: p.line, "message": lambda p: p.message}
_BATCH: Columns = {
    "batch_ref": attrgetter("batch.reference"),
    "effective_from": lambda summary: summary.batch.effective_on.isoformat(),
    "items": attrgetter("batch.item_count"),
    "stores": attrgetter("stores"),
    **_attributes("route", "exceptions", "records_to_open", "unsettled_findings", "cleared_on_unconfirmed_tags"),
}
UPLOADS: Columns = {
    "upload": attrgetter("pk"),
    "files": lambda upload: ", ".join(file.name for file in upload.files.all()),
    "stores": lambda upload: [store.code for store in upload.stores.all()],
    "sent_by": lambda upload: str(upload.sent_by or upload.feed or ""),
    "received_at_utc": attrgetter("received_at"),
    **_attributes("state", "error"),
}
LLM_CALLS: Columns = {
    "started_at_utc": attrgetter("started_at"),
    "upload": attrgetter("upload_id"),
    **_attributes("provider", "model", "outcome", "error", "input_tokens", "output_tokens", "milliseconds"),
    "cost": lambda call: None if call.cost is None else Decimal(call.cost_text),
    "currency": attrgetter("currency"),
}
RISES: Columns = {
    "store": attrgetter("store.code"),
    "date": lambda rise: rise.day.isoformat(),
    **_attributes("item_ref", "description", "unit"),
    "currency": attrgetter("store.currency"),
    "baseline": lambda rise: Decimal(rise.store.money.format(rise.baseline)),
    "price": lambda rise: Decimal(rise.store.money.format(rise.price)),
    **_attributes("rise_pct", "severity"),
    "cycling": lambda rise: "yes" if rise.cycling else "no",
    "batch_ref": lambda rise: rise.batch and rise.batch.reference,
    "acknowledged_by": lambda rise: rise.acknowledged_by and str(rise.acknowledged_by),
    "note": attrgetter("note"),
}
WALK: Columns = {
    "aisle": lambda stop: stop.aisle,
    "item_ref": lambda stop: stop.row.item_ref,
    "description": lambda stop: stop.row.description,
    "expected_price": lambda stop: stop.expected and Decimal(stop.expected),
    "shelf_price": lambda stop: _price("shelf_price")(stop.row),
    "tag_source": lambda stop: stop.row.tag_source,
    "finding": lambda stop: stop.finding_id,
}
NOT_COMPARED: Columns = {
    **_attributes("item_ref", "description", "why"),
    **{
        name: (lambda item, name=name: (text := getattr(item, name)) and Decimal(text))
        for name in ("shelf_price", "pos_price", "digital_price")
    },
}
ESTATE: Columns = {
    "store": lambda status: status.store.code,
    "name": lambda status: status.store.name,
    "region": lambda status: status.store.region,
    "readiness": lambda status: status.readiness,
    "reasons": lambda status: "; ".join(reason.text for reason in status.reasons),
    **{
        name: (lambda status, name=name: status.counts[name])
        for name in ("overcharges", "exceptions", "records", "advisories", "claimed", "overdue")
    },
    "items": attrgetter("coverage.items"),
    "compared": attrgetter("coverage.compared"),
}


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


def export_history(history: ItemHistory, file_format: str) -> HttpResponseBase:
    store = history.store
    columns: Columns = {
        "item_ref": lambda _: history.code,
        "surface": attrgetter("surface"),
        "price": lambda state: (text := store.money.format(state.price)) and Decimal(text),
        "from": lambda state: state.valid_from.astimezone(store.zone),
        "to": lambda state: state.valid_to and state.valid_to.astimezone(store.zone),
        "known_since": lambda state: state.capture.received_at.astimezone(store.zone),
        "file": attrgetter("capture.file.name"),
        "line": attrgetter("line"),
    }
    return export(f"prices {history.code} {store.code}", columns, history.states, file_format)


def export(name: str, columns: Columns, rows: Iterable[object], file_format: str) -> HttpResponseBase:
    filename = f"{slugify(name) or 'export'}.{file_format}"
    cells = ([cell(row) for cell in columns.values()] for row in rows)
    if file_format == "xlsx":
        return FileResponse(_workbook(list(columns), cells), as_attachment=True, filename=filename)
    # The byte-order mark tells Excel that this is UTF-8.
    lines = chain("\ufeff", csv_lines(chain([list(columns)], (map(_csv_cell, row) for row in cells))))
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return StreamingHttpResponse(map("".join, chunked(lines)), content_type="text/csv; charset=utf-8", headers=headers)


def _csv_cell(cell: object) -> object:
    if isinstance(cell, datetime):
        return cell.isoformat(" ", "seconds")
    cell = inert(cell)
    return f'="{cell}"' if isinstance(cell, str) and _FRAGILE_CODE.fullmatch(cell) else cell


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

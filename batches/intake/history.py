"""Store imported past prices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from batches import jobs
from batches.domain.history.series import one_a_day, series_of
from batches.jobs.rises import request_judging
from batches.lib import bulk
from batches.models import Job, PastPrice, SalesFile, SourceFile, Store
from batches.readers.tables.history import HistoryRow, Reduction


@dataclass
class HistoryDraft:
    file: SourceFile
    rows: list[HistoryRow]
    stores: Sequence[Store]
    reductions: Sequence[Reduction] = ()

    @cached_property
    def sales(self) -> list[HistoryRow]:
        return [row for row in self.rows if row.paid]

    def days(self) -> dict[tuple[str, str, date], dict[str, Any]]:
        """The fields of a PastPrice for each item, unit and day."""
        names = {row.item_ref: row.description for row in self.rows if row.description}
        sold = Counter[tuple[str, str, date]]()
        for sale in self.sales:
            sold[sale.item_ref, sale.unit, sale.day] += sale.quantity or 0
        return {
            (ref, unit, point.day): {
                "item_ref": ref,
                "unit": unit,
                "description": names.get(ref, ""),
                "quantity": sold.get((ref, unit, point.day)),
                **point._asdict(),
            }
            for (_, ref, unit), points in series_of(row._replace(store="") for row in self.rows).items()
            for point in one_a_day(points)
        }


def save_history(draft: HistoryDraft, *, replace: bool = True) -> int:
    """Return how many days' prices it holds. Files may overlap: with `replace`, its day ousts another file's."""
    days = draft.days()
    refs = sorted({ref for ref, _, _ in days})
    for store in draft.stores:
        stored = PastPrice.objects.filter(store=store, item_ref__in=bulk.among(refs))
        taken = {(ref, unit, day): pk for pk, ref, unit, day in stored.values_list("pk", "item_ref", "unit", "day")}
        if replace:
            PastPrice.objects.filter(pk__in=bulk.among(taken[day] for day in taken.keys() & days.keys())).delete()
        rows = (row for day, row in days.items() if replace or day not in taken)
        bulk.insert(PastPrice, rows, store_id=store.pk, file_id=draft.file.pk)
    request_judging([store.pk for store in draft.stores], refs)
    return len(days)


def save_sales(draft: HistoryDraft) -> None:
    if days := [sale.day for sale in draft.sales]:
        span = {"first_day": min(days), "last_day": max(days)}
        SalesFile.objects.bulk_create(SalesFile(file=draft.file, store=store, **span) for store in draft.stores)
        jobs.request(Job.Kind.JUDGE_SALES, [draft.file.pk])

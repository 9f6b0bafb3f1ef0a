"""Store imported past prices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from typing import Any

from batches import jobs
from batches.domain.history.series import one_a_day, series_of
from batches.jobs.rises import request_judging
from batches.jobs.sales import request_sales_judging
from batches.lib import bulk, clock
from batches.models import ItemSales, Job, NegativeLine, PastPrice, SalesFile, SourceFile, Store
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
        return {
            (ref, unit, point.day): {
                "item_ref": ref,
                "unit": unit,
                "description": names.get(ref, ""),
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
    days, since = sorted({sale.day for sale in draft.sales}), clock.now().date() - ItemSales.KEPT_FOR
    for store in draft.stores:
        _save_reductions(draft, store)
        if days:
            listed = [day.isoformat() for day in days]
            sales = SalesFile.objects.create(file=draft.file, store=store, last_day=days[-1], days=listed)
            ItemSales.objects.filter(store=store, day__lt=since).delete()
            bulk.insert(ItemSales, _by_item_and_day(draft.sales, since), store_id=store.pk, sales_file_id=sales.pk)
            jobs.request(Job.Kind.JUDGE_SALES, [draft.file.pk])


def _save_reductions(draft: HistoryDraft, store: Store) -> None:
    bulk.insert(NegativeLine, (each._asdict() for each in draft.reductions), store_id=store.pk, file_id=draft.file.pk)
    reduced = {(each.item_ref, each.day) for each in draft.reductions}
    owed = store.overcharges.paid().filter(sold_on__in={day for _, day in reduced}).values_list("code", "sold_on")
    if bearing := reduced.intersection(owed):
        request_sales_judging([store], clock.local_moment(min(day for _, day in bearing), store.zone))


def _by_item_and_day(sales: list[HistoryRow], since: date) -> Iterator[dict[str, Any]]:
    grouped = defaultdict(list)
    for sale in (sale for sale in sales if sale.day >= since):
        grouped[sale.item_ref, sale.unit, sale.day].append(sale)
    for (code, unit, day), lines in grouped.items():
        yield {
            "code": code,
            "unit": unit,
            "day": day,
            "first_at": min(line.at.time() if line.at else time.min for line in lines),
            "last_at": max(line.at.time() if line.at else time.max for line in lines),
            "quantity": sum(line.quantity or 0 for line in lines),
        }

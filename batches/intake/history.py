"""Store imported past prices."""

from collections.abc import Sequence
from dataclasses import dataclass

from batches.domain.history.series import one_a_day, series_of
from batches.jobs.rises import request_judging
from batches.lib import bulk
from batches.models import PastPrice, SourceFile, Store
from batches.readers.tables.history import HistoryRow


@dataclass
class HistoryDraft:
    file: SourceFile
    rows: list[HistoryRow]
    stores: Sequence[Store]


def save_history(draft: HistoryDraft) -> int:
    """Return how many days' prices it holds. Files may overlap: the later one's day replaces the earlier's."""
    names = {row.item_ref: row.description for row in draft.rows if row.description}
    days = {
        (key.item_ref, key.unit, point.day): point
        for key, points in series_of(row._replace(store="") for row in draft.rows).items()
        for point in one_a_day(points)
    }
    refs = sorted({ref for ref, _, _ in days})
    rows = [
        {"item_ref": ref, "unit": unit, "description": names.get(ref, ""), **point._asdict()}
        for (ref, unit, _), point in days.items()
    ]
    for store in draft.stores:
        stored = PastPrice.objects.filter(store=store, item_ref__in=bulk.among(refs))
        replaced = (pk for pk, *day in stored.values_list("pk", "item_ref", "unit", "day") if tuple(day) in days)
        PastPrice.objects.filter(pk__in=bulk.among(replaced)).delete()
        bulk.insert(PastPrice, rows, store_id=store.pk, file_id=draft.file.pk)
    request_judging([store.pk for store in draft.stores], refs)
    return len(days)

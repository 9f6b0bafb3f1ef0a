"""Ask for items' price history to be searched for rises."""

from collections.abc import Collection, Iterable

from batches.lib import bulk
from batches.models import CyclingMark, Job, SeriesToJudge

from .queue import request


def request_judging(store_ids: Iterable[int], item_refs: Collection[str], *, wake: bool = True) -> None:
    """An empty reference means every item."""
    stores = sorted(store_ids) if item_refs else []
    bulk.insert(SeriesToJudge, ({"store_id": store, "item_ref": ref} for store in stores for ref in item_refs))
    if wake and stores:
        request(Job.Kind.STORE_HISTORY, stores)


def forget_cycling(store_ids: Iterable[int]) -> None:
    """After a withdrawal. Judging every item marks again those that still go on and off promotion."""
    CyclingMark.objects.filter(store__in=bulk.among(store_ids)).delete()

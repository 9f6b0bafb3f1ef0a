"""Ask for sales lines to be held against the tags."""

from collections.abc import Iterable
from datetime import datetime

from batches.lib import clock
from batches.models import Job, SalesFile, Store

from .queue import request


def request_sales_judging(stores: Iterable[Store], since: datetime) -> None:
    """What is known of these stores' tags, or of their sales, has changed from that moment on."""
    files: set[int] = set()
    for store in stores:
        touched = SalesFile.objects.filter(store=store, last_day__gte=clock.local_day(since, store.zone))
        if own := set(touched.values_list("file", flat=True)):
            touched.update(judged=False)
            files |= own
    if files:
        request(Job.Kind.JUDGE_SALES, files)

"""A store's timeline of expected prices: the lines of the batches that were sent to it, in the order they take effect.

A batch's lines are stored once, however many stores it goes to. A store has only its Check of each.
"""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from threading import Lock

import polars as pl
from cachetools import LRUCache, cached
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from batches.captures.checkpoints import folded
from batches.domain.comparison.expected import LINES, newest_lines
from batches.lib.bulk import among
from batches.models import Batch, Check, Item, Store

_CACHED_LINES = 400_000
_STORED = ("code", "item", "batch", "previous_price", "batch_price", "batch_unit", "conflicting", "marks")


def checks_on_timeline(store: Store) -> QuerySet[Check]:
    """With no more of each than a timeline needs, as a store gathers hundreds."""
    sent = store.checks.in_force().filter(Q(batch__file__isnull=False) | Q(revision__gt=1)).select_related("batch")
    needed = ("kind", "reference", "effective_on", "effective_time", "key", "digest", "received_at")
    return sent.only("store", "revision", "received_at", *(f"batch__{name}" for name in needed))


class Timeline:
    def __init__(self, store: Store, now: datetime, open_checks: Collection[Check], sent: Iterable[Check]) -> None:
        """A promotion's own batch expects nothing once its check is no longer open."""
        self.now, self.open = now, {check.pk: check for check in open_checks}
        checks = [*(check for check in sent if check.pk not in self.open), *open_checks]
        # Later moments govern. At one moment a real batch governs a promotion's, and then the later arrival.
        checks.sort(key=lambda c: (c.batch.starts_at(store.zone), c.batch.changes_prices, c.received_at, c.batch_id))
        self._newest = {check.batch.reference: check for check in sorted(checks, key=lambda check: check.revision)}
        self.due = [
            check
            for check in checks
            if check.batch.starts_at(store.zone) <= now
            and (check.batch.changes_prices or (check.pk in self.open and not self.revision_of(check)))
        ]

    def revision_of(self, check: Check) -> Check | None:
        """The later revision that has replaced its batch."""
        newest = self._newest[check.batch.reference]
        return newest if newest.revision > check.revision else None

    def lines(self, pending: Mapping[int, Collection[int]]) -> pl.DataFrame:
        """`pending` holds, by check, the items for which it answers though its batch is a week old."""
        whole = [check for check in self.due if check.pk in self.open and check.is_whole(self.now)]
        settled = folded(
            [check for check in self.due if check.batch.changes_prices and check not in whole],
            name=lambda check: (*_identity(check.batch), bool(self.revision_of(check))),
            load=lambda check: self._marked(check, lines_of(check.batch), is_open=False),
            fold=newest_lines,
        )
        older = [check for check in self.due if check.pk in pending and check not in whole]
        unsettled = _read(Item.objects.filter(pk__in=among(item for check in older for item in pending[check.pk])))
        return pl.concat(
            [
                settled,
                *(self._marked(check, unsettled.filter(batch=check.batch_id), is_open=True) for check in older),
                *(self._marked(check, lines_of(check.batch), is_open=True) for check in whole),
            ]
        )

    def _marked(self, check: Check, lines: pl.DataFrame, *, is_open: bool) -> pl.DataFrame:
        return marked(lines, check.batch, is_open=is_open, dropped=bool(self.revision_of(check)))


def marked(lines: pl.DataFrame, batch: Batch, *, is_open: bool, dropped: bool = False) -> pl.DataFrame:
    return lines.with_columns(is_barcode=batch.key == "gtin", dropped=dropped, open=is_open).select(LINES.names())


def _identity(batch: Batch) -> tuple[int, str, float]:
    # An id alone can be used again after a rollback or a restore.
    return batch.pk, batch.digest, batch.received_at.timestamp()


@cached(LRUCache(_CACHED_LINES, getsizeof=lambda lines: len(lines) + 100), key=_identity, lock=Lock())
def lines_of(batch: Batch) -> pl.DataFrame:
    """Read once for all the stores that a worker checks."""
    return _read(Item.objects.filter(batch=batch))


def _read(items: QuerySet[Item]) -> pl.DataFrame:
    stored = ("product__code", "pk", "batch", "previous_price", "batch_price", "unit", "conflicting")
    rows = list(items.values_list(*stored, Cast("marks", TextField())))
    return pl.DataFrame(rows, {name: LINES[name] for name in _STORED}, orient="row")

"""What it takes to judge a capture's age, read for 500 stores at once without the cost of model instances."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple, Self

from django.db.models import Exists, OuterRef, Q, Subquery, TextField, Value
from django.db.models.functions import Concat

from batches.domain.watchers.terms import Health
from batches.models import Capture, Feed, FeedAlert, Store
from batches.readers.roles import Role
from rulebooks.terms import SURFACES, Surface


class Brief(NamedTuple):
    """Briefs sort from the oldest to the newest."""

    holds_from: datetime
    taken_at: datetime
    pk: int
    surface: str
    health: str
    full: bool
    items: int

    @property
    def suspect(self) -> bool:
        return self.health == Health.SUSPECT

    @classmethod
    def column(cls, via: str = "") -> Concat:
        """As one text, since a subquery can give only one column."""
        parts = [part for name in cls._fields for part in (Value("|"), f"{via}{name}")]
        return Concat(*parts[1:], output_field=TextField())

    @classmethod
    def read(cls, text: str) -> Self:
        holds_from, taken_at, pk, surface, health, full, items = text.split("|")
        return cls(_moment(holds_from), _moment(taken_at), int(pk), surface, health, full in ("1", "true"), int(items))


def _moment(text: str) -> datetime:
    """PostgreSQL gives the offset. SQLite keeps UTC, and gives none."""
    return datetime.fromisoformat(text if text[-3] in "+-" else f"{text}Z")


def newest_briefs(
    store_ids: Collection[int], now: datetime, *, full: bool = False, of_records: bool = False
) -> dict[tuple[int, Surface], Brief]:
    """By store and surface. Unless told otherwise, of the captures that are full or a feed's."""
    return {
        (store, surface): Brief.read(text)
        for store, *texts in _newest(store_ids, now, full=full, of_records=of_records)
        for surface, text in zip(SURFACES, texts, strict=True)
        if text
    }


def _newest(store_ids: Collection[int], now: datetime, *, full: bool, of_records: bool) -> list[Any]:
    kind = Q(file__role=Role.RECORD) if of_records else Q(full=True) | (Q() if full else Q(feed__isnull=False))
    newest = (_first(now, kind, store=OuterRef("pk"), surface=surface) for surface in SURFACES)
    return list(Store.objects.filter(pk__in=store_ids).order_by().values_list("pk", *newest))


def active_feeds(now: datetime) -> list[Any]:
    """With the texts of their newest chain-wide captures."""
    return list(
        Feed.objects.filter(active=True).annotate(
            newest=_first(now, feed=OuterRef("pk"), store=None),
            newest_full=_first(now, feed=OuterRef("pk"), store=None, full=True),
            serves_all=~Exists(Feed.stores.through.objects.filter(feed=OuterRef("pk"))),
        )
    )


def standing_faults(store_ids: Collection[int]) -> list[Any]:
    """Each alert's store, feed, capture, and that capture's text."""
    alerts = FeedAlert.objects.standing().filter(Q(store__in=store_ids) | Q(store=None, feed__chain_wide=True))
    faults = alerts.exclude(kind=FeedAlert.Kind.LATE).order_by()
    return list(faults.values_list("store", "feed", "capture", Brief.column("capture__")))


def _first(now: datetime, *conditions: Q, **lookups: Any) -> Subquery:
    applicable = Capture.objects.filter(*conditions, holds_from__lte=now, **lookups).newest_first()
    return Subquery(applicable.values_list(Brief.column())[:1])

"""What is known of an item's price beside its history: files that were not believed, and tags that people saw."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl
from django.db.models import Count, Q

from batches.captures import extracts
from batches.domain.watchers.terms import Health
from batches.lib import clock
from batches.models import Capture, Observation, Store, Upload
from batches.readers.values.codes import as_gtin
from rulebooks.money import Money
from rulebooks.terms import Surface, Term


class Source(Term):
    FILE = "file", "A sound file"
    SUSPECT_FILE = "suspect_file", "A suspect file"
    REFUSED_FILE = "refused_file", "A file that could not be read"
    SEEN = "seen", "Seen on the shelf"


class Aside(NamedTuple):
    source: Source
    surface: Surface
    valid_from: datetime
    # When a newer file, or a newer look, took its place.
    valid_to: datetime | None
    known_since: datetime
    price: Money | None = None
    capture: Capture | None = None
    line: int | None = None
    seen_by: str = ""


def files_not_believed(store: Store, surface: Surface) -> Iterator[Aside]:
    """Without their prices, which `with_price` reads."""
    captures = Capture.objects.of_store(store).filter(surface=surface, holds_from__lte=clock.now())
    failed = Upload.objects.filter(pk__in=store.uploads.filter(state=Upload.State.FAILED, files__role=surface))
    # A file whose name fits no store is nobody's.
    stray = Q(feed__file_pattern__gt="", reach__gt=1)
    refusals = list(failed.annotate(reach=Count("stores")).exclude(stray).values_list("received_at", flat=True))
    turns = [*captures.filter(full=True).values_list("holds_from", flat=True), *refusals]

    def next_after(moment: datetime) -> datetime | None:
        return min((turn for turn in turns if turn > moment), default=None)

    for capture in captures.filter(health=Health.SUSPECT).select_related("file"):
        since = capture.holds_from
        yield Aside(Source.SUSPECT_FILE, surface, since, next_after(since), capture.received_at, capture=capture)
    for received_at in refusals:
        yield Aside(Source.REFUSED_FILE, surface, received_at, next_after(received_at), received_at)


def with_price(aside: Aside, codes: Sequence[str]) -> Aside | None:
    """None for a partial file that is silent on the item."""
    if not aside.capture or not aside.capture.extract:
        return aside
    prices = extracts.load(aside.capture.extract)
    keys = [as_gtin(code) if prices.key == "gtin" else code for code in codes]
    for price, line in prices.keyed.filter(pl.col("key").is_in(keys)).select("price", "line").iter_rows():
        return aside._replace(price=price, line=line)
    return aside if aside.capture.full else None


def tags_seen(looks: Sequence[Observation]) -> Iterator[Aside]:
    """`looks` are at one item, oldest first. Each holds until the next, or until its tag is reprinted."""
    for number, look in enumerate(looks, start=1):
        ends = [later.seen_at for later in looks[number:]]
        ends += [max(look.seen_at, look.reprint.capture.holds_from)] if hasattr(look, "reprint") else []
        at, by = look.seen_at, str(look.seen_by)
        yield Aside(Source.SEEN, Surface.SHELF, at, min(ends, default=None), at, look.price, seen_by=by)

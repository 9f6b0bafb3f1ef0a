"""Which captures stand for each surface of a store, and by when its files are due."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from batches.domain.comparison.shown import Origin, ShownPrices, Wait, layer, stacked
from batches.lib import clock
from batches.models import Batch, Capture, Feed, Store
from batches.readers.roles import Role
from rulebooks.terms import Surface

from . import extracts
from .checkpoints import folded


def expected_by(store: Store, feeds: Iterable[Feed]) -> time:
    """The local time by which a day's prices should be in. Tomorrow's had their hour the day before."""
    hours = (time.min if f.exports_tomorrow and f.expected_by else f.expected_by or store.opens_at for f in feeds)
    return max(hours, default=store.opens_at)


def zone_for(store: Store, feeds: Iterable[Feed]) -> ZoneInfo:
    """One web shop changes its prices at one midnight, not at each store's."""
    for feed in feeds:
        if feed.chain_wide:
            return feed.zone
    return store.zone


def wait_for_day(store: Store, feeds: Sequence[Feed], day: date) -> Wait:
    zone = zone_for(store, feeds)
    hour = clock.local_moment(store.next_open_day(day), zone, expected_by(store, feeds))
    return Wait(clock.local_moment(day, zone), hour)


def wait_for_batch(store: Store, feeds: Sequence[Feed], batch: Batch) -> Wait:
    """A change at a time of day waits for the feed's next hour."""
    zone = zone_for(store, feeds)
    since = batch.starts_at(zone)
    day = clock.local_day(since, zone)
    until = wait_for_day(store, feeds, day).until
    return Wait(since, until if since <= until else wait_for_day(store, feeds, day + timedelta(days=1)).until)


def standing_captures(
    store: Store, surface: Surface, moment: datetime, *, trusted: bool = False, known_by: datetime | None = None
) -> list[Capture]:
    """Newest first, as far back as the newest full one."""
    captures = Capture.objects.of_store(store).known_by(known_by).filter(surface=surface, holds_from__lte=moment)
    captures = captures.select_related("file", "feed").defer("figures", "measures")
    return (captures.trusted() if trusted else captures.readable()).back_to_full()


def shown_prices(store: Store, captures: Sequence[Capture], day: date, feeds: Iterable[Feed] = ()) -> ShownPrices:
    """`captures` are of one surface, newest first."""
    # Where full files are expected, a feed of changes does not vouch for the items that it leaves out.
    needs_full = any(not feed.partial for feed in feeds)
    speaking = (c for c in captures if not c.suspect and (c.full if needs_full else c.speaks_for_surface))
    rows = folded(
        captures[::-1],
        name=lambda capture: (capture.pk, capture.extract, capture.file.role),
        load=lambda capture: layer(
            extracts.load(capture.extract), capture.pk, context=capture.file.role == Role.RECORD
        ),
        fold=stacked,
    )
    origins = [_origin(capture, store) for capture in captures]
    return ShownPrices(day, rows, origins, reported_at=next((capture.holds_from for capture in speaking), None))


def _origin(capture: Capture, store: Store) -> Origin:
    return Origin(
        capture.taken_at,
        capture.holds_from,
        capture.news_at,
        capture=capture.pk,
        full=capture.full,
        suspect=capture.suspect,
        model_read=capture.model_read,
        confirms_on=clock.local_day(capture.holds_from, store.zone) if capture.confirms_tags else None,
    )

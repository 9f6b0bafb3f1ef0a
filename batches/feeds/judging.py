"""Put a new capture before the watchers, with its feed's past and what else its store knows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db.models import Q

from batches.captures import extracts
from batches.captures.products import load_catalogue
from batches.domain.watchers.baseline import BASELINE_CAPTURES, Context, Figures, Past
from batches.domain.watchers.judge import Judgement, judge
from batches.domain.watchers.measure import Measure
from batches.domain.watchers.snapshot import Prices, Snapshot, overlaid, prices_in, prices_of
from batches.domain.watchers.terms import HEALTHY, Health, Signal
from batches.domain.watchers.thresholds import WatcherThresholds
from batches.lib import clock
from batches.models import Capture, Check, Item, Setup, Store
from batches.prices.promotions import ever_stated
from batches.readers.roles import Role
from rulebooks.money import Money

# How long after its day a batch or a promotion still explains a price that moves.
EXPLAINS_FOR = timedelta(days=14)
PEER_STORES = 3
_BASELINE = Q(health__in=sorted(HEALTHY))


def judged(draft: Capture, snapshot: Snapshot, stores: Sequence[Store], siblings: Sequence[Capture]) -> Judgement:
    """`siblings` came in the same upload, and may not be stored yet."""
    chain = Setup.current().watcher_thresholds
    thresholds = WatcherThresholds.from_json(chain | (draft.feed.thresholds if draft.feed else {}))
    past, context = past_of(draft), Context(peers=partial(_peers, draft, stores[0], siblings))
    if not draft.feed_id:
        past = _with_feeds_baseline(past, draft, snapshot, stores[0])
    judgement = judge(snapshot, past, thresholds, context)
    # Batches only ever explain moves away, so they need not be loaded for a capture that passes without them.
    if Signal.PLAUSIBILITY in judgement.signals:
        judgement = judge(snapshot, past, thresholds, replace(context, due=_due_prices(draft, stores)))
    return judgement


def inherit_suspicion(draft: Capture) -> None:
    """The same items and prices as a suspect capture's are suspect, whichever way they came."""
    if draft.suspect or not draft.items or draft.file.role == Role.RECORD:
        return
    earlier = draft.stored_before()
    captures = earlier.of_store(draft.store) if draft.store else earlier.filter(feed=draft.feed)
    captures = captures.filter(surface=draft.surface).defer("figures").newest_first()
    twin = captures.filter(digest=draft.digest).first()
    if not twin or not twin.suspect:
        return
    if draft.measures and (twin.series, twin.full) == (draft.series, draft.full):
        # Its own watchers have the last word on a repaired mapping, or where the feed has moved on since.
        newest = captures.filter(**draft.series, full=draft.full).first()
        if twin.columns != draft.columns or twin != newest or twin.taken_at > draft.taken_at:
            return
    measure = Measure(Signal.FRESHNESS, "twin_of_suspect", True, 1, figures={"capture": twin.pk})
    others = [each for each in draft.measures if each["signal"] != Signal.FRESHNESS]
    draft.health, draft.measures = Health.SUSPECT, [*others, measure.to_stored()]


def past_of(capture: Capture) -> Past:
    earlier = capture.stored_before().readable().in_series_of(capture).newest_first()
    # A file that is being read again under a repaired mapping is not its own past.
    same_file = Q(taken_at=capture.taken_at, file__sha256=capture.file.sha256)
    earlier = earlier.filter(taken_at__lte=capture.taken_at).exclude(same_file).defer("measures")
    if not (previous := earlier.first()):
        return Past()
    healthy = list(earlier.filter(_BASELINE)[:BASELINE_CAPTURES])
    accepted = next((at for at, each in enumerate(healthy) if each.accepted), len(healthy))
    healthy = healthy[: accepted + 1]
    if capture.full and not any(each.full for each in healthy):
        # No run of partial files may leave a full one with nothing to be compared with.
        healthy += earlier.filter(_BASELINE, full=True)[:1]
    figures = [Figures(**each.figures) for each in reversed(healthy)]
    return Past(figures, _prices(healthy), previous.digest, Health(previous.health), previous.repeats)


def last_healthy(series: Mapping[str, object]) -> Capture | None:
    return Capture.objects.readable().filter(_BASELINE, full=True, **series).newest_first().first()


def _with_feeds_baseline(own: Past, draft: Capture, snapshot: Snapshot, store: Store) -> Past:
    """A full file sent by hand takes the place of the feed's, so it is held to the same size and prices."""
    sound = draft.stored_before().of_store(store).readable().filter(_BASELINE, surface=draft.surface, full=True)
    lately = draft.taken_at - EXPLAINS_FOR, draft.taken_at
    newest = sound.filter(taken_at__range=lately).defer("measures").newest_first().first()
    if not newest or not newest.feed_id:
        return own
    fed = past_of(Capture(pk=draft.pk, **newest.series, full=True, taken_at=draft.taken_at, file=draft.file))
    # It may come from another system, with other columns and other codes for the same items.
    figures = [replace(each, blanks={"price": each.blanks["price"]}, sale_dates=[]) for each in fed.figures]
    if snapshot.on_sale is None:
        figures = [replace(each, on_sale=None) for each in figures]
    other_codes = fed.prices.join(snapshot.prices, "key", "semi").is_empty()
    return replace(own, figures=figures, prices=prices_of() if other_codes else fed.prices)


def _prices(healthy: list[Capture]) -> Prices:
    """The newest full capture's, under those of the partial ones since."""
    layers = []
    for capture in healthy:
        layers.append(prices_in(extracts.load(capture.extract)))
        if capture.full:
            break
    return overlaid(*reversed(layers)) if layers else prices_of()


def _due_prices(draft: Capture, stores: Sequence[Store]) -> Prices:
    day, money = clock.local_day(draft.holds_from, stores[0].zone), stores[0].money
    days = day - EXPLAINS_FOR, day + timedelta(days=1)
    known_by = draft.file.upload.finished_at or clock.now()
    checks = Check.objects.in_force().filter(
        store__in=stores, batch__effective_on__range=days, received_at__lte=known_by
    )
    # The previous price too: a surface that falls back to it has missed a batch, which is a finding and no break.
    changes = Item.objects.filter(batch__in=checks.values("batch")).values_list(
        "product__code", "batch_price", "previous_price"
    )
    offers = ever_stated(stores).filter(
        Q(ends_on=None) | Q(ends_on__gte=days[0]), promotion_list__file__upload__received_at__lte=known_by
    )
    catalogue = load_catalogue()
    due: set[tuple[str, Money]] = set()
    for code, price, other in {*changes, *offers.values_list("product__code", "price", "price")}:
        known = {each for each in (price, other) if each is not None}
        for key in (*catalogue.codes(code), *catalogue.barcodes(code)):
            due |= {(key, each) for each in (*known, *map(money.round, known))}
    return prices_of(due)


def _peers(draft: Capture, store: Store, siblings: Sequence[Capture]) -> dict[str, Prices]:
    """The store's other surfaces, and other stores on the feed."""
    trusted = (
        draft.stored_before()
        .trusted()
        .filter(full=True, holds_from__gte=draft.holds_from - EXPLAINS_FOR)
        .newest_first()
    )
    sent_along = {c.surface: c for c in siblings if c.store_id == draft.store_id and not c.suspect}
    peers: dict[str, Capture] = {}
    for surface in (surface for surface in store.surfaces if surface != draft.surface):
        if capture := sent_along.get(surface) or trusted.of_store(store).filter(surface=surface).first():
            peers[surface] = capture
    if draft.feed and draft.store:
        others = trusted.filter(feed=draft.feed, store__currency=store.currency).exclude(store=store)
        # Their names stay out, since this store's people may read the verdict.
        peers |= {f"store {n}": capture for n, capture in enumerate(others[:PEER_STORES])}
    return {label: prices_in(extracts.load(capture.extract)) for label, capture in peers.items()}

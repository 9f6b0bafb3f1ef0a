"""The job that holds the tills of one price zone against each other. Stores with no zone are one."""

import logging
from datetime import date

import polars as pl
from django.db.models import QuerySet

from batches import jobs
from batches.captures.products import load_catalogue
from batches.captures.surfaces import shown_prices, standing_captures
from batches.domain.comparison.scene import Scene
from batches.domain.zones import FEWEST_STORES, dearer_than_the_rest
from batches.jobs.checks import request_checks
from batches.lib import bulk, clock
from batches.models import Capture, Job, Store, ZonePrice
from rulebooks.terms import Surface

logger = logging.getLogger(__name__)


def request_comparison(store: Store) -> None:
    stores = list(_zone_of(store).values_list("pk", flat=True))
    if len(stores) >= FEWEST_STORES:
        jobs.request(Job.Kind.COMPARE_ZONE, [min(stores)])
    else:
        ZonePrice.objects.filter(store=store).delete()


def run(claim: jobs.Claim) -> None:
    """A store whose file for the day has yet to come keeps what was found before."""
    stores, now = list(_zone_of(Store.objects.get(pk=claim.job.target))), clock.now()
    captures = {store: standing_captures(store, Surface.POS, now, trusted=True) for store in stores}
    days = {store: clock.local_day(own[0].holds_from, store.zone) for store, own in captures.items() if own}
    day = max(days.values(), default=date.min)
    fresh, found = [store for store in days if days[store] == day], set()
    outdated = ZonePrice.objects.filter(store__in=bulk.among(store.pk for store in stores), day__gte=day)
    if len(fresh) >= FEWEST_STORES:
        found = set(dearer_than_the_rest({store.pk: _till(store, captures[store], day) for store in fresh}).rows())
        outdated |= ZonePrice.objects.filter(store__in=bulk.among(store.pk for store in fresh))
    names = ("store_id", "code", "till_price", "usual_price")
    with claim.publishing():
        before = set(outdated.values_list(*names))
        outdated.delete()
        bulk.insert(ZonePrice, (dict(zip(names, row, strict=True)) for row in found), day=day)
        request_checks({store for store, *_ in before ^ found})


def fail(job: Job, message: str) -> None:
    logger.error("The tills of store %s's zone were not held against each other: %s", job.target, message)


def _zone_of(store: Store) -> QuerySet[Store]:
    return Store.objects.active().filter(price_zone__iexact=store.price_zone, currency=store.currency)


def _till(store: Store, captures: list[Capture], day: date) -> pl.DataFrame:
    shown = shown_prices(store, captures, day)
    identity = Scene(store.money, {Surface.POS: shown}, day, catalogue=load_catalogue()).identity
    return shown.by_item(identity).select("identity", "code", "price", "terms")

"""Keep each store's list of price rises in line with its history."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from batches import jobs
from batches.captures.products import load_catalogue, product_code
from batches.domain.catalogue import Catalogue
from batches.domain.history.rises import RiseThresholds, find_rises
from batches.findings.actions import checked_text
from batches.lib import bulk, clock
from batches.models import Access, CyclingMark, Item, PastPrice, Product, Rise, SeriesToJudge, Setup, Store
from batches.prices.queries import in_history, selling_surface, states_of

from .names import name_from_captures
from .timelines import Timelines

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# A batch explains a rise to its price from the day before it takes effect until this long after.
EXPLAINS_FOR = timedelta(days=14)
# A file about the past can move a rise's first day. Further than this, it is another rise.
_MOVES_BY = timedelta(weeks=12)
_ITEMS_AT_ONCE = 5000
_FIGURES = ("baseline", "price", "basis_points", "severity", "cycling")
_ACKNOWLEDGEMENT = ("acknowledged_at", "acknowledged_by_id", "note")


def judge_waiting(claim: jobs.Claim, store: Store) -> None:
    waiting = dict(SeriesToJudge.objects.filter(store=store).values_list("pk", "item_ref"))
    if not waiting:
        return
    catalogue, thresholds = load_catalogue(), Setup.current().for_rises
    refs = _every_item(store) if "" in waiting.values() else set(waiting.values())
    parts = list(bulk.chunked(sorted(set(product_code(refs, catalogue).values())), _ITEMS_AT_ONCE)) or [[]]
    for codes in parts:
        rises, marks = _judged(store, catalogue, codes, thresholds)
        with claim.publishing():
            _keep(store, [known for code in codes for known in catalogue.codes(code)], catalogue, rises, marks)
            if codes is parts[-1]:
                SeriesToJudge.objects.filter(pk__in=bulk.among(waiting)).delete()
                explain(store)


def explain(store: Store, since: date = date.min) -> None:
    """A batch may come before the price that it asks for, or after."""
    unexplained = list(Rise.objects.filter(store=store, batch=None, day__gte=since))
    if not unexplained:
        return
    items = Item.objects.filter(
        product__code__in=bulk.among({rise.item_ref for rise in unexplained}),
        batch__in=store.checks.in_force().values("batch"),
        batch__file__isnull=False,
    )
    asked: dict[tuple[str, int], list[tuple[date, int]]] = {}
    for code, price, day, batch in items.values_list("product__code", "batch_price", "batch__effective_on", "batch"):
        for shown in {price, store.money.round(price)} if price else ():
            asked.setdefault((code, shown), []).append((day, batch))
    for rise in unexplained:
        near = (
            b
            for b in asked.get((rise.item_ref, rise.price), ())
            if -timedelta(days=1) <= rise.day - b[0] <= EXPLAINS_FOR
        )
        rise.batch_id = max(near, default=(None, None))[1]
    bulk.update(Rise, [rise for rise in unexplained if rise.batch_id], ["batch"])


@transaction.atomic
def acknowledge(user: "User", rises: QuerySet[Rise], note: str = "") -> int:
    """Return how many were not acknowledged before."""
    note, chosen = checked_text(note), Rise.objects.for_user(user).filter(pk__in=rises.order_by().values("pk"))
    allowed = chosen.filter(store__in=Store.objects.for_user(user, Access.DESK))
    if chosen.exists() and not allowed.exists():
        raise PermissionDenied("Acknowledging a rise takes the desk role in its store.")
    return allowed.unacknowledged().update(acknowledged_by=user, acknowledged_at=clock.now(), note=note)


def _every_item(store: Store) -> set[str]:
    """That could have a rise, or has one."""
    surface = selling_surface(store) or ""
    # Nearly all rows are the first capture's, and an item with no other has had just one price.
    second = in_history(store, surface).values_list("holds_from", flat=True)[1:2].first()
    changed = states_of(store, surface=surface, valid_from__gte=second).values_list("code", flat=True) if second else ()
    listed = (
        model.objects.filter(store=store).values_list("item_ref", flat=True).distinct() for model in (PastPrice, Rise)
    )
    return set(changed).union(*listed)


def _judged(
    store: Store, catalogue: Catalogue, codes: list[str], thresholds: RiseThresholds
) -> tuple[list[Rise], list[CyclingMark]]:
    timelines, rises, marks = Timelines(store, catalogue, codes), [], []
    for code in codes:
        for unit, points in timelines.by_unit(code).items():
            found = find_rises(points, thresholds)
            series: dict[str, Any] = {"store": store, "item_ref": code, "unit": unit}
            marks += [CyclingMark(**series, since=found.cycling_from)] if found.cycling_from else []
            rises += [
                Rise(
                    **series,
                    description=timelines.descriptions.get(code, ""),
                    day=alert.day,
                    baseline=alert.baseline,
                    price=alert.price,
                    basis_points=min(int(100 * alert.rise_pct), 2**62),
                    severity=alert.severity,
                    cycling=found.cycling_on(alert.day),
                    raised_at=clock.now(),
                )
                for alert in found.alerts
            ]
    if rises:
        named = Product.objects.filter(code__in=bulk.among({rise.item_ref for rise in rises}))
        names = dict(named.values_list("code", "description"))
        earlier = Rise.objects.filter(store=store, item_ref__in=bulk.among({rise.item_ref for rise in rises}))
        kept = dict(earlier.exclude(description="").values_list("item_ref", "description"))
        for rise in rises:
            rise.description = names.get(rise.item_ref) or rise.description or kept.get(rise.item_ref, "")
        name_from_captures(store, catalogue, rises)
    return rises, marks


def _keep(store: Store, refs: list[str], catalogue: Catalogue, rises: list[Rise], marks: list[CyclingMark]) -> None:
    """A rise that is there already keeps its acknowledgement, also if its code has since become an alias."""
    new = {(rise.item_ref, rise.unit, rise.day): rise for rise in rises}
    changed, gone, revived = [], [], []
    compared = (*_FIGURES, "withdrawn_at", "description")
    for old in Rise.objects.filter(store=store, item_ref__in=refs).order_by("pk"):
        before = [getattr(old, name) for name in compared]
        now = new.pop((catalogue.item_code(old.item_ref), old.unit, old.day), None)
        if now and old.withdrawn_at:
            revived.append(old)
        elif not now and not old.withdrawn_at and old.acknowledged_at:
            gone.append(old)
        old.description = old.description or (now.description if now else "")
        old.withdrawn_at = None if now else old.withdrawn_at or clock.now()
        for name in _FIGURES if now else ():
            setattr(old, name, getattr(now, name))
        changed += [old] if before != [getattr(old, name) for name in compared] else []
    bulk.update(Rise, changed, list(compared))
    heirs = _carry_over(gone, [*new.values(), *revived], catalogue)
    bulk.update(Rise, [heir for heir in heirs if heir.pk], ["acknowledged_at", "acknowledged_by", "note"])
    bulk.insert_objects(Rise, list(new.values()))
    CyclingMark.objects.bulk_create(marks, batch_size=200, ignore_conflicts=True)


def _carry_over(gone: list[Rise], come: list[Rise], catalogue: Catalogue) -> list[Rise]:
    """An acknowledgement follows its rise to another day, but never to a higher price. Returns those that got one."""
    by_series: dict[tuple[str, str], list[Rise]] = {}
    for rise in come if gone else ():
        by_series.setdefault((catalogue.item_code(rise.item_ref), rise.unit), []).append(rise)
    heirs = []
    for old in gone:
        near = [
            (old.price - rise.price, abs(rise.day - old.day), rise)
            for rise in by_series.get((catalogue.item_code(old.item_ref), old.unit), ())
            if not rise.acknowledged_at and rise.price <= old.price and abs(rise.day - old.day) <= _MOVES_BY
        ]
        if near:
            heirs.append(min(near, key=lambda each: each[:2])[2])
            for name in _ACKNOWLEDGEMENT:
                setattr(heirs[-1], name, getattr(old, name))
    return heirs

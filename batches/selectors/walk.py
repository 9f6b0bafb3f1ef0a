"""The shelf walk: the tags that are wrong, or that nobody has seen."""

import re
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from batches.captures.products import aisles
from batches.jobs.checks import watched_checks
from batches.lib.bulk import among
from batches.models import AlignedBlock, Check, Finding, Item, Observation, Result, Store
from rulebooks.gates import expected_price, judge
from rulebooks.terms import Flag, Surface

from .rows import ItemRow, current_results, result_rows


class Stop(NamedTuple):
    row: ItemRow
    aisle: str
    # The rulebook's expected price for the tag: a promotion's, or else the batch's.
    expected: str | None
    finding_id: int | None


class TagEntry(NamedTuple):
    observation: Observation
    description: str
    pending: bool
    # None until the item has been judged with it.
    agrees: bool | None
    finding_id: int | None


def stops(store: Store) -> list[Stop]:
    """In aisle order, with items of no aisle last."""
    faulty = Finding.objects.unsettled().filter(store=store, surfaces__contains=Surface.SHELF)
    findings = dict(faulty.values_list("product", "pk"))
    checks = watched_checks([store.pk])
    results = current_results(checks).filter(stage=Result.Stage.JUDGED)
    rows = result_rows(results.filter(Q(flags__contains=Flag.TAG_UNCONFIRMED) | Q(pk__in=faulty.values("result"))))
    unseen = AlignedBlock.objects.current().unconfirmed().filter(batch_check__in=checks)
    rows += result_rows(unseen.results_of(_items(pk__in=among(unseen.item_ids()))))
    aisle_of = aisles(store, (row.item.product for row in rows))
    found = [
        Stop(row, aisle_of[row.item.product_id], _expected(row), findings.get(row.item.product_id)) for row in rows
    ]
    return sorted(
        found, key=lambda stop: (not stop.aisle, _natural(stop.aisle), stop.row.description, stop.row.item.pk)
    )


def recent_sightings(store: Store, count: int = 5) -> list[TagEntry]:
    seen = list(Observation.objects.filter(store=store).select_related("product", "seen_by").order_by("-pk")[:count])
    # Before the results, or a check that ends in between would leave the old ones looking final.
    pending = watched_checks([store.pk]).filter(state__in=(Check.State.QUEUED, Check.State.RUNNING)).exists()
    checks, products = Check.objects.standing().filter(store=store), [each.product_id for each in seen]
    results = [
        *current_results(checks).filter(stage=Result.Stage.JUDGED, item__product__in=products),
        *AlignedBlock.objects.current().filter(batch_check__in=checks).results_of(_items(product__in=products)),
    ]
    rows = {row.item.product_id: row for row in result_rows(sorted(results, key=attrgetter("created_at")))}
    open_findings = Finding.objects.unsettled().filter(
        store=store, product__in=list(rows), surfaces__contains=Surface.SHELF
    )
    findings = dict(open_findings.values_list("product", "pk"))
    sightings = []
    for observation in seen:
        row = rows.get(observation.product_id)
        agrees = None
        if row and row.result and not pending:
            facts = row.result.facts._replace(shelf=observation.price)
            agrees = Surface.SHELF not in judge(facts, row.check.rulebook.rules, store.money).off_price
        sightings.append(
            TagEntry(observation, row.description if row else "", pending, agrees, findings.get(observation.product_id))
        )
    return sightings


def _items(**lookups: Any) -> QuerySet[Item]:
    return Item.objects.filter(**lookups).select_related("product")


def _expected(row: ItemRow) -> str | None:
    if row.result is None:
        return None
    money = row.store.money
    return money.format(expected_price(row.result.facts, Surface.SHELF, row.check.rulebook.rules, money))


def _natural(aisle: str) -> list[tuple[int, str]]:
    """Aisle 2 comes before aisle 10."""
    return [(len(part), part) if part.isdigit() else (99, part) for part in re.findall(r"\d+|\D+", aisle.lower())]

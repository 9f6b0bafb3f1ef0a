"""Bring sales above the tag into a store's run.

They keep an item on the list until someone has claimed a fix, which says that the refunds are seen to, and newer data
shows that the till is right.
"""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from batches.domain.comparison.scene import Scene
from batches.domain.lifecycle import CLAIMED
from batches.findings.faults import CHARGED
from batches.findings.ledger import JudgedItem
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Finding, Overcharge, Store
from batches.readers.tables.cells import looked_up

_COLUMNS = ("charged_price", "charged_tag", "charged_at", "rang_right")


def charge_columns(store: Store, scene: Scene, rows: pl.DataFrame) -> dict[str, pl.Expr]:
    if not (by_item := _by_item(store, scene)):
        return {}
    prices = rows.filter(pl.col("identity").is_in(list(by_item))).select("identity", "shelf_price")
    figures: dict[str, dict[str, int]] = {name: {} for name in _COLUMNS}
    for identity, tag in prices.iter_rows():
        lines = by_item[identity]
        last = max(lines, key=lambda line: (_moment(line, store), line.pk))
        is_claimed = any(line.finding and line.finding.state in CLAIMED for line in lines)
        # A line that has just come must first be seen on the finding.
        if (
            is_claimed
            and all(line.finding_id for line in lines)
            and (all(line.rang_right_since for line in lines) or _files_moved(last, tag))
        ):
            figures["rang_right"][identity] = 1
        else:
            for name, figure in zip(_COLUMNS, (last.price, last.tag_price, _moment(last, store)), strict=False):
                figures[name][identity] = figure
    return {name: looked_up(pl.col("identity"), values, pl.Int64()) for name, values in figures.items()}


def link_to_findings(store: Store, scene: Scene, judged: Iterable[JudgedItem]) -> None:
    """Once the run's findings are stored."""
    if not (
        products := {each.outcome.identity: each.product_id for each in judged if CHARGED in each.outcome.verdict.flags}
    ):
        return
    live = Finding.objects.live().filter(store=store, product__in=among(products.values()))
    findings = dict(live.values_list("product", "pk"))
    for identity, lines in _by_item(store, scene).items():
        finding = findings.get(products.get(identity, 0))
        if finding and (loose := [line.pk for line in lines if line.finding_id != finding]):
            Overcharge.objects.filter(pk__in=among(loose)).update(finding=finding)


def _by_item(store: Store, scene: Scene) -> dict[str, list[Overcharge]]:
    lines, by_item = (
        list(store.overcharges.outstanding().filter(found_at__lte=scene.now).select_related("finding")),
        defaultdict(list),
    )
    for identity, line in zip(scene.identities([line.code for line in lines]) if lines else (), lines, strict=True):
        by_item[identity].append(line)
    return by_item


def _moment(line: Overcharge, store: Store) -> int:
    """A sale that has only a day counts from its start, so that it reopens no claim of that day."""
    return int((line.sold_at or clock.local_moment(line.sold_on, store.zone)).timestamp())


def _files_moved(line: Overcharge, tag: int | None) -> bool:
    """The tag has gone up to what was charged, or the till's own file had shown the fault, and so can show the fix."""
    shown_by_file = line.finding and line.finding.actions.filter(result__overcharge_minor__gt=0).exists()
    return bool(shown_by_file) or (tag is not None and tag >= line.price > line.tag_price != tag)

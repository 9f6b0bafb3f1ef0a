"""Findings and items with their verdicts, in a fixed number of queries. Pages, exports and the API all read these."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from batches.lib.bulk import among
from batches.models import AffectedStore, Capture, Check, Finding, Item, Observation, Result, Store
from rulebooks.terms import CLEARED, EXCEPTIONS, STAMP_FIELDS, SURFACES, Flag, Status, Surface, Term

_ITEM_PRICES = ("previous_price", "batch_price")
_EVIDENCE = ("evidence", "created_at", *(f"{s}_{part}" for s in SURFACES for part in ("capture", "line", "printed")))
ON_LIST = {
    Finding.Kind.EXCEPTION: Q(status__in=sorted(EXCEPTIONS)),
    Finding.Kind.RECORD: Q(status=Status.NOT_DETERMINABLE),
    Finding.Kind.ADVISORY: Q(advisory=True),
}


class TagSource(Term):
    SEEN = "seen", "seen on shelf"
    CONFIRMED = "confirmed", "reprint confirmed"
    PRINTER = "printer", "sent to printer"


class Cell(NamedTuple):
    """One surface's price in a row."""

    surface: Surface
    compared: bool
    price: str | None
    at_fault: bool
    tag_source: TagSource | None = None


class Evidence(NamedTuple):
    cell: Cell
    capture: Capture | None
    observation: Observation | None
    lines: list[tuple[int, str]]
    stamped_on: date | None


@dataclass
class ItemRow:
    item: Item
    check: Check
    # None while the item is not yet due, or waiting.
    result: Result | None

    @property
    def store(self) -> Store:
        return self.check.store

    @property
    def description(self) -> str:
        return self.item.description or self.item.product.description

    @property
    def stage(self) -> str:
        if self.result:
            return self.result.stage
        if self.check.pruned:
            return "pruned"
        return "waiting" if self.check.state in (Check.State.WAITING, Check.State.DONE) else self.check.state

    @property
    def at_fault(self) -> tuple[Surface, ...]:
        return self.result.surfaces_at_issue if self.result else ()

    def price(self, name: str) -> str | None:
        """A price of the item or its result, by field name, as text."""
        return self.store.money.format(getattr(self.item if name in _ITEM_PRICES else self.result, name, None))

    @property
    def cells(self) -> list[Cell]:
        compared = self.result.compared if self.result and self.result.compared else self.store.surfaces
        return [
            Cell(
                s,
                s in compared,
                self.price(f"{s}_price"),
                s in self.at_fault,
                self.tag_source if s is Surface.SHELF else None,
            )
            for s in SURFACES
        ]

    @property
    def tag_source(self) -> TagSource | None:
        if not self.result or self.result.shelf_price is None:
            return None
        if self.result.observation_id:
            return TagSource.SEEN
        return TagSource.PRINTER if Flag.TAG_UNCONFIRMED in self.result.flags else TagSource.CONFIRMED

    def evidence(self) -> list[Evidence]:
        """Each surface's value as printed, with its file. Only mapped cells are ever stored."""
        result = self.result
        ids = {surface: getattr(result, f"{surface}_capture_id", None) for surface in SURFACES}
        captures = Capture.objects.select_related("file", "feed").in_bulk(filter(None, ids.values()))

        def lines(surface: Surface) -> list[tuple[int, str]]:
            if not result or not (line := getattr(result, f"{surface}_line")):
                return []
            return list(result.evidence.get(surface) or [(line, getattr(result, f"{surface}_printed"))])

        return [
            Evidence(
                cell,
                captures.get(ids[cell.surface]),
                result.observation if result and cell.surface is Surface.SHELF else None,
                lines(cell.surface),
                getattr(result, STAMP_FIELDS[cell.surface], None),
            )
            for cell in self.cells
        ]


@dataclass
class FindingRow(ItemRow):
    result: Result
    finding: Finding
    # The viewer's stores that it touches. A chain-wide finding shows the prices of the first.
    store_codes: list[str]

    @property
    def at_fault(self) -> tuple[Surface, ...]:
        if self.finding.closed_at or self.finding.looks_right:
            return ()
        return tuple(s for s in SURFACES if s in self.finding.surfaces or s in self.result.surfaces_at_issue)


def with_item_parts(results: QuerySet[Result]) -> QuerySet[Result]:
    """Rows share their checks, batches and rulebooks, so each of those is loaded once."""
    checks = Check.objects.select_related("store").prefetch_related("batch", "rulebook")
    return results.select_related("item__product").prefetch_related(Prefetch("batch_check", checks))


def current_results(checks: "QuerySet[Check] | list[Check]") -> QuerySet[Result]:
    return with_item_parts(Result.objects.filter(batch_check__in=checks, replaced_at=None))


def result_rows(results: Iterable[Result]) -> list[ItemRow]:
    return [ItemRow(result.item, result.batch_check, result) for result in results]


def items_of(check: Check, verdict: Q | None = None) -> QuerySet[Item]:
    """`verdict` must be one that no plainly aligned item has."""
    items = check.batch.items.select_related("product")
    if verdict is None:
        return items
    return items.filter(Exists(check.results.filter(verdict, item=OuterRef("pk"), replaced_at=None)))


def cleared_on_unconfirmed_tags(check: Check) -> QuerySet[Item]:
    in_blocks = among(check.aligned_blocks.current().unconfirmed().item_ids())
    with_rows = items_of(check, Q(flags__contains=Flag.TAG_UNCONFIRMED, status__in=sorted(CLEARED)))
    return with_rows | items_of(check).filter(pk__in=in_blocks)


def item_rows(check: Check, items: Iterable[Item]) -> list[ItemRow]:
    items = list(items)
    with_rows = check.results.filter(replaced_at=None, item__in=items)
    results = {result.item_id: result for result in (*with_rows, *check.aligned_blocks.current().results_of(items))}
    return [ItemRow(item, check, results.get(item.pk)) for item in items]


def with_parts(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    return findings.select_related("owner", "incident")


def finding_rows(
    findings: Iterable[Finding], stores: "QuerySet[Store] | list[Store]", *, brief: bool = False
) -> list[FindingRow]:
    """`stores` are the viewer's: a chain-wide finding must never show another store's prices.

    A `brief` row loads its evidence only if asked for it.
    """
    findings = list(findings)
    affected = defaultdict(list)
    if shared := [finding.pk for finding in findings if finding.store_id is None]:
        links = AffectedStore.objects.filter(finding__in=shared, store__in=stores).order_by("store__code")
        for finding_id, code, result_id, ended_at in links.values_list("finding", "store__code", "result", "ended_at"):
            affected[finding_id].append((ended_at is not None, code, result_id))
    shown = {f.pk: f.result_id or min(affected[f.pk])[2] for f in findings}
    results = with_item_parts(Result.objects.defer(*_EVIDENCE if brief else ())).in_bulk(shown.values())

    rows = []
    for finding in findings:
        result = results[shown[finding.pk]]
        codes = [code for ended, code, _ in affected[finding.pk] if finding.closed_at or not ended]
        rows.append(
            FindingRow(result.item, result.batch_check, result, finding, codes or [result.batch_check.store.code])
        )
    return rows

"""Findings and items with their verdicts, in a fixed number of queries. Pages, exports and the API all read these."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple, TypeVar

from django.db.models import Q, QuerySet

from batches.captures.names import lines_sent_to
from batches.checks.results import result_fields
from batches.domain.comparison.outcomes import Outcome
from batches.findings.faults import CHARGED
from batches.lib.bulk import among
from batches.models import AffectedStore, Batch, Capture, Check, Finding, Item, Observation, Product, Result, Store
from rulebooks.prices import PLAIN, PriceTerms
from rulebooks.terms import EXCEPTIONS, OFFER_FAULTS, STAMP_FIELDS, SURFACES, Flag, Scope, Status, Surface, Term
from rulebooks.wording import advisories_in_words

from .costs import Paid, daily_costs, overcharged

_ITEM_PRICES = ("previous_price", "batch_price")
_FAULTS_OF_TERMS = {*OFFER_FAULTS, "unit_price_wrong", "prior_price_wrong", CHARGED}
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
    terms: PriceTerms = PLAIN
    # The flags that put one of its terms at fault, and whether its figure is right all the same.
    faulty_terms: tuple[str, ...] = ()
    figure_is_right: bool = False
    # What the till really charged, where that was above the tag.
    rang: str | None = None


class Evidence(NamedTuple):
    cell: Cell
    capture: Capture | None
    observation: Observation | None
    lines: list[tuple[int, str]]
    stamped_on: date | None


@dataclass
class ItemRow:
    store: Store
    product: Product
    # The line that gives its expected price, and the check that answers for that. An item in no batch has neither.
    item: Item | None
    check: Check | None
    # None while a check's item is not yet due, or waiting.
    result: Result | None
    # By another of the store's batches.
    earlier_name: str = field(default="", kw_only=True)

    @property
    def item_ref(self) -> str:
        return self.item.item_ref if self.item else self.product.code

    @property
    def description(self) -> str:
        names = (each.description for each in (self.item, self.product, self.result) if each)
        return next(filter(None, names), self.earlier_name)

    @property
    def batch(self) -> Batch | None:
        return self.item.batch if self.item else None

    @property
    def stage(self) -> str:
        if self.result:
            return self.result.stage
        if not self.check or self.check.pruned or (self.check.watched_until and not self.check.in_progress):
            return "pruned"
        return self.check.state

    @property
    def at_fault(self) -> tuple[Surface, ...]:
        return self.result.surfaces_at_issue if self.result else ()

    def price(self, name: str) -> str | None:
        """A price of the item or its result, by field name, as text."""
        return self.store.money.format(getattr(self.item if name in _ITEM_PRICES else self.result, name, None))

    @property
    def expected(self) -> str | None:
        """In the store: by a promotion, or else by a batch."""
        in_store = self.result and self.result.promotion_scope != Scope.DIGITAL
        return (in_store and self.price("promotion_price")) or self.price("batch_price")

    @property
    def batch_unit(self) -> str:
        return self.item.unit if self.item else ""

    def terms_on(self, surface: Surface) -> PriceTerms:
        return self.result.terms_on(surface) if self.result else PLAIN

    @property
    def cells(self) -> list[Cell]:
        compared = self.result.compared if self.result and self.result.compared else self.store.surfaces
        of_terms = tuple(flag for flag in (self.result.flags if self.result else ()) if flag in _FAULTS_OF_TERMS)
        given = self.result.evidence.get("given", {}) if self.result else {}
        return [
            Cell(
                s,
                s in compared,
                self.price(f"{s}_price"),
                s in self.at_fault,
                self.tag_source if s is Surface.SHELF else None,
                self.terms_on(s),
                of_terms if s in self.at_fault else (),
                bool(of_terms) and self._figures_agree,
                self.store.money.format(given.get("charged_price")) if s is Surface.POS else None,
            )
            for s in SURFACES
        ]

    @property
    def _figures_agree(self) -> bool:
        expected = self.price("promotion_price") or self.price("batch_price")
        return len({expected, *(self.price(f"{surface}_price") for surface in SURFACES)} - {None}) <= 1

    @property
    def fault(self) -> str:
        """Its reason, less what an advisory's says of the prices that are right."""
        if not self.result:
            return ""
        return (self.result.advisory and advisories_in_words(self.result.coded_reason)) or self.result.reason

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
        captures = Capture.with_withdrawn.select_related("file", "feed").in_bulk(filter(None, ids.values()))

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
    # By sales lines.
    overcharged: Paid | None = None
    daily_cost_minor: int | None = None

    @property
    def at_fault(self) -> tuple[Surface, ...]:
        if self.finding.closed_at or self.finding.looks_right:
            return ()
        return tuple(s for s in SURFACES if s in self.finding.surfaces or s in self.result.surfaces_at_issue)


Row = TypeVar("Row", bound=ItemRow)


def with_names(rows: list[Row]) -> list[Row]:
    """Name those that neither their own line, the catalogue nor a price file names."""
    if nameless := [row for row in rows if not row.description]:
        lines = lines_sent_to(list({row.store for row in nameless})).exclude(description="")
        lines = lines.filter(product__in=among({row.product.pk for row in nameless} - {None}))
        named = lines.values_list("batch__checks__store", "product", "description")
        names = {(store, product): name for store, product, name in named}
        for row in nameless:
            row.earlier_name = names.get((row.store.pk, row.product.pk), "")
    return rows


def with_item_parts(results: QuerySet[Result]) -> QuerySet[Result]:
    """Rows share their stores, checks, batches and rulebooks, so each of those is loaded once."""
    return results.select_related("item", "product").prefetch_related("store", "rulebook", "batch_check", "item__batch")


def result_rows(results: Iterable[Result]) -> list[ItemRow]:
    return with_names([ItemRow(each.store, each.product, each.item, each.batch_check, each) for each in results])


def outcome_rows(outcomes: Sequence[Outcome], store: Store, checks: Iterable[Check]) -> list[ItemRow]:
    """As they would be if each were stored. Their results have no id."""
    items = Item.objects.prefetch_related("batch").in_bulk([each.item for each in outcomes if each.item])
    products = Product.objects.filter(code__in=among(each.code for each in outcomes)).in_bulk(field_name="code")
    of_batch = {check.batch_id: check for check in checks}
    return result_rows(
        Result(
            **result_fields(each, store) | {"item": items.get(each.item)},
            store=store,
            product=products.get(each.code) or Product(code=each.code),
            batch_check=of_batch[each.open_batch.pk] if each.open_batch else None,
        )
        for each in outcomes
    )


def with_parts(findings: QuerySet[Finding]) -> QuerySet[Finding]:
    return findings.select_related("owner", "incident")


def finding_rows(findings: Iterable[Finding], stores: "QuerySet[Store] | list[Store]") -> list[FindingRow]:
    """`stores` are the viewer's: a chain-wide finding must never show another store's prices."""
    findings = list(findings)
    affected = defaultdict(list)
    if shared := [finding.pk for finding in findings if finding.store_id is None]:
        links = AffectedStore.objects.filter(finding__in=shared, store__in=stores).order_by("store__code")
        for finding_id, code, result_id, ended_at in links.values_list("finding", "store__code", "result", "ended_at"):
            affected[finding_id].append((ended_at is not None, code, result_id))
    shown = {f.pk: f.result_id or min(affected[f.pk])[2] for f in findings}
    results = with_item_parts(Result.objects.all()).in_bulk(shown.values())
    paid, costs = overcharged(findings), daily_costs((each, results[shown[each.pk]]) for each in findings)

    rows = []
    for finding in findings:
        result = results[shown[finding.pk]]
        codes = [code for ended, code, _ in affected[finding.pk] if finding.closed_at or not ended]
        parts = result.store, result.product, result.item, result.batch_check, result
        rows.append(
            FindingRow(*parts, finding, codes or [result.store.code], paid.get(finding.pk), costs.get(finding.pk))
        )
    return with_names(rows)


def twins(findings: Collection[Finding], store: Store) -> dict[int, Finding]:
    """By product: the live finding that has the other part of an item which is wrong in the store and chain-wide."""
    live = [each for each in findings if not each.closed_at]
    others = Finding.objects.of_stores([store]).live().filter(product__in=among(each.product_id for each in live))
    return {
        each.product_id: each for each in others.exclude(pk__in=among(each.pk for each in live)).select_related("owner")
    }

"""The items of a store that were not compared, and why."""

from typing import NamedTuple

from batches.checks.view import StoreView
from batches.domain.comparison.compare import Comparison
from batches.domain.comparison.coverage import Coverage, Gap
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Product, Store
from rulebooks.terms import SURFACES
from rulebooks.wording import worded


class Uncompared(NamedTuple):
    item_ref: str
    description: str
    why: Gap
    shelf_price: str | None
    pos_price: str | None
    digital_price: str | None


class StoreCoverage(NamedTuple):
    coverage: Coverage
    # Why a file's codes seem not to be the store's.
    unjoined: list[str]
    not_compared: list[Uncompared]
    # The codes of the items with an offer that no file could state, or that could not be read.
    offers_unchecked: list[str]


def store_coverage(store: Store) -> StoreCoverage:
    """From the files that stand now."""
    comparison = Comparison(StoreView(store, clock.now()).scene)
    rows = comparison.not_compared.sort("gap", "code")
    named = Product.objects.filter(code__in=among(rows["code"])).exclude(description="")
    names = dict(named.values_list("code", "description"))
    cells = rows.select("code", "description", "gap", *(f"{surface}_price" for surface in SURFACES)).iter_rows()
    items = [
        Uncompared(code, names.get(code, description), Gap(gap), *map(store.money.format, prices))
        for code, description, gap, *prices in cells
    ]
    unjoined = [worded(each.coded_reason) for each in comparison.unjoined]
    return StoreCoverage(comparison.coverage, unjoined, items, [each.code for each in comparison.with_unchecked_offers])

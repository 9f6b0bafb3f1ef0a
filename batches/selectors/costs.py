"""What findings have cost customers, and what an open one is likely to cost a day."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Count, QuerySet, Sum

from batches.captures.products import spellings
from batches.domain.sales import Sold, sold_in_a_day
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Alias, Finding, ItemSales, Overcharge, Result, SalesFile
from batches.readers.tables.history import BY_WEIGHT
from rulebooks.measures import EACH
from rulebooks.money import SCALE
from rulebooks.terms import Surface


class Paid(NamedTuple):
    lines: int
    total_minor: int


def overcharged(findings: Iterable[Finding]) -> dict[int, Paid]:
    """By finding."""
    lines = Overcharge.objects.paid().filter(finding__in=among(each.pk for each in findings)).values_list("finding")
    return {pk: Paid(*figures) for pk, *figures in lines.annotate(Count("pk"), Sum("excess_minor"))}


def daily_costs(findings: Iterable[tuple[Finding, Result]]) -> dict[int, int]:
    """By finding, in minor units: its overcharge, times what the item sells on an average day with sales lines."""
    pairs = [(finding, result) for finding, result in findings if finding.unsettled and finding.overcharge_minor]
    since = clock.now().date() - ItemSales.KEPT_FOR
    days: dict[int, set[str]] = defaultdict(set)
    files = SalesFile.objects.filter(store__in={result.store_id for _, result in pairs}, last_day__gte=since)
    for store, own in files.values_list("store", "days"):
        days[store].update(day for day in own if day >= since.isoformat())
    if not days:
        return {}
    codes = {result.product_id: set(spellings(result.product.code)) for _, result in pairs}
    for product, alias in Alias.objects.filter(product__in=among(codes)).values_list("product", "code"):
        codes[product].update(spellings(alias))
    sales = ItemSales.objects.filter(store__in=list(days), code__in=among(set().union(*codes.values())), day__gte=since)
    sold = _quantities(sales.filter(sales_file__file__upload__withdrawn_at=None))
    costs = {}
    for finding, result in pairs:
        unit = result.terms_on(Surface.POS).unit or result.terms_on(Surface.SHELF).unit
        units = {unit or EACH, *[BY_WEIGHT] * (unit in ("", "kg", "lb")), *["kg", "lb"] * (not unit)}
        if total := sum(sold[result.store_id, code, each] for code in codes[result.product_id] for each in units):
            costs[finding.pk] = round(finding.overcharge_minor * total / SCALE / len(days[result.store_id]))
    return costs


def _quantities(sales: QuerySet[ItemSales]) -> Counter[tuple[int, str, str]]:
    """By store, code and unit."""
    by_day, sold = defaultdict(list), Counter[tuple[int, str, str]]()
    for store, code, unit, day, *figures in sales.values_list("store", "code", "unit", "day", *Sold._fields):
        by_day[(store, code, unit), day].append(Sold(*figures))
    for (item, _), files in by_day.items():
        sold[item] += sold_in_a_day(files)
    return sold

"""What findings have cost customers, and what an open one is likely to cost a day."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Sum

from batches.captures.products import spellings
from batches.lib import clock
from batches.lib.bulk import among
from batches.models import Alias, Finding, Overcharge, PastPrice, Result, SalesFile
from batches.readers.tables.history import BY_WEIGHT
from rulebooks.measures import EACH
from rulebooks.money import SCALE
from rulebooks.terms import Surface

RATE_DAYS = 28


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
    since = clock.now().date() - timedelta(days=RATE_DAYS)
    days: dict[int, set[date]] = defaultdict(set)
    files = SalesFile.objects.filter(store__in={result.store_id for _, result in pairs}, last_day__gte=since)
    for store, first, last in files.values_list("store", "first_day", "last_day"):
        days[store] |= {last - timedelta(days=back) for back in range((last - max(first, since)).days + 1)}
    if not days:
        return {}
    codes = {result.product_id: set(spellings(result.product.code)) for _, result in pairs}
    for product, alias in Alias.objects.filter(product__in=among(codes)).values_list("product", "code"):
        codes[product].update(spellings(alias))
    past = PastPrice.objects.filter(
        store__in=list(days), item_ref__in=among(set().union(*codes.values())), day__gte=since
    )
    sold = {key[:3]: key[3] or 0 for key in past.values_list("store", "item_ref", "unit").annotate(Sum("quantity"))}
    costs = {}
    for finding, result in pairs:
        unit = result.terms_on(Surface.POS).unit or result.terms_on(Surface.SHELF).unit
        units = {unit or EACH, *[BY_WEIGHT] * (unit in ("", "kg", "lb")), *["kg", "lb"] * (not unit)}
        if total := sum(
            sold.get((result.store_id, code, each), 0) for code in codes[result.product_id] for each in units
        ):
            costs[finding.pk] = round(finding.overcharge_minor * total / SCALE / len(days[result.store_id]))
    return costs

"""What a queue page lists and counts. Its usual views are answered from kept totals, however many findings."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from batches.findings.tallies import totals_of
from batches.models import Finding
from batches.models.findings import FindingQuerySet
from batches.selectors.batches import cleared_on_unconfirmed_tags
from batches.selectors.incidents import IncidentSummary, chain_incidents, largest_incidents
from pricedesk.web.filters import FindingFilter

SHOWN_INCIDENTS = 20
# While nothing narrower is asked for, findings with a common cause fold into their incident.
_BROAD = {"store", "region", "state", "list"}
# Seen from one store, an item that fails across stores is just one row.
_FOLDS_FROM = 2


@dataclass
class QueueList:
    # Those of further incidents are listed one by one.
    incidents: list[IncidentSummary]
    unfolded: FindingQuerySet
    # By list, and under "all". The filter on the list itself does not narrow these.
    counts: Counter[str]
    total: int
    cleared_on_unconfirmed_tags: int

    @property
    def unfolded_count(self) -> int:
        return self.total - sum(summary.findings for summary in self.incidents)


def queue_list(filters: FindingFilter, every_list: FindingFilter, *, fold: bool) -> QueueList:
    findings, stores, asked = filters.qs, filters.store_ids, set(filters.data)
    usual = asked <= _BROAD and filters.data.getlist("state") == ["unsettled"]
    counts: Counter[str] = Counter()
    by_store = totals_of(stores)
    for kind in Finding.Kind.values if usual else ():
        counts[kind] = sum(totals.own.get(f"unsettled_{kind}", 0) for totals in by_store.values())
    counts.update(dict(_chain_wide_by_list(stores) if usual else _by_list(every_list.qs)))
    counts["all"] = counts.total()

    incidents: list[IncidentSummary] = []
    if fold and usual and asked == {"state"} and filters.request.user.is_head_office:
        incidents, _ = chain_incidents(SHOWN_INCIDENTS, _FOLDS_FROM)
    elif fold and asked <= _BROAD:
        incidents, _ = largest_incidents(filters.in_any_store, stores, SHOWN_INCIDENTS, _FOLDS_FROM)
    unfolded = findings.exclude(incident__in=[summary.incident.pk for summary in incidents])
    return QueueList(
        incidents, unfolded, counts, counts[filters.data.get("list") or "all"], cleared_on_unconfirmed_tags(stores)
    )


def _by_list(findings: FindingQuerySet) -> QuerySet[Finding, Any]:
    return findings.order_by().values_list("kind").annotate(Count("kind"))


def _chain_wide_by_list(store_ids: list[int]) -> list[Any]:
    return list(_by_list(Finding.objects.unsettled().chain_wide_in(store_ids)))

"""What a queue page lists and counts. Its usual views are answered from kept totals, however many findings."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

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
    counted = Finding.objects.unsettled().chain_wide_in(stores) if usual else every_list.qs
    counts = Counter(dict(counted.order_by().values_list("kind").annotate(Count("kind"))))
    for totals in totals_of(stores).values() if usual else ():
        counts.update({kind: totals[f"own_{kind}"] for kind in Finding.Kind.values})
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

from collections import defaultdict
from collections.abc import Collection, Iterable
from heapq import nsmallest
from typing import Any

from batches.models import Event, Finding

FIRST_FINDINGS = 10


def record(type: Event.Type, store_id: int | None, **facts: Any) -> None:
    Event.objects.create(type=type, store_id=store_id, facts=facts)


def of_findings(type: Event.Type, store_id: int | None, findings: Collection[Finding], **facts: Any) -> None:
    """One event, or none for no findings."""
    if findings:
        worst = nsmallest(FIRST_FINDINGS, findings, key=lambda each: (-each.overcharge_minor, -each.gap_minor, each.pk))
        overcharges = sum(each.overcharging for each in findings)
        record(type, store_id, count=len(findings), overcharges=overcharges, findings=[f.pk for f in worst], **facts)


def of_stores_findings(type: Event.Type, findings: Iterable[Finding], **facts: Any) -> None:
    """One event for each store, and one for the chain-wide findings."""
    by_store = defaultdict(list)
    for finding in findings:
        by_store[finding.store_id].append(finding)
    for store_id, own in by_store.items():
        of_findings(type, store_id, own, **facts)


def of_incidents(store_id: int | None, findings: Collection[Finding]) -> None:
    """These findings have brought their incidents to the store."""
    of_findings(Event.Type.INCIDENT, store_id, findings, incidents=sorted({each.incident_id or 0 for each in findings}))

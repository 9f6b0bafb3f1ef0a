"""Bring a store's findings into line with its newest results. Runs inside the publishing transaction."""

from collections.abc import Set as AbstractSet
from datetime import datetime

from django.db.models import QuerySet

from batches.domain.lifecycle import State
from batches.findings import tallies
from batches.lib import bulk
from batches.models import AffectedStore, Feed, Finding, Store
from rulebooks.terms import EXCEPTIONS, Status, Surface

from .assess import Assessment
from .faults import Part, chain_part, own_part
from .incidents import Causes
from .ledger import Judged, Ledger

_DROPPED = "No batch in force holds this item any more."


def update_findings(
    store: Store, chain: AbstractSet[Surface], checked: list[tuple[Assessment, dict[int, int]]], now: datetime
) -> set[int]:
    """`checked` pairs each assessment with the id of each of its outcomes' results.

    Returns the products whose findings have no incident.
    """
    judged: dict[int, Judged] = {}
    governed = {outcome.line.product_id for assessment, _ in checked for outcome in assessment.outcomes}
    for assessment, result_ids in checked:
        governed.update(assessment.aligned.lines.products, assessment.aligned_so_far.lines.products)
        causes = Causes(assessment, store.zone)
        for outcome in assessment.outcomes:
            if not outcome.waiting:
                judged[outcome.line.product_id] = Judged(outcome, assessment, causes, result_ids[outcome.line.pk])
    own, shared = Ledger(store, now), Ledger(None, now)
    _update_own(own, store, chain, judged, governed)
    _update_chain_wide(shared, store, chain, judged, governed)
    tallies.mark_changed(own.recounted + shared.recounted, [store.pk], own.incidents | shared.incidents)
    return {f.product_id for f in (*own.new, *(f for f, _ in own.held)) if f.unsettled and not f.incident_id}


def _update_own(
    ledger: Ledger, store: Store, chain: AbstractSet[Surface], judged: dict[int, Judged], governed: set[int]
) -> None:
    live = {f.product_id: f for f in ledger.hold()}
    for product_id, item in judged.items():
        finding = live.get(product_id)
        if finding or item.outcome.verdict.listed:
            part = own_part(item.outcome, item.assessment, store, chain)
            if finding:
                ledger.advance(finding, part, item)
            elif part.look.faulty:
                ledger.open(part, item)
    for product_id in live.keys() - governed:
        ledger.move(live[product_id], State.WITHDRAWN, _DROPPED)
    ledger.save()


def _update_chain_wide(
    ledger: Ledger, store: Store, chain: AbstractSet[Surface], judged: dict[int, Judged], governed: set[int]
) -> None:
    """One finding serves all stores. It closes when the last affected store has seen it right."""
    linked = set(_chain_wide_products(store))
    parts = {
        product_id: chain_part(item.outcome, item.assessment, store, chain)
        for product_id, item in judged.items()
        if product_id in linked or (chain and item.outcome.verdict.listed)
    }
    if not linked and not any(part.look.faulty for part in parts.values()):
        return

    # Stores take turns here, since they write the same rows.
    list(Feed.objects.select_for_update(no_key=True).filter(chain_wide=True).order_by("pk"))
    now, links = ledger.now, AffectedStore.objects.filter(store=store, finding__closed_at=None)
    live = {f.product_id: f for f in ledger.hold()}
    mine = {link.finding_id: link for link in links}
    before = {link.pk: (link.result_id, link.ended_at) for link in mine.values()}
    elsewhere = AffectedStore.objects.filter(ended_at=None).exclude(store=store)
    shared = set(elsewhere.filter(finding__in=links.values("finding")).values_list("finding", flat=True).distinct())

    graver = _exceptions_among(
        elsewhere, [live[p] for p in parts.keys() & live.keys() if _lowers(parts[p], live[p])], chain
    )
    for kept in graver:
        parts[kept.product_id] = parts[kept.product_id]._replace(
            kind=Finding.Kind.EXCEPTION, status=Status(kept.status)
        )

    joined = []
    for product_id, part in parts.items():
        finding, item = live.get(product_id), judged[product_id]
        if finding and (part.look.faulty or product_id in linked):
            link = mine.get(finding.pk)
            over = ledger.advance(finding, part, item, may_close=finding.pk not in shared)
            if link:
                link.result_id, link.ended_at = item.result_id, now if over else None
                continue
        elif part.look.faulty:
            finding = ledger.open(part, item)
        else:
            continue
        joined.append((finding, item.result_id))
    for finding in (live[product_id] for product_id in linked - governed if product_id in live):
        mine[finding.pk].ended_at = now
        if finding.pk not in shared:
            ledger.move(finding, State.WITHDRAWN, _DROPPED)

    # A REST client that follows one store must hear of a finding that has just reached it.
    ledger.save(touched={finding.pk for finding, _ in joined})
    moved = [link for link in mine.values() if before[link.pk] != (link.result_id, link.ended_at)]
    bulk.update(AffectedStore, moved, ["result", "ended_at"])
    ledger.incidents.update(finding.incident_id for finding in live.values() if finding.pk in mine)
    bulk.insert(AffectedStore, ({"finding_id": f.pk, "result_id": result} for f, result in joined), store_id=store.pk)


def _lowers(part: Part, finding: Finding) -> bool:
    return part.look.faulty and (finding.kind, part.kind) == (Finding.Kind.EXCEPTION, Finding.Kind.ADVISORY)


def _exceptions_among(
    links: QuerySet[AffectedStore], findings: list[Finding], chain: AbstractSet[Surface]
) -> list[Finding]:
    """Those that are an exception for some store. One where it is only an advisory must not clear that store."""
    grave = links.filter(finding__in=[finding.pk for finding in findings], result__status__in=sorted(EXCEPTIONS))
    ids = {pk for pk, at_issue in grave.values_list("finding", "result__surfaces_at_issue") if chain >= set(at_issue)}
    return [finding for finding in findings if finding.pk in ids]


def _chain_wide_products(store: Store) -> list[int]:
    links = AffectedStore.objects.filter(store=store, ended_at=None, finding__closed_at=None)
    return list(links.values_list("finding__product", flat=True))

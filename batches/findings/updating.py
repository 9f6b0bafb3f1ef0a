"""Bring a store's findings into line with its newest results. Runs inside the publishing transaction."""

from collections.abc import Container, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from batches import events
from batches.domain.lifecycle import State
from batches.lib import bulk
from batches.models import Action, AffectedStore, Event, Feed, Finding, Store
from rulebooks.sentences import coded
from rulebooks.terms import EXCEPTIONS, Status, Surface

from . import tallies
from .faults import Part, PartOf, chain_part, own_part
from .ledger import JudgedItem, Ledger


@dataclass
class StoreVerdicts:
    store: Store
    # The surfaces that a chain-wide feed serves.
    chain: AbstractSet[Surface]
    # By product. Each that had a finding as the run began is here or waits, unless another product is the same item.
    judged: dict[int, JudgedItem]
    merged_products: AbstractSet[int]
    revised_batches: Container[int | None]


def update_findings(verdicts: StoreVerdicts, now: datetime) -> set[int]:
    """Returns the products whose findings have no incident."""
    own, shared = (Ledger(store, now, verdicts.revised_batches) for store in (verdicts.store, None))
    follow_verdicts(own, own.hold(), verdicts, own_part)
    own.save()
    reached = _update_chain_wide(shared, verdicts)
    _tell(verdicts.store, (own, shared), reached)
    tallies.mark_changed([*own.new, *own.changed, *shared.changed], [verdicts.store.pk])
    return {
        f.product_id for f in (*own.new, *(finding for finding, _ in own.held)) if f.unsettled and not f.incident_id
    }


def follow_verdicts(ledger: Ledger, live: Mapping[int, Finding], verdicts: StoreVerdicts, part_of: PartOf) -> None:
    """Open and advance findings as if no other store shared them. `live` is by product."""
    for product_id, item in verdicts.judged.items():
        finding = live.get(product_id)
        if finding or item.outcome.verdict.listed:
            part = part_of(item.outcome, verdicts.store, verdicts.chain)
            if finding:
                ledger.advance(finding, part, item)
            elif part.look.faulty:
                ledger.open(part, item)
    for product_id in live.keys() & verdicts.merged_products:
        ledger.move(live[product_id], State.WITHDRAWN, coded("other_code"))


def _tell(store: Store, ledgers: Sequence[Ledger], reached: set[Finding]) -> None:
    opened = reached.union(*(each.logged(Action.Kind.OPENED, Action.Kind.REOPENED) for each in ledgers))
    events.of_findings(Event.Type.OPENED, store.pk, opened)
    events.of_findings(
        Event.Type.VERIFIED, store.pk, [f for each in ledgers for f in each.logged(Action.Kind.VERIFIED)]
    )
    events.of_incidents(store.pk, [finding for each in ledgers for finding in each.in_new_incidents()])


def _update_chain_wide(ledger: Ledger, verdicts: StoreVerdicts) -> set[Finding]:
    """One finding serves all stores. It closes when the last affected store has seen it right.

    Returns those that have just reached this store.
    """
    store, chain, now = verdicts.store, verdicts.chain, ledger.now
    links = AffectedStore.objects.filter(store=store, finding__closed_at=None)
    linked = set(links.filter(ended_at=None).values_list("finding__product", flat=True))
    parts = {
        product_id: chain_part(item.outcome, store, chain)
        for product_id, item in verdicts.judged.items()
        if product_id in linked or (chain and item.outcome.verdict.listed)
    }
    if not linked and not any(part.look.faulty for part in parts.values()):
        return set()

    # Stores take turns here, since they write the same rows.
    list(Feed.objects.select_for_update(no_key=True).filter(chain_wide=True).order_by("pk"))
    live, mine = ledger.hold(), {link.finding_id: link for link in links}
    before = {link.pk: (link.result_id, link.ended_at) for link in mine.values()}
    elsewhere = AffectedStore.objects.filter(ended_at=None).exclude(store=store)
    shared = set(elsewhere.filter(finding__in=links.values("finding")).values_list("finding", flat=True).distinct())
    lowered = (
        live[product_id] for product_id in parts.keys() & live.keys() if _lowers(parts[product_id], live[product_id])
    )
    for kept in _exceptions_among(elsewhere, list(lowered), chain):
        parts[kept.product_id] = parts[kept.product_id]._replace(status=Status(kept.status))

    joined = []
    for product_id, part in parts.items():
        finding, item = live.get(product_id), verdicts.judged[product_id]
        if finding and (part.look.faulty or product_id in linked):
            link, others = mine.get(finding.pk), finding.pk in shared
            # Stores of two zones expect different prices of one web shop, and must not take turns at describing it.
            news = not (others and link and link.result_id == item.result_id)
            over = ledger.advance(
                finding, _at_its_worst(part, finding) if others else part, item, may_close=not others, news=news
            )
            if link:
                link.result_id, link.ended_at = item.result_id, now if over else None
            else:
                joined.append((finding, item.result_id))
        elif part.look.faulty:
            joined.append((ledger.open(part, item), item.result_id))
    for finding in (live[product_id] for product_id in linked & verdicts.merged_products & live.keys()):
        mine[finding.pk].ended_at = now
        if finding.pk not in shared:
            ledger.move(finding, State.WITHDRAWN, coded("other_code"))

    # A REST client that follows one store must hear of a finding that has just reached it.
    ledger.save(touched={finding.pk for finding, _ in joined})
    moved = [link for link in mine.values() if before[link.pk] != (link.result_id, link.ended_at)]
    bulk.update(AffectedStore, moved, ["result", "ended_at"])
    bulk.insert(AffectedStore, ({"finding_id": f.pk, "result_id": result} for f, result in joined), store_id=store.pk)
    return {finding for finding, _ in joined}


def _at_its_worst(part: Part, finding: Finding) -> Part:
    """While the chain's prices stand still, one store's verdict must not play down another's."""
    if any(seen.price != finding.memory["prices"].get(surface) for surface, seen in part.look.surfaces.items()):
        return part
    above = part.above_promotion or finding.above_promotion
    return part._replace(gap_minor=max(part.gap_minor, finding.gap_minor), above_promotion=above)


def _lowers(part: Part, finding: Finding) -> bool:
    return part.look.faulty and (finding.kind, part.kind) == (Finding.Kind.EXCEPTION, Finding.Kind.ADVISORY)


def _exceptions_among(
    links: QuerySet[AffectedStore], findings: list[Finding], chain: AbstractSet[Surface]
) -> list[Finding]:
    """Those that are an exception for some store. One where it is only an advisory must not clear that store."""
    grave = links.filter(finding__in=bulk.among(f.pk for f in findings), result__status__in=sorted(EXCEPTIONS))
    ids = {pk for pk, at_issue in grave.values_list("finding", "result__surfaces_at_issue") if chain >= set(at_issue)}
    return [finding for finding in findings if finding.pk in ids]

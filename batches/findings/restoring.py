"""Make the recorded findings those that a replay has arrived at. Nothing is erased: each change is an action."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import Any

from django.db.models import Q

from batches import events
from batches.domain.lifecycle import State
from batches.lib import bulk
from batches.models import Action, AffectedStore, Event, Finding, Result, Store
from batches.models.findings import FindingQuerySet
from rulebooks.sentences import coded, joined

from . import tallies
from .ledger import ATTRIBUTES, values_of

# These are the record's own, and a replay has nothing to say of them.
_KEPT = ("version", "incident_id", "result_id")


def findings_since(store: Store, since: datetime) -> FindingQuerySet:
    """Those that have been live for the store at some time since, chain-wide ones included."""
    links = AffectedStore.objects.filter(Q(ended_at=None) | Q(ended_at__gte=since), store=store)
    return Finding.objects.filter(
        Q(store=store) | Q(pk__in=links.values("finding")), Q(closed_at=None) | Q(closed_at__gte=since)
    )


class Restorer:
    """`why` and `why_for_all` are coded: the second is for chain-wide findings, which other stores read."""

    def __init__(self, store: Store, now: datetime, why: str, why_for_all: str, results: Mapping[int, int]) -> None:
        """`results` has, by product, the id of the verdict that each live finding is to show."""
        self.store, self.now, self.results = store, now, results
        self._why = {store.pk: why, None: why_for_all}
        # Other stores that have lost a chain-wide finding to an older one, and must be checked to join that.
        self.bereft: set[int] = set()
        self._changed: list[Finding] = []
        self._opened: list[Finding] = []

    def restore(self, recorded: Iterable[Finding], replayed: Iterable[Finding]) -> None:
        """The recorded ones are locked."""
        by_item: dict[Any, tuple[list[Finding], list[Finding]]] = defaultdict(lambda: ([], []))
        for side, findings in enumerate((recorded, replayed)):
            for finding in findings:
                by_item[finding.store_id, finding.product_id][side].append(finding)
        ids = bulk.among(finding.pk for own, _ in by_item.values() for finding in own)
        misled = set(Action.objects.filter(finding__in=ids, result__void=True).values_list("finding", "kind"))
        for own, would_be in by_item.values():
            self._restore_item(own, would_be, misled)
        events.of_findings(Event.Type.OPENED, self.store.pk, self._opened)
        tallies.mark_changed(self._changed, [self.store.pk])

    def _restore_item(self, recorded: list[Finding], replayed: list[Finding], misled: Container[Any]) -> None:
        counterparts: dict[Finding, Finding] = {}
        live = next((finding for finding in replayed if not finding.closed_at), None)
        for each in sorted(replayed, key=lambda finding: finding is not live):
            if found := next((f for f in recorded if f not in counterparts and _overlap(f, each)), None):
                counterparts[found] = each
        heir = next((finding for finding, each in counterparts.items() if each is live), None)

        # An item has one live finding, so the others end first.
        for finding in (finding for finding in recorded if finding is not heir):
            would_be = counterparts.get(finding)
            if not finding.closed_at:
                self._end(finding, would_be, heir)
            elif not would_be and (finding.pk, Action.Kind.OPENED) in misled and not finding.void:
                self._close(finding, None, heir)
            elif would_be and (finding.pk, finding.state) in misled and _closed_otherwise(finding, would_be):
                self._close(finding, would_be, None)
        if live:
            self._make_live(heir, live)

    def _end(self, finding: Finding, would_be: Finding | None, heir: Finding | None) -> None:
        open_links = finding.affected.filter(ended_at=None)
        if not finding.store_id:
            open_links.filter(store=self.store).update(ended_at=self.now)
            if (others := set(open_links.values_list("store", flat=True))) and not heir:
                return
            self.bereft |= others
            open_links.update(ended_at=self.now)
        self._close(finding, would_be, heir)

    def _close(self, finding: Finding, would_be: Finding | None, heir: Finding | None) -> None:
        before = values_of(finding)
        if would_be:
            finding.state, finding.closed_at = would_be.state, would_be.closed_at
            outcome = coded("ended_anyway")
        else:
            finding.state, finding.closed_at, finding.void = State.WITHDRAWN, finding.closed_at or self.now, True
            outcome = coded("same_as_earlier", finding=heir.pk) if heir else coded("no_fault_without")
        finding.coded_awaiting = ""
        self._save(finding, before, Action.Kind(finding.state), outcome)

    def _make_live(self, finding: Finding | None, would_be: Finding) -> None:
        result_id = self.results[would_be.product_id]
        if finding is None:
            # It is known from now on, and its hours count from now.
            finding, before = copy(would_be), None
            finding.pk, finding.opened_at = None, self.now
            finding.opened_on = self.now.astimezone(self.store.zone).date()
            finding.due_at = self.now + (would_be.due_at - would_be.opened_at)
        else:
            before = values_of(finding)
            for name in ATTRIBUTES:
                setattr(finding, name, before[name] if name in _KEPT else getattr(would_be, name))
        finding.result_id = result_id if finding.store_id else None

        reason = Result.objects.get(pk=result_id).coded_reason if finding.store_id and not finding.looks_right else ""
        if before is None:
            self._save(finding, None, Action.Kind.OPENED, joined(coded("had_hidden"), reason))
        elif _as_shown(before) != _as_shown(values_of(finding)):
            self._save(finding, before, Action.Kind.RESTORED, joined(coded("as_without"), reason))
        elif before != values_of(finding):
            self._write(finding)
        if finding.unsettled and (before is None or before["closed_at"]):
            self._opened.append(finding)
        if not finding.store_id:
            link = {"result_id": result_id, "ended_at": None}
            AffectedStore.objects.update_or_create(link, finding=finding, store=self.store)

    def _save(self, finding: Finding, before: dict[str, Any] | None, kind: Action.Kind, outcome: str) -> None:
        finding.version += before is not None
        self._write(finding)
        note = joined(self._why[finding.store_id], outcome)
        Action.objects.create(finding=finding, kind=kind, note=note, at=self.now, before=before)

    def _write(self, finding: Finding) -> None:
        finding.updated_at = self.now
        finding.save()
        self._changed.append(finding)


def _overlap(one: Finding, other: Finding) -> bool:
    return all(not a.closed_at or a.closed_at >= b.opened_at for a, b in ((one, other), (other, one)))


def _closed_otherwise(finding: Finding, would_be: Finding) -> bool:
    return (finding.state, finding.closed_at) != (would_be.state, would_be.closed_at)


def _as_shown(values: Mapping[str, Any]) -> tuple[Any, ...]:
    return values["state"], values["status"], values["surfaces"], values["looks_right"], values["memory"]["prices"]

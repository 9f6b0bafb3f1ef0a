"""Open, advance and close findings, and write them with their log."""

from collections.abc import Set as AbstractSet
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from batches.domain.lifecycle import LIVE, Memory, State, advance
from batches.lib import bulk
from batches.models import Action, Finding, Incident, Store

from .assess import Assessment, Outcome
from .faults import Part
from .incidents import Causes

_FIELDS = (
    "batch", "result", "incident", "kind", "status", "surfaces", "gap_minor", "overcharging", "memory", "awaiting",
    "looks_right", "state", "version", "times_reopened", "claimed_at", "closed_at",
)  # fmt: skip
_ATTRIBUTES = [field.attname for field in Finding._meta.fields if field.name in _FIELDS]
_COUNTED = ("state", "kind", "overcharging", "awaiting", "looks_right", "incident_id")


class Judged(NamedTuple):
    outcome: Outcome
    assessment: Assessment
    causes: Causes
    result_id: int


class Ledger:
    """Collects changes to findings with their log rows, and writes both in bulk."""

    def __init__(self, store: Store | None, now: datetime) -> None:
        self.store, self.now = store, now
        self.held: list[tuple[Finding, dict[str, Any]]] = []
        self.new: list[Finding] = []
        # Those whose change bears on a total, and the incidents that they were or are under.
        self.recounted: list[Finding] = []
        self.incidents: set[int | None] = set()
        self.log: list[tuple[Finding, Action.Kind, str]] = []

    def hold(self) -> list[Finding]:
        """Lock the live ones, so that a person's action comes wholly before this check or wholly after."""
        self.held = [(finding, _values(finding)) for finding in _lock_live(self.store)]
        return [finding for finding, _ in self.held]

    def open(self, part: Part, item: Judged) -> Finding:
        finding = Finding(
            store_id=self.store.pk if self.store else None,
            product_id=item.outcome.line.product_id,
            memory=Memory().after(part.look).to_json(),
            opened_at=self.now,
            due_at=self.now + timedelta(hours=item.assessment.rules.hours_to_fix),
            updated_at=self.now,
        )
        self._describe(finding, part, item)
        self.new.append(finding)
        self.log.append((finding, Action.Kind.OPENED, part.reason))
        return finding

    def advance(self, finding: Finding, part: Part, item: Judged, *, may_close: bool = True) -> bool:
        """Return whether, for this store, the finding is over."""
        state, batch = State(finding.state), item.assessment.check.batch
        step = advance(state, finding.claimed_at, Memory.from_json(finding.memory), part.look)
        if step.state not in LIVE and not may_close:
            return True
        was = finding.batch.reference, finding.status, finding.surfaces, finding.memory["prices"]
        finding.memory = step.memory.to_json()
        if step.state is state and step.note not in ("", finding.awaiting):
            self.log.append((finding, Action.Kind.INCONCLUSIVE, step.note))
        finding.awaiting, finding.looks_right = step.note if step.state is state else "", not part.look.faulty
        if part.look.faulty:
            self._describe(finding, part, item)
        else:
            finding.batch, finding.result_id = batch, item.result_id if self.store else None
            if step.state is state:  # It now awaits only proof, so it ranks below prices known to be wrong.
                finding.overcharging, finding.gap_minor = False, 0

        if step.state is not state:
            self.move(finding, step.state, f"{step.note} {part.reason}")
        elif part.look.faulty and was != (batch.reference, part.status, part.surfaces, finding.memory["prices"]):
            moved = f"Now under batch {batch.reference}. " if was[0] != batch.reference else ""
            self.log.append((finding, Action.Kind.CHANGED, moved + part.reason))
        return step.state not in LIVE

    def move(self, finding: Finding, state: State, note: str) -> None:
        finding.state, finding.version, finding.awaiting = state, finding.version + 1, ""
        if state is State.OPEN:
            finding.times_reopened, finding.claimed_at = finding.times_reopened + 1, None
        else:
            finding.closed_at = self.now
        self.log.append((finding, Action.Kind.REOPENED if state is State.OPEN else Action.Kind(state), note))

    def save(self, touched: AbstractSet[int] = frozenset()) -> None:
        changed = [finding for finding, before in self.held if _values(finding) != before or finding.pk in touched]
        for finding in changed:
            finding.updated_at = self.now
        bulk.update(Finding, changed, [*_FIELDS, "updated_at"])
        bulk.insert_objects(Finding, self.new)
        if self.new:
            ids = dict(_live_ids(self.store))
            for finding in self.new:
                finding.pk = ids[finding.product_id]
        for finding, before in self.held:
            if any(before[name] != getattr(finding, name) for name in _COUNTED):
                self.recounted.append(finding)
                self.incidents.add(before["incident_id"])
        self.incidents.update(finding.incident_id for finding in (*self.new, *changed))
        rows = (
            {"finding_id": f.pk, "kind": kind, "note": note, "result_id": f.result_id} for f, kind, note in self.log
        )
        bulk.insert(Action, rows, at=self.now)

    def _describe(self, finding: Finding, part: Part, item: Judged) -> None:
        batch, incident = item.assessment.check.batch, finding.incident if finding.incident_id else None
        finding.batch_id, finding.result_id = batch.pk, item.result_id if self.store else None
        finding.kind, finding.status, finding.surfaces = part.kind, part.status, part.surfaces
        finding.gap_minor, finding.overcharging = part.gap_minor, part.overcharging
        # The last few items of a missed batch stay under it, though by then they are no longer most of the batch.
        still_fits = (
            incident is not None
            and incident.batch_ref == batch.reference
            and (incident.kind == Incident.Kind.ITEM or incident.subject in part.surfaces)
            and (incident.kind != Incident.Kind.NO_PRICES or part.kind == Finding.Kind.RECORD)
        )
        cause = item.causes.incident_for(item.outcome, part.surfaces) or (incident if still_fits else None)
        if cause != incident:
            finding.incident = cause


def _values(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in _ATTRIBUTES}


def _lock_live(store: Store | None) -> list[Finding]:
    live = Finding.objects.live().filter(store=store).select_related("batch", "incident")
    return list(live.select_for_update(no_key=True, of=["self"]).order_by("pk"))


def _live_ids(store: Store | None) -> list[tuple[int, int]]:
    return list(Finding.objects.live().filter(store=store).values_list("product", "pk"))

"""Open, advance and close findings, and write them with their log."""

from collections.abc import Container
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from batches.domain.comparison.outcomes import Outcome
from batches.domain.lifecycle import LIVE, Memory, State, advance
from batches.lib import bulk, clock
from batches.models import Action, Finding, Incident, Store
from batches.models.findings import REPEATS_WITHIN, FindingQuerySet
from rulebooks.sentences import coded, joined
from rulebooks.wording import worded

from .causes import Cause, Causes
from .deadlines import due_at
from .faults import Part

_FIELDS = (
    "batch", "result", "incident", "kind", "status", "surfaces", "gap_minor", "overcharging", "above_promotion",
    "memory", "coded_awaiting", "looks_right", "state", "version", "times_reopened", "claimed_at", "closed_at",
    "void", "overcharge_minor", "direction",
)  # fmt: skip
ATTRIBUTES = [field.attname for field in Finding._meta.fields if field.name in _FIELDS]


@dataclass
class JudgedItem:
    outcome: Outcome
    product_id: int
    causes: Causes
    # Set once its result is stored.
    result_id: int = 0


class Ledger:
    """Collects changes to the findings of one store, or to the chain-wide ones, and writes them in bulk."""

    def __init__(self, store: Store | None, now: datetime, revised_batches: Container[int | None]) -> None:
        self.store, self.now, self.revised_batches = store, now, revised_batches
        self.held: list[tuple[Finding, dict[str, Any]]] = []
        self.new: list[Finding] = []
        # Once saved: those that changed.
        self.changed: list[Finding] = []
        self._log: list[tuple[Finding, Action.Kind, str, int | None]] = []
        self._incident_of: dict[tuple[str, str] | Cause, Incident] = {}

    def hold(self) -> dict[int, Finding]:
        """Lock the live ones, so that a person's action comes wholly before this check or wholly after."""
        locked = self._live().prefetch_related("batch", "incident").select_for_update(no_key=True).order_by("pk")
        self.held = [(finding, values_of(finding)) for finding in locked]
        for incident in (finding.incident for finding in locked if finding.incident and finding.incident.lasts):
            self._incident_of[incident.kind, incident.subject] = incident
        return {finding.product_id: finding for finding in locked}

    def open(self, part: Part, item: JudgedItem) -> Finding:
        finding = Finding(
            store=self.store,
            product_id=item.product_id,
            memory=Memory().after(part.look).to_json(),
            opened_at=self.now,
            opened_on=clock.local_day(self.now, self.store.zone if self.store else UTC),
            due_at=due_at(self.store, self.now, item.outcome.rules.hours_to_fix),
            updated_at=self.now,
        )
        self._describe(finding, part, item)
        self.new.append(finding)
        self._log.append((finding, Action.Kind.OPENED, part.coded_reason, item.result_id))
        return finding

    def advance(
        self, finding: Finding, part: Part, item: JudgedItem, *, may_close: bool = True, news: bool = True
    ) -> bool:
        """Return whether, for this store, the finding is over. With no `news`, its fault stays as it is described."""
        state, batch, memory = State(finding.state), item.outcome.batch, Memory.from_json(finding.memory)
        look = part.look if news else replace(part.look, batch_price=memory.prices.get("batch"))
        step = advance(state, finding.claimed_at, memory, look)
        if step.state not in LIVE and not may_close:
            return True
        old_ref, new_ref = finding.batch and finding.batch.reference, batch and batch.reference
        was, looked_right = (old_ref, _fault(finding)), finding.looks_right
        dropped = finding.batch_id in self.revised_batches and old_ref != new_ref

        finding.memory = step.memory.to_json()
        if step.state is state and step.note and worded(step.note) != finding.awaiting:
            self._log.append((finding, Action.Kind.INCONCLUSIVE, step.note, item.result_id))
        finding.coded_awaiting, finding.looks_right = step.note if step.state is state else "", not look.faulty
        if not look.faulty:
            finding.result_id = item.result_id if self.store else None
            finding.batch_id = batch.pk if batch else finding.batch_id
            if step.state is state:  # It now awaits only proof, so it ranks below prices known to be wrong.
                finding.overcharging, finding.above_promotion, finding.gap_minor = False, False, 0
                finding.overcharge_minor = 0
        elif news:
            self._describe(finding, part, item)

        if step.state is State.RECLASSIFIED and dropped:
            self.move(finding, State.WITHDRAWN, coded("batch_dropped"), item.result_id)
        elif step.state is not state:
            self.move(finding, step.state, joined(step.note, part.coded_reason), item.result_id)
        elif look.faulty and news and was != (new_ref, _fault(finding)):
            finding.version += 1  # Nobody may act on it from a page that showed the fault as it was.
            moved = coded("now_under", batch=new_ref) if new_ref not in (None, old_ref) else ""
            self._log.append((finding, Action.Kind.CHANGED, joined(moved, part.coded_reason), item.result_id))
        elif finding.looks_right != looked_right:
            finding.version += 1
        return step.state not in LIVE

    def move(self, finding: Finding, state: State, note: str, result_id: int | None = None) -> None:
        finding.state, finding.version, finding.coded_awaiting = state, finding.version + 1, ""
        if state is State.OPEN:
            finding.times_reopened, finding.claimed_at = finding.times_reopened + 1, None
        else:
            finding.closed_at = self.now
        kind = Action.Kind.REOPENED if state is State.OPEN else Action.Kind(state)
        self._log.append((finding, kind, note, result_id or finding.result_id))

    def save(self, touched: AbstractSet[int] = frozenset()) -> None:
        for finding, before in self.held:
            if values_of(finding) != before or finding.pk in touched:
                finding.updated_at = self.now
                self.changed.append(finding)
        bulk.update(Finding, self.changed, [*_FIELDS, "updated_at"])
        if self.new:
            fixed = Finding.objects.filter(
                store=self.store, state=State.VERIFIED, closed_at__gt=self.now - REPEATS_WITHIN
            )
            again = set(fixed.filter(product__in=bulk.among(f.product_id for f in self.new)).values_list("product"))
            for finding in self.new:
                finding.is_repeat = (finding.product_id,) in again
            bulk.insert_objects(Finding, self.new)
            ids = dict(self._live().values_list("product", "pk"))
            for finding in self.new:
                finding.pk = ids[finding.product_id]
        befores = {finding.pk: values for finding, values in self.held}
        rows = (
            {"finding_id": f.pk, "kind": kind, "note": note, "result_id": result, "before": befores.get(f.pk)}
            for f, kind, note, result in self._log
        )
        bulk.insert(Action, rows, at=self.now)

    def logged(self, *kinds: Action.Kind) -> set[Finding]:
        """Once saved."""
        return {finding for finding, kind, _, _ in self._log if kind in kinds}

    def in_new_incidents(self) -> set[Finding]:
        known = {None, *(before["incident_id"] for _, before in self.held)}
        return {each for each in (*self.new, *self.changed) if each.unsettled and each.incident_id not in known}

    def _live(self) -> FindingQuerySet:
        return Finding.objects.live().filter(store=self.store)

    def _describe(self, finding: Finding, part: Part, item: JudgedItem) -> None:
        batch = item.outcome.batch
        finding.batch_id, finding.result_id = batch.pk if batch else None, item.result_id if self.store else None
        finding.kind, finding.status, finding.surfaces = part.kind, part.status, part.surfaces
        finding.gap_minor, finding.above_promotion = part.gap_minor, part.above_promotion
        finding.overcharge_minor, finding.overcharging = max(0, part.excess_minor), part.excess_minor > 0
        if part.excess_minor and finding.direction != Finding.Direction.OVER:
            finding.direction = Finding.Direction.OVER if finding.overcharging else Finding.Direction.UNDER
        if cause := next((cause for cause in item.causes.common if cause.bears_on(part.surfaces)), None):
            finding.incident = self._incident(cause)
        elif finding.incident and not _still_fits(finding.incident, part, item):
            finding.incident = None

    def _incident(self, cause: Cause) -> Incident:
        """A cause that lasts keeps its incident from day to day."""
        key = (cause.kind, cause.subject) if cause.kind in Incident.LASTING else cause
        if key not in self._incident_of:
            self._incident_of[key], _ = Incident.objects.get_or_create(**cause._asdict())
        return self._incident_of[key]


def _fault(finding: Finding) -> tuple[Any, ...]:
    """All that a person weighs before acting on it."""
    harm = finding.gap_minor, finding.overcharging, finding.above_promotion, finding.looks_right
    # A chain-wide finding's harm differs with the store that was checked last.
    return finding.kind, finding.status, finding.surfaces, finding.memory["prices"], finding.store_id and harm


def _still_fits(incident: Incident, part: Part, item: JudgedItem) -> bool:
    """The last few items of a cause stay under it, though by then they are too few to make one."""
    outcome = item.outcome
    if incident.kind == Incident.Kind.ITEM:
        return incident.batch_ref == (outcome.batch.reference if outcome.batch else "")
    if incident.lasts:
        return any((cause.kind, cause.subject) == (incident.kind, incident.subject) for cause in item.causes.possible)
    return (
        outcome.batch is not None
        and incident.batch_ref == outcome.batch.reference
        and incident.subject in part.surfaces
        and (incident.kind != Incident.Kind.NO_PRICES or part.kind == Finding.Kind.RECORD)
    )


def values_of(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in ATTRIBUTES}

"""Work out what a store's findings would be by now, had it never got what has been withdrawn.

A finding depends on the order of what came: a tag that was wrong and then sent to the printer is still open. So the
runs since the mistake are gone through again, in memory, with the same rules and with what people did in between.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Q

from batches.domain.lifecycle import CLAIMED, LIVE, State
from batches.findings.actions import STATE_AFTER
from batches.findings.causes import Causes
from batches.findings.faults import chain_part, own_part
from batches.findings.ledger import Ledger
from batches.findings.restoring import findings_since
from batches.findings.updating import follow_verdicts
from batches.jobs.checks import WATCHED_FOR
from batches.lib import bulk, clock
from batches.models import Action, Check, Finding, Observation, Reprint, Result, Store, Upload

from .assessment import Assessment
from .results import Fields, ResultKey, StoredResult, stored_results
from .view import StoreView

# Files that came this close together were checked in one run, unless the record shows another.
_TOGETHER = timedelta(minutes=10)


class Verdict(NamedTuple):
    key: ResultKey
    fields: Fields


class _Act(NamedTuple):
    """What a person did, and the prices that they saw."""

    action: Action
    finding: Finding
    prices: dict[str, int | None]


class PastView(StoreView):
    """What a run at that moment would have been given. Its findings and results are the replay's."""

    def __init__(self, replay: "Replay", moment: datetime) -> None:
        self.known_by, self._sent = moment, [check for check in replay.checks if check.received_at <= moment]
        self.results = [replay.results[f.product_id] for f in replay.live if f.product_id in replay.results]
        self.products_with_findings = {replay.codes[finding.product_id]: finding.product_id for finding in replay.live}
        self.handed_back = []
        super().__init__(replay.store, moment)

    def _open_checks(self) -> list[Check]:
        pending = {result.check for result in self.results}
        return [check for check in self._sent if check.is_whole(self.now) or check.pk in pending]

    def _sent_checks(self) -> Iterable[Check]:
        return self._sent


class Replay:
    def __init__(self, store: Store, since: datetime, now: datetime) -> None:
        self.store, self.since, self.now = store, since, now
        self.recorded = list(findings_since(store, since).select_related("product").order_by("pk"))
        self.codes = {finding.product_id: finding.product.code for finding in self.recorded}
        self.checks = _checks_as_they_came(store, since)
        actions = Action.objects.filter(finding__in=bulk.among(f.pk for f in self.recorded), at__gte=since)
        self._actions: dict[int, list[Action]] = defaultdict(list)
        for action in actions:
            self._actions[action.finding_id].append(action)

        # The findings that would have been. None is ever saved.
        self.findings = [self._as_it_was(finding) for finding in self.recorded if finding.opened_at < since]
        then = Result.objects.filter(
            Q(replaced_at=None) | Q(replaced_at__gte=since),
            store=store,
            product__in=bulk.among(finding.product_id for finding in self.findings),
            stage=Result.Stage.JUDGED,
            created_at__lt=since,
        )
        # By product: its newest verdict, to go on from and to store.
        self.results = {result.product: result for result in stored_results(then.order_by("pk"))}
        self.verdicts: dict[int, Verdict] = {}

    @property
    def live(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.closed_at]

    def play(self) -> None:
        moments, acts = self._moments(), sorted(self._acts(), key=lambda act: act.action.pk)
        moment = moments[0]
        while True:
            self._act([act for act in acts if act.action.at < moment])
            acts = [act for act in acts if act.action.at >= moment]
            with clock.stopped_at(moment):
                due_again = self._run(moment)
            if moment == self.now:
                return self._act(acts)
            moment = min(later for later in (*moments, due_again or self.now) if later > moment)

    def _as_it_was(self, recorded: Finding) -> Finding:
        finding = copy(recorded)
        if by_checks := [action for action in self._actions[recorded.pk] if not action.actor_id]:
            for name, value in (by_checks[0].before or {}).items():
                setattr(finding, name, Finding._meta.get_field(name).to_python(value))  # type: ignore[union-attr]
        finding.state = finding.state if finding.state in LIVE else State.OPEN
        finding.closed_at, finding.incident, finding.void = None, None, False
        return finding

    def _moments(self) -> list[datetime]:
        """Those of the runs that files and looks asked for, ending with the present."""
        runs = {action.at for own in self._actions.values() for action in own if not action.actor_id}
        runs = {at for at in runs if at < self.now} | {self.now}
        uploads = Upload.objects.filter(stores=self.store, finished_at__gte=self.since, withdrawn_at=None)
        looks = Observation.objects.filter(store=self.store, seen_at__gte=self.since)
        arrivals = {
            self.since,
            *uploads.values_list("finished_at", flat=True),
            *looks.values_list("seen_at", flat=True),
            *(check.received_at for check in self.checks if check.received_at >= self.since),
        }
        every = sorted(runs | {at for at in arrivals if at and at < self.now})
        return [*(at for at, following in pairwise(every) if at in runs or following - at > _TOGETHER), self.now]

    def _acts(self) -> Iterator[_Act]:
        for finding in self.recorded:
            prices = finding.memory["prices"]
            for action in reversed(self._actions[finding.pk]):
                if action.before:
                    prices = action.before["memory"]["prices"]
                elif action.actor_id and action.kind in STATE_AFTER:
                    yield _Act(action, finding, prices)

    def _act(self, acts: list[_Act]) -> None:
        live = {(finding.store_id, finding.product_id): finding for finding in self.live}
        for action, recorded, prices in acts:
            finding, state = live.get((recorded.store_id, recorded.product_id)), STATE_AFTER[action.kind]
            if not finding or (state in CLAIMED and finding.state == State.ACCEPTED):
                continue
            # Whoever accepted the prices that the mistake showed has not accepted the real ones.
            if state is not State.ACCEPTED or prices == finding.memory["prices"]:
                finding.state, finding.claimed_at = state, None if state is State.OPEN else action.at

    def _run(self, moment: datetime) -> datetime | None:
        """Returns when time alone would have asked for the next."""
        assessment = Assessment(PastView(self, moment))
        verdicts, batches = assessment.verdicts, {check.batch_id: check.batch for check in self.checks}
        for item in verdicts.judged.values():
            item.causes = Causes()  # The next real run gathers them under incidents.
        for store, part_of in ((self.store, own_part), (None, chain_part)):
            live = {finding.product_id: finding for finding in self.live if finding.store_id == (store and store.pk)}
            if store or verdicts.chain or live:
                ledger = Ledger(store, moment, verdicts.revised_batches)
                follow_verdicts(ledger, live, verdicts, part_of)
                self.findings += ledger.new
        for finding in self.live:
            finding.batch = batches.get(finding.batch_id or 0)

        with_findings = {finding.product_id for finding in self.live}
        for key, item in assessment.judged.items():
            if item.product_id in with_findings:
                fields = assessment.results.wanted[key]
                self.codes.setdefault(item.product_id, item.outcome.code)
                self.verdicts[item.product_id] = Verdict(key, fields)
                self.results[item.product_id] = StoredResult.of(key, self.codes[item.product_id], fields)
        for progress in assessment.batches:
            if progress.due and not progress.waiting_for:
                progress.check.watched_until = progress.check.batch.starts_at(self.store.zone) + WATCHED_FOR
        bulk.insert(Reprint, assessment.reprints)
        return assessment.next_run


def _checks_as_they_came(store: Store, since: datetime) -> list[Check]:
    """Unsaved changes make each as it was then, or as it was on arriving."""
    checks = list(store.checks.in_force().select_related("batch", "rulebook").order_by("revision"))
    for check in checks:
        check.watched_until = None if check.received_at >= since else check.batch.starts_at(store.zone) + WATCHED_FOR
    # A promotion's batch that the withdrawal has just revised takes the place of those that the mistake made.
    for revised in [check for check in checks if not check.batch.changes_prices and not check.checked_at]:
        mistaken = [
            check
            for check in checks
            if check.batch.reference == revised.batch.reference and check != revised and check.received_at >= since
        ]
        starts_at = max(since, revised.batch.starts_at(store.zone))
        revised.received_at = min((check.received_at for check in mistaken), default=starts_at)
        checks = [check for check in checks if check not in mistaken]
    return checks

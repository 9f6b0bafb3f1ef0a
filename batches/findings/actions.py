"""What people do to findings. Nothing here touches a price, or sends anything anywhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from django.contrib.auth import get_user_model
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Lower

from batches import events
from batches.domain.lifecycle import CLAIMED, State
from batches.jobs.checks import request_checks
from batches.lib import bulk, clock
from batches.models import Access, Action, Event, Finding, Membership, Overcharge, RegionRole, Store

from . import tallies

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

Kind = Action.Kind
NOTE_CHARACTERS = 2000
PEOPLES_ACTIONS = (Kind.RESOLVE, Kind.RETRY, Kind.ACCEPT, Kind.UNACCEPT, Kind.COMMENT, Kind.ASSIGN)
_MANAGERS_ACTIONS = (Kind.ACCEPT, Kind.UNACCEPT)
STATE_AFTER: dict[str, State] = {
    Kind.RESOLVE: State.RESOLVED,
    Kind.RETRY: State.RETRY_REQUESTED,
    Kind.ACCEPT: State.ACCEPTED,
    Kind.UNACCEPT: State.OPEN,
}
# Within this, the same words from the same person are one comment that was sent twice.
_REPEATS_WITHIN = timedelta(minutes=5)
# No finding ever has this version.
_UNSEEN = 0


class InvalidAction(Exception):
    pass


class NothingToWithdraw(Exception):
    pass


@dataclass
class Receipt:
    done: list[int] = field(default_factory=list)
    # Findings that someone else, or newer data, got to first, each with what happened.
    conflicts: dict[int, str] = field(default_factory=dict)
    forbidden: list[int] = field(default_factory=list)


def may_act(user: "User", kind: Kind) -> Q:
    """The findings on which this user may take this action. Chain-wide ones are head office's."""
    if user.is_head_office:
        return Q()
    return Q(store__in=Store.objects.for_user(user, Access.MANAGER if kind in _MANAGERS_ACTIONS else Access.DESK))


def possible_owners(stores: "QuerySet[Store] | list[Store] | list[int]") -> "QuerySet[User]":
    working = Membership.objects.filter(store__in=stores, role__gte=Access.DESK).values("user")
    ids: Any = [getattr(store, "pk", store) for store in stores] if isinstance(stores, list) else stores.values("pk")
    regions = Store.objects.filter(pk__in=ids).values(any_case=Lower("region"))
    regional = RegionRole.objects.alias(any_case=Lower("region")).filter(any_case__in=regions, role__gte=Access.DESK)
    able = Q(pk__in=working) | Q(pk__in=regional.values("user")) | Q(is_head_office=True)
    return get_user_model().objects.filter(able, is_active=True, is_service=False)


@transaction.atomic
def act(
    user: "User",
    findings: "QuerySet[Finding]",
    kind: Kind,
    note: str = "",
    *,
    owner: "User | None" = None,
    versions: Mapping[int, int] | None = None,
) -> Receipt:
    """Take one action on each finding that allows it. `versions` are those that the person was looking at."""
    note = _checked_note(kind, note.strip(), owner)
    chosen = Finding.objects.for_user(user).filter(pk__in=findings.order_by().values("pk"))
    allowed = list(chosen.filter(may_act(user, kind)).select_for_update(no_key=True).order_by("pk"))
    receipt = Receipt(forbidden=sorted(set(chosen.values_list("pk", flat=True)) - {finding.pk for finding in allowed}))
    if receipt.forbidden and not allowed:
        needed = "the manager role" if kind in _MANAGERS_ACTIONS else "the desk role"
        raise PermissionDenied(f"This takes {needed} in the finding's store, or head office for a chain-wide finding.")
    if owner and not owner.is_head_office:
        workable = set(Store.objects.for_user(owner, Access.DESK).values_list("pk", flat=True))
        if any(finding.store_id not in workable for finding in allowed):
            raise InvalidAction(f"{owner} does not work every one of these findings' stores.")

    versions = versions or {}
    timely = {finding.pk: finding for finding in allowed if _is_timely(finding, kind, versions.get(finding.pk))}
    repeats = _just_commented(user, chosen, note) if kind == Kind.COMMENT else set()
    _record(user, [finding for pk, finding in timely.items() if pk not in repeats], kind, note, owner)
    if STATE_AFTER.get(kind) in CLAIMED:
        # Later sales may prove it already. After the commit, since a check takes its job's lock before the findings'.
        with_sales = set(Overcharge.objects.filter(finding__in=bulk.among(timely)).values_list("store", flat=True))
        transaction.on_commit(partial(request_checks, with_sales))
    receipt.done = list(timely)
    receipt.conflicts = _what_happened([finding for finding in allowed if finding.pk not in timely])
    return receipt


def newest_action() -> int:
    """Read it before a list is drawn. `versions_as_of` then tells what that list did not show."""
    return Action.objects.aggregate(newest=Max("pk"))["newest"] or 0


def changed_since(action: int, findings: "QuerySet[Finding]") -> "QuerySet[Finding]":
    return findings.filter(pk__in=_changes().filter(pk__gt=action).values("finding"))


def versions_as_of(action: int, findings: "QuerySet[Finding]") -> dict[int, int]:
    """For `act`, which will leave alone those that were opened or changed after that action."""
    versions = dict(findings.values_list("pk", "version"))
    return versions | dict.fromkeys(changed_since(action, findings).values_list("pk", flat=True), _UNSEEN)


@transaction.atomic
def release(person: "User", by: "User") -> None:
    """Take from someone the live findings that they can no longer work, once their rights have been changed."""
    owned = Finding.objects.live().filter(owner=person)
    if person.is_active:
        owned = owned.exclude(pk__in=owned.filter(may_act(person, Kind.RESOLVE)).values("pk"))
    note = f"No owner. {person} can no longer work this finding."
    _record(by, list(owned.select_for_update(no_key=True).order_by("pk")), Kind.ASSIGN, note, None)


def _record(user: "User", changed: list[Finding], kind: Kind, note: str, owner: "User | None") -> None:
    now = clock.now()
    for finding in changed:
        if kind in STATE_AFTER:
            finding.state, finding.claimed_at = STATE_AFTER[kind], None if kind == Kind.UNACCEPT else now
            finding.coded_awaiting = finding.coded_awaiting if finding.looks_right else ""
        if kind == Kind.ASSIGN:
            finding.owner = owner
        finding.version, finding.updated_at = finding.version + (kind != Kind.COMMENT), now
    bulk.update(Finding, changed, ["state", "version", "claimed_at", "coded_awaiting", "owner", "updated_at"])
    bulk.insert(Action, ({"finding_id": f.pk} for f in changed), kind=kind, actor_id=user.pk, note=note, at=now)
    deed = {"action": kind, "actor": user.username, "note": note, "owner": owner and owner.username}
    events.of_stores_findings(Event.Type.ACTED_ON, changed, **deed)
    tallies.mark_changed(changed if kind in STATE_AFTER else [])


def _just_commented(user: "User", findings: "QuerySet[Finding]", note: str) -> set[int]:
    lately = Action.objects.filter(finding__in=findings, at__gt=clock.now() - _REPEATS_WITHIN)
    last = Action.objects.filter(pk__in=lately.values("finding").annotate(last=Max("pk")).values("last"))
    return set(last.filter(kind=Kind.COMMENT, actor=user, note=note).values_list("finding", flat=True))


def _checked_note(kind: Kind, note: str, owner: "User | None") -> str:
    if kind not in PEOPLES_ACTIONS:
        raise InvalidAction(f'"{kind}" is something that only a check does.')
    note = checked_text(note, needed=kind != Kind.ASSIGN)
    if kind == Kind.ASSIGN:
        return f"{f'Owner: {owner}.' if owner else 'No owner.'} {note}".strip()
    return note


def checked_text(note: str, *, needed: bool = False) -> str:
    if len(note := note.strip()) > NOTE_CHARACTERS:
        raise InvalidAction(f"A note has at most {NOTE_CHARACTERS:,} characters.")
    if "\x00" in note:
        raise InvalidAction("A note cannot hold a null character.")
    if needed and not note:
        raise InvalidAction("Say why: the note stays in the history.")
    return note


def _is_timely(finding: Finding, kind: Kind, seen_version: int | None) -> bool:
    if kind != Kind.COMMENT and seen_version not in (None, finding.version):
        return False
    if (state := STATE_AFTER.get(kind)) is None:
        return True
    if kind == Kind.UNACCEPT:
        return finding.state == State.ACCEPTED
    # Replacing someone's claim takes having seen it. A manager's acceptance overrides any claim.
    replaces_claim = finding.state in CLAIMED and finding.state != state and (seen_version or state is State.ACCEPTED)
    return finding.state == State.OPEN or bool(replaces_claim)


def _changes() -> "QuerySet[Action]":
    """Newer data that proves nothing changes a finding only by making its prices look right."""
    return Action.objects.exclude(kind=Kind.COMMENT).filter(~Q(kind=Kind.INCONCLUSIVE) | Q(finding__looks_right=True))


def _what_happened(findings: list[Finding]) -> dict[int, str]:
    stories = {}
    for chunk in bulk.chunked(findings):
        for action in _changes().filter(finding__in=chunk).select_related("actor"):
            stories[action.finding_id] = f"{action.get_kind_display()} by {action.actor or 'a check'}"
    return stories

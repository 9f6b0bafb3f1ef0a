from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction

from .definition import Rules
from .models import Frozen, RulebookVersion

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class SettingChange(NamedTuple):
    setting: str
    before: str
    after: str


class DraftChanged(Exception):
    """What would be published is not what was reviewed."""


def differences(before: Rules, after: Rules) -> list[SettingChange]:
    old, new = before.described(), after.described()
    return [SettingChange(setting, old[setting], new[setting]) for setting in new if old[setting] != new[setting]]


def predecessor(version: RulebookVersion) -> RulebookVersion | None:
    """The version that this one replaced, or would replace."""
    earlier = RulebookVersion.objects.published()
    return (earlier.filter(published_at__lt=version.published_at) if version.published_at else earlier).first()


@transaction.atomic
def publish(draft: RulebookVersion, user: "User | None", now: datetime, replaces: int | None = None) -> RulebookVersion:
    """Freeze a draft and make it current. `replaces` is the id of the version that it was reviewed against."""
    # Locking every version gives two publishers different numbers.
    versions = {version.pk: version for version in RulebookVersion.objects.select_for_update(no_key=True)}
    stored, current = versions.get(draft.pk), RulebookVersion.objects.current()
    if stored and stored.published_at:
        raise Frozen(f"This draft has been published already, as {stored}.")
    if not stored or stored.definition != draft.definition:
        raise DraftChanged("Someone has edited this draft meanwhile. Review it again.")
    if replaces not in (None, current.pk):
        raise DraftChanged(
            f"{current} was published after you reviewed this draft, which could undo it. Review it again."
        )
    stored.version = 1 + max(v.version or 0 for v in versions.values() if v.rulebook_id == stored.rulebook_id)
    stored.published_at, stored.published_by = now, user
    stored.save()
    return stored

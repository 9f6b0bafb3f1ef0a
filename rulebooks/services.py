from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from django.db import transaction

from .definition import Rules
from .models import RulebookVersion

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class SettingChange(NamedTuple):
    setting: str
    before: str
    after: str


class DraftChanged(Exception):
    def __str__(self) -> str:
        return "Someone has edited this draft meanwhile. Review it again."


def differences(before: Rules, after: Rules) -> list[SettingChange]:
    old, new = before.described(), after.described()
    return [SettingChange(setting, old[setting], new[setting]) for setting in new if old[setting] != new[setting]]


def predecessor(version: RulebookVersion) -> RulebookVersion | None:
    """The version that this one replaced, or would replace."""
    earlier = RulebookVersion.objects.published()
    return (earlier.filter(published_at__lt=version.published_at) if version.published_at else earlier).first()


@transaction.atomic
def publish(draft: RulebookVersion, user: "User | None", now: datetime) -> RulebookVersion:
    """Freeze a draft and make it current. Existing checks keep the version that judged them."""
    # Locking every version gives two publishers different numbers.
    versions = {version.pk: version for version in RulebookVersion.objects.select_for_update(no_key=True)}
    stored = versions[draft.pk]
    if stored.definition != draft.definition:
        raise DraftChanged
    stored.version = 1 + max(v.version or 0 for v in versions.values() if v.rulebook_id == stored.rulebook_id)
    stored.published_at, stored.published_by = now, user
    stored.save()
    return stored

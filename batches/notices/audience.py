"""Who gets mail, and of what."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth import get_user_model

from batches.models import Access, Channel, Delivery
from batches.models.stores import roles_by_person
from rulebooks.terms import Term

if TYPE_CHECKING:
    from pricedesk.accounts.models import User


class Mail(Term):
    DIGEST = "digest", "The digest, before opening"
    INCIDENTS = "incidents", "Incidents, when they begin and end"
    FEED_ALERTS = "feed_alerts", "Feed alerts, when they begin and end"
    ASSIGNMENTS = "assignments", "Findings that are assigned to me"
    OVERDUE = "overdue", "Overdue findings"


# The least role that gets each kind without asking.
_USUALLY_FROM = {
    Mail.DIGEST: Access.DESK,
    Mail.INCIDENTS: Access.DESK,
    Mail.FEED_ALERTS: Access.MANAGER,
    Mail.ASSIGNMENTS: Access.DESK,
    Mail.OVERDUE: Access.MANAGER,
}


@dataclass
class Recipient:
    person: "User"
    # By store.
    roles: dict[int, int]

    def sees(self, store_id: int | None) -> bool:
        """None stands for what is head office's alone."""
        return self.person.is_head_office or store_id in self.roles

    def wants(self, kind: Mail, store_id: int | None) -> bool:
        usually = self.roles.get(store_id or 0, 0) >= _USUALLY_FROM[kind]
        usually |= self.person.is_head_office and kind is not Mail.OVERDUE
        return self.sees(store_id) and bool(self.person.mail_choices.get(kind, usually))

    def wants_any(self, kind: Mail) -> bool:
        return any(self.wants(kind, store) for store in (None, *self.roles))

    def letter(self, kind: Mail, subject: str, body: str, store_ids: Iterable[int] | None) -> Delivery:
        """It is not saved yet."""
        stores = None if store_ids is None or self.person.is_head_office else sorted(store_ids)
        return Delivery(person=self.person, type=kind, subject=subject, body=body, store_ids=stores)


def recipients() -> list[Recipient]:
    """Nobody, while no mail is sent."""
    if not (settings.SENDS_MAIL and Channel.for_mail().active):
        return []
    roles, people = roles_by_person(), get_user_model().objects.filter(is_active=True, is_service=False)
    return [Recipient(person, roles[person.pk]) for person in people.exclude(email="")]

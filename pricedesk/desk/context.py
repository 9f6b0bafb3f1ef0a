from functools import partial
from typing import Any

from batches.models import FeedAlert, Finding
from batches.models.jobs import any_worker_alive
from pricedesk.accounts.models import User
from pricedesk.accounts.returning import take_kept_note


def shell(request: Any) -> dict[str, Any]:
    """What the frame around every page needs."""
    if not getattr(request, "user", None) or not request.user.is_authenticated:
        return {}
    stores = request.user.first_stores
    return {
        "worker_alive": any_worker_alive,
        "only_store": stores[0] if len(stores) == 1 else None,
        "queue_count": partial(_queue_count, request.user),
        "alert_count": lambda: FeedAlert.objects.for_user(request.user).standing().count(),
        "kept_note": partial(take_kept_note, request),
    }


def _queue_count(user: User) -> int:
    findings, stores = Finding.objects.for_user(user).unsettled(), user.first_stores
    return (findings.as_rows_of(stores[0]) if len(stores) == 1 else findings).count()

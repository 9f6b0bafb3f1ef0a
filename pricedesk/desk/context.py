from functools import partial
from typing import Any

from batches.models.jobs import any_worker_alive
from pricedesk.accounts.returning import take_kept_note


def shell(request: Any) -> dict[str, Any]:
    """What the frame around every page needs."""
    if not getattr(request, "user", None) or not request.user.is_authenticated:
        return {}
    stores = request.user.first_stores
    return {
        "worker_alive": any_worker_alive,
        "only_store": stores[0] if len(stores) == 1 else None,
        "kept_note": partial(take_kept_note, request),
    }

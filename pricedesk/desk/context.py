from typing import Any

from django.utils.functional import SimpleLazyObject

from batches.models import Store, Worker


def shell(request: Any) -> dict[str, Any]:
    """What the frame around every page needs. Nothing is queried unless a template asks."""
    if not getattr(request, "user", None) or not request.user.is_authenticated:
        return {}

    def only_store() -> Store | None:
        stores = list(Store.objects.for_user(request.user)[:2])
        return stores[0] if len(stores) == 1 else None

    return {"worker_alive": Worker.objects.alive().exists, "only_store": SimpleLazyObject(only_store)}

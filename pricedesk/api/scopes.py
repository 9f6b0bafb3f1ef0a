"""What a token of each scope may ask for. A route that is not named here can at most be read."""

from typing import Any

from drf_spectacular.contrib.knox_auth_token import KnoxTokenScheme
from knox.auth import TokenAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import SAFE_METHODS

from pricedesk.accounts.models import ApiToken

Scope = ApiToken.Scope
# They name people, or say where messages go.
_SET_UP = ("person-", "token-", "webhook-", "channel-")
_ACTS = {
    "finding-actions",
    "finding-bulk-actions",
    "store-observations",
    "store-withdraw-observation",
    "store-audits",
    "audit-entries",
    "audit-absent",
    "rise-acknowledge",
    "rise-bulk-acknowledge",
}
_OF_UPLOADS = {"upload-list", "upload-detail", "upload-problems"}


class ScopedTokenAuthentication(TokenAuthentication):
    """The scope is held here, so that no view can leave it out by naming permissions of its own."""

    def authenticate(self, request: Any) -> tuple[Any, ApiToken] | None:
        found = super().authenticate(request)
        if found and not _allows(token := found[1], request):
            feed = f' "{token.feed.code}", with `feed` and `file`' if token.feed else ""
            raise PermissionDenied(f"This token may only {token.get_scope_display().lower()}{feed}.")
        return found


class ScopedTokenScheme(KnoxTokenScheme):
    target_class = "pricedesk.api.scopes.ScopedTokenAuthentication"


def _allows(token: ApiToken, request: Any) -> bool:
    route, reads = request.resolver_match.url_name, request.method in SAFE_METHODS
    if token.feed:
        if route == "upload-list" and not reads:
            return request.data.getlist("feed") == [token.feed.code] and set(request.FILES) <= {"file"}
        return (reads and route in _OF_UPLOADS) or (
            route == "feed-pull" and request.resolver_match.kwargs["code"] == token.feed.code
        )
    if token.scope == Scope.ALL:
        return True
    return not route.startswith(_SET_UP) and (reads or (token.scope == Scope.ACT and route in _ACTS))

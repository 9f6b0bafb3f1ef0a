import logging
from functools import cache
from typing import Any

from authlib.integrations.base_client import OAuthError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe
from joserfc.errors import JoseError
from requests import RequestException

from batches.lib.connections import cause_of

from .access import PASSWORD_BACKEND
from .openid import NotLetIn, person_for

logger = logging.getLogger(__name__)

_ONWARD = "after_openid"


@login_not_required
@require_safe
def start(request: HttpRequest) -> HttpResponse:
    provider, onward = _provider(), request.GET.get("next", "")
    request.session[_ONWARD] = (
        onward if onward.startswith("/") and url_has_allowed_host_and_scheme(onward, None) else "/"
    )
    try:
        return provider.authorize_redirect(request, request.build_absolute_uri(reverse("openid-return")))
    except RequestException as error:
        return _refused(request, f"The sign-in service is not answering. {cause_of(error)}")


@login_not_required
@require_safe
def finish(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    try:
        token = provider.authorize_access_token(request)
        claims = dict(token.get("userinfo") or {})
        if "sub" not in claims:
            raise NotLetIn("The sign-in service did not say who you are. PRICEDESK_OIDC_SCOPES must have openid.")
        # Some providers keep these out of the token.
        wanted = {"email", *[settings.OIDC_GROUPS_CLAIM] * bool(settings.OIDC_GROUPS)}
        if wanted - claims.keys() and provider.server_metadata.get("userinfo_endpoint"):
            more = provider.userinfo(token=token)
            claims = {**more, **claims} if more.get("sub") == claims["sub"] else claims
        person = person_for(claims)
    except NotLetIn as refusal:
        return _refused(request, str(refusal))
    except RequestException as error:
        return _refused(request, f"The sign-in service is not answering. {cause_of(error)}")
    except (OAuthError, JoseError) as error:
        logger.warning("A sign-in through OpenID failed: %.60r", error.error)
        return _refused(request, "The sign-in was declined, or took too long. Try again.")
    onward = request.session.pop(_ONWARD, "/")
    login(request, person, PASSWORD_BACKEND)
    return redirect(onward)


def _refused(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("login")


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    return _client(settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID)


@cache
def _client(issuer: str, client_id: str) -> Any:
    """It keeps the provider's description and keys."""
    return OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": settings.OIDC_SCOPES, "code_challenge_method": "S256", "default_timeout": 15},
    )

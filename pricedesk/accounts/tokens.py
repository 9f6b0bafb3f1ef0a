"""Make API tokens, for a person or for a service."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction

from batches.models import Feed

from .models import ApiToken, User


class InvalidToken(Exception):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@transaction.atomic
def new_token(
    owner: User, name: str, lasts: timedelta | None, scope: str = ApiToken.Scope.ALL, feed: Feed | None = None
) -> tuple[ApiToken, str]:
    """Returns its secret too. There is one for each name, so that reloading the page that shows it makes no second."""
    if (scope == ApiToken.Scope.UPLOAD) != bool(feed):
        raise InvalidToken("feed", "A token to upload names its feed, and no other token does.")
    User.objects.select_for_update(no_key=True).get(pk=owner.pk)
    if ApiToken.objects.filter(user=owner, name=name).exists():
        raise InvalidToken("name", "There is a token of this name, so no other was made. Revoke it, or use a new name.")
    token, secret = ApiToken.objects.create(user=owner, expiry=lasts, name=name, scope=scope, feed=feed)
    return token, secret


@transaction.atomic
def new_service_token(service: str, name: str, lasts: timedelta, scope: str, feed: Feed | None) -> tuple[ApiToken, str]:
    """A service that is new reaches every store, as far as its tokens' scopes go."""
    owner = User.objects.filter(username__iexact=service).first()
    if owner is None:
        owner = User(username=service, is_service=True, is_head_office=True)
        owner.set_unusable_password()
        try:
            owner.full_clean()
        except ValidationError as error:
            raise InvalidToken("service", error.messages[0]) from None
        owner.save()
    if not (owner.is_service and owner.is_active):
        raise InvalidToken("service", "That name is a person's, or the service is switched off.")
    return new_token(owner, name, lasts, scope, feed)

"""Whose account an OpenID provider's claims stand for, and which roles their groups give."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from batches.readers.tables.people import Grant

from .models import User
from .people import Places, save_person


class NotLetIn(Exception):
    pass


def grants_from(groups: list[str], mapping: Mapping[str, str]) -> Iterator[Grant]:
    """The mapping's keys are groups' names, in which {store} or {region} stands for any."""
    for name, given in mapping.items():
        pattern = re.escape(name).replace(r"\{store\}", "(?P<store>.+)").replace(r"\{region\}", "(?P<region>.+)")
        role, *place = given.split(maxsplit=2)
        for found in filter(None, (re.fullmatch(pattern, group, re.IGNORECASE) for group in groups)):
            yield Grant(role, **({place[0]: place[1]} if place else found.groupdict()))


def person_for(claims: Mapping[str, Any]) -> User:
    identity = hashlib.sha256(f"{settings.OIDC_ISSUER.rstrip('/')} {claims['sub']}".encode()).hexdigest()
    places, groups = Places(), claims.get(settings.OIDC_GROUPS_CLAIM) or []
    groups = [str(group) for group in groups] if isinstance(groups, list) else [str(groups)]
    grants = [grant for grant in grants_from(groups, settings.OIDC_GROUPS) if not places.fault_of(grant)]
    no_role = NotLetIn("None of your groups gives a role in pricedesk. Ask head office for one.")
    with transaction.atomic():
        if not (person := User.objects.filter(sso_identity=identity).first() or _with_their_address(claims)):
            if not grants:
                raise (
                    no_role if settings.OIDC_GROUPS else NotLetIn("You have no account here. Ask head office for one.")
                )
            person = _new_person(claims)
        if not person.is_active:
            raise NotLetIn("Your account is switched off.")
        # Whoever knew the password would get each role that the provider gives.
        if person.has_usable_password():
            person.set_unusable_password()
        person.sso_identity, person.name = identity, str(claims.get("name") or person.name)[:150]
        person.email = _trusted_address(claims) or person.email
        save_person(person, grants if settings.OIDC_GROUPS else None, None, places)
    # After the transaction, so that someone who has lost their groups loses their roles.
    if settings.OIDC_GROUPS and not grants:
        raise no_role
    return person


def _trusted_address(claims: Mapping[str, Any]) -> str:
    """Some providers let anyone state any address."""
    is_verified = claims.get("email_verified", settings.OIDC_TRUST_EMAIL) in (True, "true")
    return str(claims.get("email") or "")[:254] if is_verified else ""


def _with_their_address(claims: Mapping[str, Any]) -> User | None:
    address = _trusted_address(claims)
    found = list(User.objects.filter(email__iexact=address, sso_identity=None, is_service=False)[:2]) if address else []
    if len(found) > 1:
        raise NotLetIn("Several accounts have your e-mail address. Ask head office to leave it on one.")
    return found[0] if found else None


def _new_person(claims: Mapping[str, Any]) -> User:
    name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    person = User(username=re.sub(r"[^\w.@+-]", "-", User.normalize_username(name))[:150])
    try:
        person.full_clean(exclude=["password"])
    except ValidationError:
        message = f"There is an account {person.username} already, without your verified address. Ask head office."
        raise NotLetIn(message) from None
    return person

"""Codes from an authenticator app (RFC 6238), and recovery codes for when it is lost."""

import hashlib
import secrets
from contextlib import suppress

import pyotp
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from batches.lib.sealing import CannotUnseal, seal, unseal

from .models import SecondFactor, User

RECOVERY_CODES = 8
_STEP_SECONDS = 30
WRONG = "That code is not right. Enter the one that the app shows now."


class WrongCode(Exception):
    pass


def has_one(user: User) -> bool:
    return SecondFactor.objects.filter(user=user).exists()


def is_required_of(user: User) -> bool:
    """Someone who signs in through the OpenID provider has that provider's."""
    who = settings.SECOND_FACTOR_FOR
    return (who == "everyone" or (who == "head_office" and user.is_head_office)) and user.has_usable_password()


def set_up(user: User, secret: str, code: str) -> list[str]:
    """Returns the recovery codes, which are not kept."""
    if not (step := _step_of(secret, _tidy(code))):
        raise WrongCode(WRONG)
    codes = ["-".join(secrets.token_hex(2) for _ in range(4)) for _ in range(RECOVERY_CODES)]
    stored = {"sealed_secret": seal(secret), "last_step": step, "recovery_codes": [_digest(each) for each in codes]}
    SecondFactor.objects.update_or_create(user=user, defaults=stored)
    return codes


def verify(user: User, code: str) -> None:
    with transaction.atomic():
        factor, now = SecondFactor.objects.select_for_update().get(user=user), timezone.now()
        if not factor.failed_at or now - factor.failed_at >= settings.AXES_COOLOFF_TIME:
            factor.failures = 0
        if factor.failures >= settings.AXES_FAILURE_LIMIT:
            raise WrongCode("There were too many wrong codes. Try again in 15 minutes.")
        is_right = _spend(factor, _tidy(code))
        factor.failures, factor.failed_at = (0, None) if is_right else (factor.failures + 1, now)
        factor.save()
    if not is_right:
        raise WrongCode(WRONG)


def _spend(factor: SecondFactor, code: str) -> bool:
    if _digest(code) in factor.recovery_codes:
        factor.recovery_codes.remove(_digest(code))
        return True
    with suppress(CannotUnseal):
        if (step := _step_of(unseal(factor.sealed_secret), code)) > factor.last_step:
            factor.last_step = step
            return True
    return False


def _step_of(secret: str, code: str) -> int:
    """0 for a wrong code. A phone's clock may be one step off."""
    now = int(timezone.now().timestamp()) // _STEP_SECONDS
    return max(step * constant_time_compare(pyotp.HOTP(secret).at(step), code) for step in (now - 1, now, now + 1))


def _tidy(code: str) -> str:
    return "".join(filter(str.isalnum, code)).lower()


def _digest(code: str) -> str:
    return hashlib.sha256(_tidy(code).encode()).hexdigest()

"""Encrypt the secrets that must be read back, with a key made from the installation's own."""

import base64
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


class CannotUnseal(Exception):
    def __init__(self) -> None:
        super().__init__("Its secret was stored under another PRICEDESK_SECRET_KEY. Set that key, or enter it again.")


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise CannotUnseal from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("sealed secrets", "", algorithm="sha256").digest()))


def can_unseal(sealed: str) -> bool:
    with suppress(CannotUnseal):
        return bool(unseal(sealed))
    return False

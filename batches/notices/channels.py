"""Set up channels. The pages and the API both come through here."""

import base64
import secrets
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.db import transaction

from batches import jobs
from batches.lib import clock, outbound
from batches.lib.addresses import InvalidAddress, checked_url
from batches.lib.extras import MissingExtra
from batches.lib.sealing import can_unseal, seal
from batches.models import Channel, Delivery, Job

from .announcing import webhook_body
from .delivering import TEST, enqueue
from .links import link
from .senders import chat_service

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

_TEST_TEXT = "This channel works. Nothing has happened in any store."
# With these, apprise would read a file of this machine's.
_READS_FILES = ("template", "keyfile", "pgpkey", "pgppub", "pgpprv", "subfile")


class CannotSend(Exception):
    pass


def set_address(channel: Channel, url: str) -> None:
    """The address as it is shown stands for the stored one."""
    if url == channel.shown_url and can_unseal(channel.sealed_url):
        return
    try:
        shown = _checked_chat(url) if channel.kind == Channel.Kind.CHAT else _checked_webhook(url)
    except (outbound.OutboundError, MissingExtra) as error:
        raise InvalidAddress(str(error)) from None
    channel.shown_url, channel.sealed_url = shown, seal(url)


def renew_secret(channel: Channel) -> str:
    """It is not saved yet."""
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    channel.sealed_secret = seal(secret)
    return secret


def resume(channel: Channel) -> None:
    """Once it has been saved: whatever waits is tried now, with a clean record."""
    Channel.objects.filter(pk=channel.pk).update(failing=False, first_failure_at=None)
    channel.deliveries.filter(state=Delivery.State.PENDING).update(due_at=clock.now())
    jobs.request(Job.Kind.DELIVER, [channel.pk])


def send_test(channel: Channel, user: "User") -> Delivery:
    _check_is_on(channel)
    test = Delivery(channel=channel, type=TEST, subject="A test from pricedesk", body=_TEST_TEXT)
    if channel.kind == Channel.Kind.WEBHOOK:
        test.body = webhook_body(TEST, clock.now(), {"store": None, "count": 0, "url": link("channel", channel.pk)})
    elif channel.kind == Channel.Kind.MAIL:
        if not user.email:
            raise CannotSend("A test goes to your own address, and you have none. Set it under Admin → People.")
        test.person = user
    enqueue([test])
    return test


@transaction.atomic
def send_again(channel: Channel, delivery: Delivery | None = None) -> int:
    """That one under the same id, or all that have failed. Returns how many."""
    _check_is_on(channel)
    chosen = {"pk": delivery.pk} if delivery else {"state": Delivery.State.FAILED}
    jobs.request(Job.Kind.DELIVER, [channel.pk])
    return channel.deliveries.filter(**chosen).update(state=Delivery.State.PENDING, attempts=0, due_at=clock.now())


def _check_is_on(channel: Channel) -> None:
    if channel.kind == Channel.Kind.MAIL and not settings.SENDS_MAIL:
        raise CannotSend("No mail server is set. Whoever runs pricedesk sets one with PRICEDESK_EMAIL_URL.")
    if not channel.active:
        raise CannotSend("This channel is switched off. Switch it on first.")


def _checked_webhook(url: str) -> str:
    """Many receivers have their secret in the path."""
    parts = checked_url(url, "https", "http")
    outbound.check_host(parts.hostname)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" + "/…" * bool(parts.path.strip("/") or parts.query)


def _checked_chat(url: str) -> str:
    if not (service := chat_service(url)):
        raise InvalidAddress("This is no address of a service that apprise knows, such as slack://TOKEN/TOKEN/TOKEN.")
    if named := [name for name in parse_qs(urlsplit(url).query.replace(";", "&")) if name.lower() in _READS_FILES]:
        raise InvalidAddress(f'"{named[0]}" would read a file of the server\'s, and is not taken.')
    return f"{service.service_name} (address hidden)"

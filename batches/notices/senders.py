"""One try at sending, on each kind of channel. A failure is an OutboundError."""

import smtplib
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone
from standardwebhooks import Webhook

from batches.lib import outbound
from batches.lib.connections import cause_of
from batches.lib.extras import library_of
from batches.lib.outbound import OutboundError
from batches.lib.sealing import unseal
from batches.models import Channel, Delivery

from .links import link

SECONDS = 20
_MOST_PARTS = {Channel.Kind.MAIL: 30, Channel.Kind.CHAT: 5}
# Slack, Discord and Teams would take these in an item's name for a mention or a link.
_CHAT_MARKUP = str.maketrans({"<": "‹", ">": "›", "@": "@\u200b", "]": "]\u200b", "`": "'"})


class Gone(OutboundError):
    """The receiver wants no more."""


class NotForThem(OutboundError):
    """The fault is not the channel's, and no later try will do better."""

    def __init__(self, message: str, deliveries: list[Delivery]) -> None:
        super().__init__(message)
        self.deliveries = deliveries


def send_webhook(channel: Channel, deliveries: list[Delivery]) -> None:
    [delivery], now = deliveries, timezone.now()
    message_id = f"msg_{delivery.message_id.hex}"
    with outbound.calling(SECONDS):
        headers = {
            "content-type": "application/json",
            "user-agent": "pricedesk",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(unseal(channel.sealed_secret)).sign(message_id, now, delivery.body),
        }
        request = httpx.Request("POST", unseal(channel.sealed_url), headers=headers, content=delivery.body)
        with outbound.http_response(request) as response:
            said = f"The server answered with HTTP {response.status_code}."
    if response.status_code == 410:
        raise Gone(f"{said} It wants no more, so the webhook is switched off.")
    if not response.is_success:
        raise OutboundError(said + " A redirect is not followed: use the new address." * response.is_redirect)


def chat_service(url: str) -> Any:
    """None where apprise does not know the address."""
    apprise = library_of("chat")
    return apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(app_id="pricedesk", async_mode=False))


def send_chat(channel: Channel, deliveries: list[Delivery]) -> None:
    subject, text = (part.translate(_CHAT_MARKUP) for part in _as_one(deliveries, _MOST_PARTS[Channel.Kind.CHAT]))
    with outbound.calling(SECONDS):
        service = chat_service(unseal(channel.sealed_url))
        if not service.notify(body=text, title=subject, body_format="text"):
            raise OutboundError("The service did not take the message. Check the address.")


def send_mail(channel: Channel, deliveries: list[Delivery]) -> None:
    person = deliveries[0].person
    assert person
    # Rights can change while a letter waits.
    hidden = [d for d in deliveries if d.store_ids is None or not person.roles.keys() >= set(d.store_ids)]
    if not (person.is_active and person.email):
        raise NotForThem("This person is switched off, or has no address.", deliveries)
    if hidden and not person.is_head_office:
        raise NotForThem("It speaks of a store that this person no longer sees.", hidden)
    if not settings.SENDS_MAIL:
        raise OutboundError("No mail server is set: see PRICEDESK_EMAIL_URL.")
    subject, text = _as_one(deliveries, _MOST_PARTS[Channel.Kind.MAIL])
    headers = {
        "Message-ID": f"<{deliveries[0].message_id}@{urlsplit(settings.BASE_URL).hostname}>",
        "Auto-Submitted": "auto-generated",
    }
    body = f"{text}\n\n-- \nChoose your mail: {link('mail-choices')}\n"
    try:
        EmailMessage(" ".join(subject.split())[:200], body, to=[person.email], headers=headers).send()
    except smtplib.SMTPRecipientsRefused as error:
        [(code, _)] = error.recipients.values()
        raise OutboundError(f"The mail server refused this address, with {code}.") from None
    except smtplib.SMTPResponseException as error:
        raise OutboundError(f"The mail server answered with {error.smtp_code}.") from None
    except (OSError, ValueError) as error:
        raise OutboundError(cause_of(error)) from None


def _as_one(deliveries: list[Delivery], most: int) -> tuple[str, str]:
    first, more = deliveries[0], len(deliveries) - 1
    if not more:
        return first.subject, first.body
    parts = [f"{each.subject}\n{each.body}" for each in deliveries[:most]]
    if left_out := len(deliveries[most:]):
        parts.append(f"And {left_out:,} more: {link('home')}")
    return f"{first.subject} (and {more:,} more)", "\n\n".join(parts)

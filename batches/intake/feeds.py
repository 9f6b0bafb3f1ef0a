"""Add and change feeds and their sources. The pages, the admin and the API all come through here."""

import re
from urllib.parse import parse_qsl, urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction

from batches import jobs
from batches.feeds.alerts import close_unserved, report_pull
from batches.jobs.checks import request_checks
from batches.lib import clock, outbound
from batches.lib.addresses import InvalidAddress, checked_url, without_secrets
from batches.lib.extras import MissingExtra, library_of
from batches.lib.sealing import can_unseal, seal
from batches.models import Feed, FeedSource, Job, RemoteFile, Store, Upload

from .pulls.pulling import LISTINGS


class NothingToPull(Exception):
    pass


def set_address(source: FeedSource, url: str, secret: str) -> None:
    """The address as it is shown stands for the stored one, and a blank secret for the stored secret."""
    if url != source.shown_url or not can_unseal(source.sealed_url):
        try:
            _check_address(url)
        except (InvalidAddress, MissingExtra, outbound.OutboundError) as error:
            raise ValidationError(str(error)) from None
        # A secret never follows to another server, which would give it away.
        if _server(without_secrets(url)) != _server(source.shown_url):
            source.sealed_secret = ""
        source.shown_url, source.sealed_url = without_secrets(url), seal(url)
    source.sealed_secret = seal(secret) or source.sealed_secret


def checked_host_key(text: str) -> str:
    """As ssh-keygen -l prints it, with or without the words around it."""
    found = re.search(r"SHA256:[A-Za-z0-9+/]{43}", text)
    if text and not found:
        raise ValidationError("Give the key's fingerprint, which starts with SHA256:.")
    return found[0] if found else ""


@transaction.atomic
def feed_saved(feed: Feed, source: FeedSource | None) -> None:
    """Once the feed and its stores are stored."""
    if source:
        source.feed = feed
        source.save()
    else:
        FeedSource.objects.filter(feed=feed).delete()
        report_pull(feed, "")
    if source and source.schedule:
        jobs.request(Job.Kind.PULL_FEED, [feed.pk])
    close_unserved()
    # Its hour and its stores decide what is waiting and what is late.
    request_checks(Store.objects.values_list("pk", flat=True))


def request_pull(feed: Feed) -> None:
    if not (feed.active and FeedSource.objects.filter(feed=feed).exists()):
        raise NothingToPull(f'The feed "{feed.code}" ' + ("has no source_url." if feed.active else "is inactive."))
    # Their cause may have been mended since.
    refused = RemoteFile.objects.filter(source=feed.pk, upload__state=Upload.State.FAILED, upload__dismissed_at=None)
    refused.update(waits_since=clock.now())
    jobs.request(Job.Kind.PULL_FEED, [feed.pk])


def _check_address(url: str) -> None:
    parts = checked_url(url, *LISTINGS)
    if parts.scheme in ("sftp", "s3"):
        library_of(parts.scheme)
    if parts.scheme == "sftp" and not parts.username:
        raise InvalidAddress("Name the user, as in sftp://user@host/folder.")
    if parts.scheme != "s3":
        outbound.check_host(parts.hostname)
        return
    options = dict(parse_qsl(parts.query))
    if options.keys() - {"endpoint", "region"}:
        raise InvalidAddress("A bucket's address takes only endpoint and region after the ?.")
    if "endpoint" in options:
        outbound.check_host(checked_url(options["endpoint"], "https", "http").hostname)


def _server(url: str) -> tuple[str, ...]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc, parts.query if parts.scheme == "s3" else ""

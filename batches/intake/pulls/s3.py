"""The objects directly under a prefix, in S3 or a store that speaks its protocol."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from batches.lib import outbound
from batches.lib.extras import library_of
from batches.lib.sealing import unseal
from batches.models import FeedSource

from .remote import CHUNK_BYTES, Changed, Listed


@contextmanager
def listing(source: FeedSource) -> Iterator[list[Listed]]:
    url = urlsplit(unseal(source.sealed_url))
    bucket, prefix = url.hostname, unquote(url.path).lstrip("/")
    with closing(_client(source)) as client:
        try:
            pages = client.get_paginator("list_objects_v2").paginate
            found = [e for page in pages(Bucket=bucket, Prefix=prefix, Delimiter="/") for e in page.get("Contents", ())]
            if prefix and not prefix.endswith("/") and not found:  # It may be a folder without its last slash.
                within = pages(Bucket=bucket, Prefix=f"{prefix}/", Delimiter="/")
                found = [each for page in within for each in page.get("Contents", ())]
            yield [_listed(client, bucket, each) for each in found if not each["Key"].endswith("/")]
        except client.exceptions.ClientError as error:
            code = "".join(filter(str.isalnum, error.response["Error"]["Code"]))[:40]
            raise outbound.OutboundError(f"The bucket answered {code}.") from None


def _client(source: FeedSource) -> Any:
    """It has the feed's own key or none: the machine's would open buckets that head office has no key to."""
    boto3, botocore = library_of("s3"), import_module("botocore")
    url = urlsplit(unseal(source.sealed_url))
    options = dict(parse_qsl(url.query))
    if endpoint := options.get("endpoint"):
        outbound.check_host(urlsplit(endpoint).hostname)
    config = import_module("botocore.config").Config(
        connect_timeout=outbound.SILENCE_SECONDS,
        read_timeout=outbound.SILENCE_SECONDS,
        retries={"total_max_attempts": 1},
        signature_version="s3v4" if url.username else botocore.UNSIGNED,
        ignore_configured_endpoint_urls=True,
    )
    secret = unseal(source.sealed_secret) or unquote(url.password or "")
    session = boto3.Session(
        unquote(url.username or "none"), secret or "none", region_name=options.get("region", "us-east-1")
    )
    return session.client("s3", endpoint_url=endpoint, config=config)


def _listed(client: Any, bucket: str | None, entry: dict[str, Any]) -> Listed:
    """An object appears only once it is whole."""
    version, chunks = f"{entry['ETag']} {entry['LastModified']:%FT%T}", partial(_chunks, client, bucket, entry)
    return Listed(entry["Key"].rpartition("/")[2], version, entry["Size"], entry["LastModified"], False, chunks)


def _chunks(client: Any, bucket: str | None, entry: dict[str, Any]) -> Iterator[bytes]:
    try:
        body = client.get_object(Bucket=bucket, Key=entry["Key"], IfMatch=entry["ETag"])["Body"]
    except client.exceptions.ClientError as error:
        if error.response["Error"]["Code"] in ("PreconditionFailed", "NoSuchKey"):
            raise Changed from None
        raise
    with closing(body):
        yield from body.iter_chunks(CHUNK_BYTES)

from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batches.lib import storage
from batches.worker import retention
from tests.servers import bucket


@pytest.fixture
def keep_in(settings):
    def use(url):
        options = {"bucket_name": "kept", "endpoint_url": url, "access_key": "key", "secret_key": "secret"}
        backend = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options | {"region_name": "us-east-1"}}
        settings.STORAGES = settings.STORAGES | {"default": backend}

    return use


def test_files_are_kept_in_a_bucket_and_pruned_from_it(world, keep_in, monkeypatch):
    monkeypatch.setattr(retention, "_JUST_STORED", timedelta(minutes=-1))
    with bucket("kept") as s3:
        keep_in(s3.url)
        file = world.show("A", "X=1").files.first()
        storage.keep("originals", ContentFile(b"Nothing names this."))
        assert retention.prune(30)["originals"] == 1
        assert (retention.prune(30)["originals"], file.source().data[:8]) == (0, b"item_ref")


def test_a_denied_bucket_is_a_503_that_says_so(world, keep_in, web, api):
    web.answer = (403, b"<Error><Code>AccessDenied</Code></Error>", {})
    keep_in(web.url)
    sent = api(world.head_office).post("/api/v1/uploads/", {"store": "A", "pos": SimpleUploadedFile("f.csv", b"a,1")})
    assert (sent.status_code, "the file storage answered 403" in sent.text) == (503, True)
    assert (Client().get("/health/").status_code, Client().get("/health/").json()["storage"]) == (503, False)

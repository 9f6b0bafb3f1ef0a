import io
import json
import os
import sys
from datetime import timedelta
from email.utils import format_datetime
from itertools import repeat

import pytest

from batches.domain.schedules import next_time
from batches.models import Capture, FeedAlert, FeedSource, Job, Upload
from batches.readers import limits
from tests.servers import bucket, sftp_server, web_server
from tests.world import ZONE, moment, prices


@pytest.fixture
def feed(world, web, office):
    def make(url, **more):
        settings = {"code": "till", "name": "Till", "role": "pos", "stores": ["A"], "source_url": url}
        return office("feeds/", settings | more)

    return make


def pulled(world, office):
    """The error of a pull that is asked for now."""
    office("feeds/till/pull/", {}, status=202)
    world.errands()
    return office("feeds/till/")["pull_error"]


def names():
    return list(Upload.objects.order_by("pk").values_list("files__name", flat=True))


def serves(web, text, **headers):
    web.answer = (200, prices(text).encode(), headers)


def test_a_web_file_is_taken_once_for_each_change_and_each_day(world, web, feed, office):
    shown = feed(f"{web.url}/till.csv?key=SECRET", source_secret="TOKEN")
    for text in ("X=1", "X=1", "X=2", "X=1"):
        serves(web, text)
        assert pulled(world, office) == ""
    assert (names(), web.calls[0].headers["authorization"]) == (["till.csv"] * 3, "Bearer TOKEN")
    world.at(1, "05:00").errands()
    assert len(names()) == 4
    stored = json.dumps([shown, list(FeedSource.objects.values())], default=str)
    assert ("SECRET" in stored, "TOKEN" in stored) == (False, False)


def test_an_old_file_does_not_pass_for_todays(world, web, feed, office):
    feed(web.url)
    serves(web, "X=1", **{"Last-Modified": format_datetime(moment(-3, "04:00"))})
    pulled(world, office)
    assert (Capture.objects.get().taken_at, "The till file is late" in str(world.status().reasons)) == (
        moment(-3, "04:00"),
        True,
    )


def test_a_failed_pull_is_an_alert_until_one_works(world, web, feed, office):
    feed(web.url)
    web.answer = (403, b"", {})
    assert pulled(world, office) == "The server answered with HTTP 403."
    assert "HTTP 403" in FeedAlert.objects.standing().get().message
    assert "Files of Till cannot be fetched" in [reason.text for reason in world.status().reasons]
    web.answer = (200, b"sku,price\nX,1", {"Content-Length": "999"})
    assert (pulled(world, office), names()) == ("The server broke its answer off.", [])
    serves(web, "X=1")
    world.at(0, "05:02").errands()
    assert (FeedAlert.objects.standing().count(), len(names())) == (0, 1)


def test_each_redirect_is_judged_and_no_secret_follows_to_another_server(world, web, feed, office, settings):
    with web_server("127.0.0.2") as other:
        feed(web.url, source_secret="TOKEN")
        web.answer = (302, b"", {"Location": other.url})
        assert (pulled(world, office)[:33], other.calls) == ("127.0.0.2 is not a public address", [])
        settings.OUTBOUND_ALLOW = ["127.0.0.0/30"]
        serves(other, "X=1")
        assert pulled(world, office) == ""
        office("feeds/till/", {"source_url": other.url}, "patch")
        pulled(world, office)
        assert [call.headers.get("authorization") for call in other.calls] == [None, None]


def test_an_endless_file_is_refused_once(world, web, feed, office, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MEGABYTE)
    feed(web.url)
    web.answer = (200, repeat(b"X,1\n" * 9999), {})
    world.errands().at(0, "05:30").errands()
    assert len(web.calls) == 2
    assert "over the limit of 1 MB" in Upload.objects.get(state="failed").error


def test_sftp_needs_its_host_key_and_leaves_what_is_still_being_written(world, feed, office, tmp_path):
    def put(name, text, hour="04:00"):
        (tmp_path / name).write_text(prices(text))
        os.utime(tmp_path / name, (0, moment(0, hour).timestamp()))

    with sftp_server() as server:
        options = {"stores": ["A", "B"], "file_pattern": "till_{store}.csv", "source_secret": server.password}
        feed(f"sftp://shop@127.0.0.1:{server.port}{tmp_path}", **options)
        assert server.fingerprint in pulled(world, office)
        office("feeds/till/", {"source_host_key": "SHA256:" + "A" * 43}, "patch")
        assert ("not the feed's host key" in pulled(world, office), server.tried) == (True, [])

        office("feeds/till/", {"source_host_key": f"256 {server.fingerprint} host (ECDSA)"}, "patch")
        for name in ("till_A.csv", "till_B.csv", "till_C.csv.part", "notes.txt"):
            put(name, "X=1")
        assert (pulled(world, office), names()) == ("", [])
        put("till_B.csv", "X=1 Y=2", "05:00")
        world.at(0, "05:01").errands()
        assert names() == ["till_A.csv"]

        server.user_key.write_private_key(key := io.StringIO())
        office("feeds/till/", {"source_secret": key.getvalue()}, "patch")
        world.at(0, "05:02").errands()
        assert (pulled(world, office), names()) == ("", ["till_A.csv", "till_B.csv"])
        assert Capture.objects.get(store__code="B").items == 2
        office("feeds/till/", {"source_secret": "wrong"}, "patch")
        assert "did not accept" in pulled(world, office)


def test_a_bucket(world, feed, office):
    with bucket("exports") as s3:
        for key in ("till/a.csv", "till/b.txt", "till/old/c.csv", "other/d.csv"):
            s3.client.put_object(Bucket="exports", Key=key, Body=prices("X=1").encode())
        feed(f"s3://key:a%2Fsecret@exports/till/?endpoint={s3.url}", source_pattern="*.CSV")
        assert [(pulled(world, office), names()) for _ in range(2)] == [("", ["a.csv"])] * 2
        office("feeds/till/", {"source_url": f"s3://key@absent/?endpoint={s3.url}"}, "patch")
        assert pulled(world, office) == "The bucket answered NoSuchBucket."


@pytest.mark.parametrize(("library", "url"), [("paramiko", "sftp://u@127.0.0.1/"), ("boto3", "s3://bucket/")])
def test_without_its_extra_a_source_gets_one_sentence(office, monkeypatch, library, url):
    monkeypatch.setitem(sys.modules, library, None)
    answer = office("feeds/", {"code": "t", "name": "T", "role": "pos", "source_url": url}, status=400)
    assert answer["error"]["fields"]["source_url"][0].endswith(f'pip install "pricedesk[{url.partition(":")[0]}]".')


def test_schedules(world, web, feed):
    now = moment(0, "05:00")
    assert [next_time(text, now, ZONE) for text in ("", "2h", "4:30, 05:00")] == [
        None,
        now + timedelta(hours=2),
        moment(1, "04:30"),
    ]
    feed(web.url, source_schedule="6h")
    world.errands()
    assert Job.objects.get(kind="pull_feed").run_at == moment(0, "06:57")


def test_an_older_file_that_is_put_back_is_what_the_source_says_now(world, web, feed, office):
    feed(web.url)
    world.show("A", shelf="X=1", digital="X=1")
    for text, hour in (("X=1", "04:00"), ("X=2", "03:00")):
        serves(web, text, **{"Last-Modified": format_datetime(moment(0, hour))})
        pulled(world, office)
    assert world.queue() == ["X diverged pos open"]
    assert Upload.objects.first().files.get().size == len(prices("X=2"))


def test_a_pull_on_request_tries_a_refused_file_again_and_secrets_can_be_entered_again(
    world, web, feed, office, settings
):
    feed(web.url)
    web.answer = (200, b"Kode,Pris\nX,1\n", {})
    pulled(world, office)
    settings.SECRET_KEY = "another"
    assert "enter it again" in pulled(world, office)
    office("profiles/", {"name": "own", "settings": {"columns": {"item_ref": "Kode", "price": "Pris"}}})
    office("feeds/till/", {"profile": "own", "source_url": web.url}, "patch")
    pulled(world, office)
    assert list(Upload.objects.values_list("state", flat=True)) == ["done", "failed"]

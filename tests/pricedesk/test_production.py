import logging
import re
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone
from rest_framework.throttling import UserRateThrottle

from batches.models import Store, Worker
from tests.world import batch

PASSWORD = "plum orchard 41"


@pytest.fixture
def desk(world):
    cache.clear()
    user = world.person()
    user.email = "desk@example.org"
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(user, password, address="192.0.2.1"):
    return Client(REMOTE_ADDR=address).post("/sign-in/", {"username": user.username, "password": password}).status_code


def test_wrong_passwords_lock_out_that_name_at_that_address_only(desk):
    assert [sign_in(desk, "guess") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert (sign_in(desk, PASSWORD), sign_in(desk, PASSWORD, "192.0.2.2")) == (429, 302)
    desk.set_password("from the manager 5")
    desk.save()
    assert sign_in(desk, "from the manager 5") == 302


def test_a_reset_link_works_once_and_ends_a_lockout(desk, settings, mailoutbox):
    settings.SENDS_MAIL = True
    assert [sign_in(desk, "guess") for _ in range(5)][-1] == 429
    client = Client()
    pages = [client.post("/reset/", {"email": to}, follow=True) for to in ("nobody@example.org", desk.email)]
    assert all(b"If an account has that address" in page.content for page in pages)
    [mail] = mailoutbox
    link = re.search(r"/reset/\S+", mail.body)[0]
    client.post(client.get(link).url, dict.fromkeys(("new_password1", "new_password2"), "a new phrase 77"))
    assert (sign_in(desk, PASSWORD), sign_in(desk, "a new phrase 77")) == (200, 302)
    assert b"has been used" in Client().get(link, follow=True).content
    assert [client.post("/reset/", {"email": desk.email}).status_code for _ in range(9)][-2:] == [302, 429]


def test_without_mail_the_reset_page_says_whom_to_ask(desk, mailoutbox):
    assert b"This server sends no mail" in Client().post("/reset/", {"email": desk.email}).content
    assert mailoutbox == []


def test_each_person_has_an_allowance_of_api_requests(desk, world, api, monkeypatch):
    monkeypatch.setattr(UserRateThrottle, "THROTTLE_RATES", {"user": "2/minute"})
    client = api(desk)
    *_, last = answers = [client.get("/api/v1/stores/") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert (last.json()["error"]["code"], int(last["Retry-After"]) > 0) == ("throttled", True)
    assert api(world.head_office).get("/api/v1/stores/").status_code == 200


def test_pages_may_run_only_our_own_scripts(world, as_user):
    for path in ("/estate/", "/admin/", "/api/v1/docs/"):
        policy = as_user(world.head_office).get(path)["Content-Security-Policy"]
        assert "default-src 'self'" in policy
        assert "script-src" not in policy


def test_readiness_knows_of_a_dead_worker_and_health_only_reports_it(world):
    def probed():
        return [(answer.status_code, answer.json()["worker"]) for answer in map(Client().get, ("/health/", "/ready/"))]

    Worker.objects.create(name="one", seen_at=timezone.now())
    assert probed() == [(200, True), (200, True)]
    Worker.objects.update(seen_at=timezone.now() - timedelta(seconds=46))
    assert probed() == [(200, False), (503, False)]


def test_the_probes_tell_a_signed_in_monitor_too_that_the_database_is_away(world):
    def away(*_):
        raise OperationalError

    client = Client()
    client.force_login(world.head_office)
    with connection.execute_wrapper(away):
        answers = [client.get(path) for path in ("/health/", "/ready/")]
    assert [(answer.status_code, answer.json()["database"]) for answer in answers] == [(503, False)] * 2


def test_head_office_sees_times_in_the_zone_of_most_stores(world):
    Store.objects.update(time_zone="Asia/Tokyo")
    Store.objects.filter(code="A").update(time_zone="Pacific/Auckland")
    client = Client()
    client.force_login(world.head_office)
    assert " JST<" in client.get("/estate/").text


def test_logs_name_the_check_and_no_person(desk, world, caplog):
    with caplog.at_level(logging.INFO):
        sign_in(desk, "guess")
        world.send(batch=batch("X=1>2"))
        world.show("A", "X=2", pos="X=1")
        world.act("resolve", user=desk)
    assert f"check={world.check().pk} store=A state=done route=" in caplog.text
    assert not any(detail in caplog.text for detail in (desk.username, desk.email, "192.0.2.1", "guess", "Because"))


def test_a_request_with_too_many_fields_is_refused_as_json(world, api):
    form = "application/x-www-form-urlencoded"
    answer = api(world.head_office).post("/api/v1/findings/actions/", "ids=1&" * 10_001, content_type=form)
    assert (answer.status_code, answer.json()["error"]["code"]) == (400, "parse_error")

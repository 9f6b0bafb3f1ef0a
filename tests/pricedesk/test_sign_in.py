import re
import time

import httpx
import pyotp
import pytest
from django.test import Client
from oidc_provider_mock import run_server_in_thread

from batches.models import Access
from pricedesk.accounts.models import SecondFactor, User
from tests.pricedesk.forms import Page

PASSWORD = "plum orchard 41"


@pytest.fixture
def provider(world, settings):
    """Gives the page on which someone with these claims ends up, and their browser."""
    with run_server_in_thread() as server, httpx.Client(trust_env=False) as outside:
        settings.OIDC_ISSUER = f"http://localhost:{server.server_port}"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "pricedesk", "secret"
        settings.OIDC_GROUPS = {"hq": "head_office", "desk-{store}": "desk", "north": "manager region North"}

        def sign_in(sub, change=lambda address: address, **claims):
            outside.put(f"{settings.OIDC_ISSUER}/users/{sub}", json=claims)
            browser = Client()
            back = outside.post(browser.get("/sign-in/openid/?next=/rises/").url, data={"sub": sub}).headers["location"]
            return browser.get(change(back), follow=True), browser

        yield sign_in


def with_password(person, **fields):
    User.objects.filter(pk=person.pk).update(**fields or {"name": ""})
    person.refresh_from_db()
    person.set_password(PASSWORD)
    person.save()
    return person


def by_password(person):
    browser = Client()
    browser.post("/sign-in/?next=/rises/", {"username": person.username, "password": PASSWORD})
    return browser


def is_in(browser):
    return browser.get("/account/").status_code == 200


def test_groups_give_roles_at_each_sign_in(world, provider):
    page, browser = provider("1", preferred_username="ana", groups=["desk-c", "desk-nowhere", "other", "north"])
    assert page.request["PATH_INFO"] == "/rises/"
    a, b, c = (store.pk for store in world.stores.values())
    assert User.objects.get(username="ana").roles == {a: Access.MANAGER, b: Access.MANAGER, c: Access.DESK}
    provider("1", preferred_username="renamed", groups=["hq"])
    assert User.objects.get(username="ana").is_head_office
    page, _ = provider("1", groups=[])
    assert ("None of your groups" in page.text, browser.get("/stores/A/").status_code) == (True, 404)
    assert ("None of your groups" in provider("2", groups=["other"])[0].text, User.objects.count()) == (True, 2)


def test_only_a_verified_address_takes_an_account_over_and_its_password_then_ends(world, provider):
    person = with_password(world.person(), email="ana@example.org")
    claims = {"email": "Ana@example.org", "groups": ["hq"], "preferred_username": person.username}
    assert "already" in provider("1", **claims)[0].text
    assert is_in(provider("1", **claims, email_verified=True)[1])
    assert (User.objects.get(pk=person.pk).is_head_office, is_in(by_password(person))) == (True, False)
    User.objects.filter(pk=person.pk).update(is_active=False)
    assert "switched off" in provider("1", **claims)[0].text


def test_an_answer_that_this_browser_did_not_ask_for_signs_nobody_in(provider):
    page, browser = provider("1", lambda address: address.replace("state=", "state=x"), groups=["hq"])
    assert ("Try again" in page.text, is_in(browser)) == (True, False)


@pytest.fixture
def guarded(world):
    """Someone who has set a second factor up, their app, and their recovery codes."""
    person = with_password(world.person())
    page = Page(by_password(person), "/account/second-factor/")
    app = pyotp.TOTP(re.search(r'class="secret">(\w+)', page.response.text)[1])
    assert "not your password" in page.form.send(code=app.now(), password="guess").text
    codes = re.findall(r"\w{4}(?:-\w{4}){3}", page.form.send(code=app.now(), password=PASSWORD).text)
    assert app.secret not in str(SecondFactor.objects.values().get())
    return person, app, codes


def test_a_code_is_needed_after_the_password_and_works_once(guarded):
    person, app, codes = guarded
    for code in (app.at(int(time.time()) + 30), codes[0].upper()):
        first, second = by_password(person), by_password(person)
        assert not is_in(first)
        assert first.post("/sign-in/code/", {"code": code}).url == "/rises/"
        second.post("/sign-in/code/", {"code": code})
        assert (is_in(first), is_in(second)) == (True, False)


def test_guessing_codes_locks_the_account_from_everywhere(guarded):
    person, _, codes = guarded
    for _ in range(5):
        by_password(person).post("/sign-in/code/", {"code": "000000"})
    assert "too many" in by_password(person).post("/sign-in/code/", {"code": codes[0]}).text


def test_it_can_be_required(world, settings, as_user):
    settings.SECOND_FACTOR_FOR = "head_office"
    office, desk = as_user(with_password(world.head_office)), as_user(with_password(world.person()))
    assert {office.get(path).url for path in ("/estate/", "/admin/", "/api/v1/stores/")} == {"/account/second-factor/"}
    assert is_in(desk)

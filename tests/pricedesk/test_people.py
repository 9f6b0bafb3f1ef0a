import pytest
from django.contrib.auth.hashers import make_password
from django.test import Client

from batches.findings import actions
from batches.models import Access, Action, Finding, Membership
from pricedesk.accounts.models import ApiToken, User
from tests.pricedesk.forms import Page
from tests.world import batch

PASSWORD = "k3 long phrase"
ROLES = "/admin/batches/membership/"


def edit(client, person):
    return Page(client, f"/admin/accounts/user/{person.pk}/change/").form


def lets_in(browser, program):
    return browser.get("/account/").status_code == 200, program.get("/api/v1/stores/").status_code == 200


def test_a_new_password_ends_tokens_and_other_sessions(world, as_user, api):
    person = world.person()
    person.set_password(PASSWORD)
    person.save()
    here, elsewhere, program = as_user(person), as_user(person), api(person)
    new = dict.fromkeys(("new_password1", "new_password2"), "another long one")
    Page(here, "/account/password/").form.send(old_password=PASSWORD, **new)
    assert (lets_in(here, program), lets_in(elsewhere, program)) == ((True, False), (False, False))


def test_switching_someone_on_again_revives_nothing(world, as_user, api):
    person, office = world.person(), as_user(world.head_office)
    browser, program = as_user(person), api(person)
    edit(office, person).send(name="Dana")
    assert lets_in(browser, program) == (True, True)
    edit(office, person).send(is_active=[])
    edit(office, person).send(is_active="on")
    assert (User.objects.get(pk=person.pk).is_active, lets_in(browser, program)) == (True, (False, False))
    assert office.get("/account/").status_code == 200


def test_a_stronger_hash_of_the_same_password_ends_no_token(world, api, settings):
    person, md5 = world.person(), "django.contrib.auth.hashers.MD5PasswordHasher"
    settings.PASSWORD_HASHERS = [*settings.PASSWORD_HASHERS, md5]
    User.objects.filter(pk=person.pk).update(password=make_password(PASSWORD, hasher="md5"))
    browser, program = Client(), api(person)
    Page(browser, "/sign-in/").form.send(username=person.username, password=PASSWORD)
    assert (User.objects.get(pk=person.pk).password[:3] != "md5", lets_in(browser, program)) == (True, (True, True))


def test_head_office_lists_and_revokes_anyones_tokens(world, as_user, api):
    program = api(world.person())
    page = Page(as_user(world.head_office), "/admin/accounts/apitoken/")
    assert "desk-a" in page.response.text
    assert (
        "Revoked 1 token" in page.form.send(action="revoke", index=0, _selected_action=ApiToken.objects.get().pk).text
    )
    assert (program.get("/api/v1/stores/").status_code, ApiToken.objects.count()) == (401, 0)


def test_a_manager_gives_a_role_to_someone_who_exists_and_learns_nothing_else(world, as_user):
    person, manager = world.person(store="B", username="dana"), as_user(world.person(Access.MANAGER))
    edit(as_user(world.head_office), person).send(**{"memberships-0-role": Access.MANAGER})
    page, a, b = Page(manager, f"{ROLES}add/"), world.stores["A"].pk, world.stores["B"].pk
    assert "dana" not in page.response.text
    for typed, error in (
        ({"user": "dan", "store": a}, "Nobody who could take a role"),
        ({"user": "headoffice", "store": a}, "Nobody who could take a role"),
        ({"user": "dana", "store": b}, "Select a valid choice"),
        ({"user": "dana", "store": a}, "added successfully"),
        ({"user": "dana", "store": a}, "has a role in this store already"),
    ):
        assert error in page.form.send(**typed).text
    assert User.objects.get(pk=person.pk).roles == {a: Access.DESK, b: Access.MANAGER}
    for path in ("/admin/", ROLES, *(f"/admin/accounts/user/{person.pk}/{name}/" for name in ("change", "history"))):
        assert "Birch" not in manager.get(path).text, path
    assert "give that person a role" in Page(manager, "/admin/accounts/user/add/").form.send(username="dana").text


@pytest.mark.parametrize("whose", ["desk-a", "manager-a"])
@pytest.mark.parametrize("place", ["person", "role"])
def test_taking_a_last_role_away_leads_to_a_page(world, as_user, whose, place):
    world.person()
    manager, role = as_user(world.person(Access.MANAGER)), Membership.objects.get(user__username=whose)
    if place == "person":
        answer = edit(manager, role.user).send(**{"memberships-0-DELETE": "on", "_continue": "1"})
    else:
        answer = Page(manager, f"{ROLES}{role.pk}/delete/").form.send()
    assert (answer.status_code, "exist" in answer.text) == (200, False)
    assert not Membership.objects.filter(pk=role.pk).exists()


def test_an_older_page_does_not_undo_a_change_of_role(world, as_user):
    person, office = world.person(), as_user(world.head_office)
    older = edit(office, person)
    edit(office, person).send(**{"memberships-0-role": Access.VIEWER})
    older.send(name="Dana")
    assert Membership.objects.values_list("user__name", "role").get() == ("Dana", Access.VIEWER)


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"is_active": []}, []),
        ({"memberships-0-DELETE": "on"}, ["B"]),
        ({"memberships-0-role": Access.VIEWER}, ["B"]),
        (None, ["B"]),
    ],
)
def test_a_leavers_findings_lose_their_owner(world, as_user, change, kept):
    world.send("AB", batch=batch("X=1>2"))
    for store in "AB":
        world.show(store, "X=2", pos="X=1")
    person, office = world.person(), as_user(world.head_office)
    role = person.memberships.get()
    person.memberships.create(store=world.stores["B"])
    actions.act(world.head_office, Finding.objects.all(), Action.Kind.ASSIGN, owner=person)
    if change:
        edit(office, person).send(**change)
    else:
        Page(office, f"{ROLES}{role.pk}/delete/").form.send()
    assert list(Finding.objects.filter(owner=person).values_list("store__code", flat=True)) == kept
    assert world.finding().actions.last().text == "No owner. desk-a can no longer work this finding."

import pytest

from batches.feeds import lateness
from batches.findings import actions
from batches.models import Access, Action, Delivery, Finding, RegionRole, Store
from pricedesk.accounts.models import User
from tests.pricedesk.forms import Page
from tests.servers import free_port, mail_server
from tests.world import ZONE, batch, prices


@pytest.fixture
def post(world, settings):
    """Gives the mail since it was last called, by reader. Store A has a desk and a manager, and B a desk."""
    for access, store in ((Access.DESK, "A"), (Access.MANAGER, "A"), (Access.DESK, "B")):
        world.person(access, store)
    for person in User.objects.all():
        User.objects.filter(pk=person.pk).update(email=f"{person.username}@example.org")
    with mail_server() as server:
        settings.SENDS_MAIL, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", server.port
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"

        def collected():
            world.errands()
            letters, server.inbox[:] = list(server.inbox), []
            by_reader = {each["to"].partition("@")[0]: (each["subject"], each.get_content()) for each in letters}
            assert len(by_reader) == len(letters)
            return by_reader

        yield collected


def test_each_digest_goes_once_before_opening_to_its_own_people(world, post):
    world.send("A", shelf="sku,name,price\nX,Tea & <milk>,1.20\n", pos=prices("X=1.80"), digital=prices("X=1.20"))
    world.show("B", "Y=1")
    world.at(0, "06:29")
    assert post() == {}
    world.at(0, "06:30")
    mail = post()
    assert {reader: subject for reader, (subject, _) in mail.items()} == {
        "desk-a": "Store A Alder, 7 Mar. Not ready: 1 open exception",
        "manager-a": "Store A Alder, 7 Mar. Not ready: 1 open exception",
        "desk-b": "Store B Birch, 7 Mar. Ready",
    }
    for part in ("1 of 1 items were compared", "Tea & <milk> (X): shelf tag 1.20, till 1.80", "0.60 too much"):
        assert part in mail["desk-a"][1]
    assert f"http://127.0.0.1:8000/findings/{world.finding().pk}/" in mail["desk-a"][1]
    assert "Tea" not in mail["desk-b"][1]
    world.at(0, "07:00")
    assert [subject for subject, _ in post().values()] == ["7 Mar: 1 of 3 stores are ready"]
    world.at(0, "07:01")
    assert post() == {}


def test_an_outage_in_many_stores_is_one_message_and_one_more_when_it_ends(world, post):
    Store.objects.bulk_create(Store(code=f"S{n}", currency="EUR", time_zone=ZONE.key) for n in range(20))
    User.objects.update(mail_choices={"digest": False})
    till = world.feed("pos", name="Tills", expected_by="06:00")
    rows = "".join(f"{store.code},X,1\n" for store in Store.objects.all())
    world.send_on(till, f"store,sku,price\n{rows}")
    lateness.start()
    world.at(1, "06:01")
    mail = post()
    assert {reader: subject for reader, (subject, _) in mail.items()} == {
        "headoffice": "Tills: Late, in 23 stores",
        "manager-a": "Tills: Late, in store A",
    }
    world.at(1, "06:30")
    assert post() == {}
    world.send_on(till, f"store,sku,price\n{rows.replace(',1', ',1.10')}")
    world.at(1, "06:32")
    assert [subject for subject, _ in post().values()] == ["Ended: Tills: Late"] * 2


def test_an_incident_is_told_at_once_and_what_follows_soon_waits(world, post):
    right = " ".join(f"I{n}=2" for n in range(5))
    world.send("AB", batch=batch(right.replace("=2", "=1>2")))
    world.show("A", right, shelf=right.replace("=2", "=1"))
    mail = post()
    assert set(mail) == {"headoffice", "desk-a", "manager-a"}
    assert mail["desk-a"][0] == "The shelf tag missed batch B1, in store A"
    for code in ("I0", "I1"):
        chosen = Finding.objects.filter(product__code=code)
        actions.act(world.head_office, chosen, Action.Kind.ASSIGN, owner=User.objects.get(username="desk-a"))
    assert post() == {}
    world.at(0, "05:05")
    [(reader, (subject, _))] = post().items()
    assert (reader, subject) == ("desk-a", "Store A Alder: headoffice assigned 1 finding to desk-a (and 1 more)")


def test_overdue_findings_go_to_the_manager_or_else_to_head_office(world, post):
    User.objects.update(mail_choices={"digest": False})
    for store in "AB":
        world.show(store, "X=1", pos="X=2")
    world.at(3, "05:00")
    assert {reader: subject for reader, (subject, _) in post().items()} == {
        "manager-a": "Store A Alder: 1 finding overdue",
        "headoffice": "Store B Birch: 1 finding overdue",
    }


def test_people_choose_and_a_letter_that_waits_follows_their_rights(world, post, as_user, settings):
    viewer = User.objects.create_user("north", email="north@example.org")
    role = RegionRole.objects.create(user=viewer, region="north", role=Access.VIEWER)
    Page(as_user(viewer), "/account/mail/").form.send(kinds=["digest"])
    Page(as_user(User.objects.get(username="desk-a")), "/account/mail/").form.send(kinds=[])
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    world.at(0, "06:30")
    assert post() == {}
    assert sorted(Delivery.objects.values_list("person__username", flat=True)) == [
        "desk-b",
        "manager-a",
        *["north"] * 2,
    ]
    role.delete()
    settings.EMAIL_PORT = port
    world.at(0, "06:31")
    assert set(post()) == {"desk-b", "manager-a"}


def test_with_nothing_set_up_nothing_is_sent_and_the_digest_can_be_seen(world, as_user):
    User.objects.update(email="someone@example.org")
    world.show("A", "X=1", pos="X=2")
    world.at(0, "07:00").errands()
    page = as_user(world.person()).get("/digest/").text
    assert (Delivery.objects.count(), "1.00 too much" in page, "sends no mail" in page) == (0, True, True)

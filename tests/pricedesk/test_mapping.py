import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from batches.intake.mapping import save_profile
from batches.models import Feed
from batches.readers.profiles import Profile
from batches.selectors.items import item_history
from rulebooks.money import money
from tests.world import moment

CHOSEN = {"key": "text", "column-item_ref": 0, "column-description": 1, "column-price": 2}


@pytest.mark.parametrize(
    ("name", "written_as", "typed", "saved"),
    [
        ("Božićna šalica", "cp1250", "", "cp1250"),
        ("Božićna šalica", "utf-8", "", "utf-8"),
        ("Božićna šalica", "cp852", "cp852", "cp852"),
        ("Mug", "ascii", "", None),
    ],
)
def test_the_text_is_shown_as_read_and_its_encoding_saved(world, as_user, name, written_as, typed, saved):
    world.feed("pos")
    client, sample = as_user(world.head_office), f"sku,name,price\nA,{name},1.00\n".encode(written_as)
    address = client.post(reverse("take-sample", args=["pos"]), {"sample": ContentFile(sample, "till.csv")}).url
    page = client.get(address, CHOSEN | {"encoding": typed})
    assert f"<td>{name}</td>" in page.text
    assert (f"Read as <b>{saved}</b>" in page.text) == bool(saved)
    client.post(address, CHOSEN | {"encoding": typed, "headers": page.context["sample"].signature})
    assert Feed.objects.get().profile.profile.encoding == saved


def sampled(world, as_user, text):
    world.feed("pos")
    client = as_user(world.head_office)
    return client, client.post(reverse("take-sample", args=["pos"]), {"sample": ContentFile(text, "till.csv")}).url


def test_columns_that_nobody_has_seen_are_not_saved(world, as_user):
    client, address = sampled(world, as_user, b"sku,name,price\nA,Mug,1.00\n")
    assert "Nothing is saved yet" in client.post(address, CHOSEN | {"headers": "of another sheet"}).text
    assert Feed.objects.get().profile is None


def test_a_mistyped_setting_loses_no_choice(world, as_user):
    client, address = sampled(world, as_user, b"sku,name,price\nA,Mug,1.00\n")
    page = client.get(address, CHOSEN | {"encoding": "cp125", "headers": "seen"}).text
    assert 'name="column-price" value="2"' in page
    assert 'name="headers" value="seen"' in page


@pytest.mark.parametrize("columns", [{"item_ref": "sku", "price": "gross"}, {"item_ref": 1, "price": 3}])
def test_a_file_sent_by_hand_is_read_as_its_feed_if_that_fits(world, columns):
    def shown(number, text, store="A"):
        world.at(number, "05:00").send(store, pos=text)
        return item_history(world.stores[store], "X").states[-1].price

    save_profile(feed := world.feed("pos", "A"), Profile(columns=columns))
    world.send_on(feed, "sku,price,gross\nX,1.00,1.25\n")
    assert shown(1, "sku,price,gross\nX,1.20,1.50\n") == money("1.50")
    assert shown(2, "item_ref,price,cost\nX,1.60,0.50\n") == money("1.60")
    assert shown(3, "sku,price,gross\nX,1.20,1.50\n", "B") == money("1.20")


def test_upload_again_remembers_all_but_the_files(world, as_user):
    def again(upload):
        link = f"{reverse('new-upload')}?again={upload.pk}"
        assert link in client.get(reverse("upload", args=[upload.pk])).text
        page = client.get(link).context
        return page["tab"], {field.name: field.value() for field in page["form"] if field.value()}

    client, stated = as_user(world.head_office), {"taken_at": moment(0, "03:30"), "partial": True}
    chosen = {"store": ["B"], "reader": "plain"}
    on_feed = world.send_on(world.feed("pos"), "nothing\n", to="B", **stated)
    assert again(on_feed) == ("feed", chosen | {"feed": "pos", "taken_at": "2026-03-07T03:30", "partial_files": True})
    assert again(world.send("B", record="nothing\n")) == ("record", chosen)
    assert as_user(world.person()).get(reverse("new-upload"), {"again": on_feed.pk}).status_code == 404

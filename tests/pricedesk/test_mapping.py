import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from batches.models import Feed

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

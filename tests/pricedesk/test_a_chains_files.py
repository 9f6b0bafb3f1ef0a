"""From a chain's files to an answer, with no typing."""

import tomllib

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.urls import reverse

from batches.models import Capture, Feed, Store, Unread
from batches.readers.source import Refusal
from tests.batches.readers.helpers import zipped
from tests.world import batch, prices

FOREIGN = "Naziv;Sifra;Cijena JM;Cijena redovna;Snizeno;Barkod\n" + "".join(
    f"Sok {n};{100 + n};{(n + 1.99) / 0.37:.2f};{n + 1.99:.2f};{f'{n + 0.99:.2f}' * (n == 25)};{3850000000000 + n}\n"
    for n in range(30)
)


@pytest.mark.parametrize("pattern", [None, "till_{store}.csv"])
def test_a_zip_of_stores_files_is_taken_each_by_its_name(world, as_user, pattern):
    files = {"till_A.csv": prices("X=1"), "till_B.csv": "nothing", "till_C.csv": prices("X=3"), "till_Z9.csv": "x"}
    options = {"feed": world.feed("pos", file_pattern=pattern)} if pattern else {}
    upload = world.send("" if pattern else "ABC", name="night_2026-03-07_0300.zip", options=options, pos=zipped(files))
    assert [(part.stores.get().code, part.state) for part in upload.parts.order_by("pk")] == [
        ("A", "done"),
        ("B", "failed"),
        ("C", "done"),
    ]
    assert {(each.store.code, each.taken_at.hour) for each in Capture.objects.all()} == {("A", 2), ("C", 2)}
    assert [each.store.code for each in Unread.objects.standing()] == ["B"]
    assert "till_Z9.csv&quot; names none of the stores" in as_user(world.head_office).get(f"/uploads/{upload.pk}/").text


def test_a_zip_sent_to_one_store_gives_it_no_other_stores_file(world):
    world.send(pos=zipped({"till_A.csv": prices("X=1"), "till_B.csv": prices("X=2")}))
    assert Capture.objects.get().file.name == "till_A.csv"
    assert "stores B, C" in world.send(pos=zipped({"B.csv": prices("X=1"), "C.csv": prices("X=2")})).error


def test_a_batch_under_a_mistyped_name_holds_back_the_stores_that_got_none(world):
    world.send("AB", batch=zipped({"A.csv": batch("X=1>2"), "BB.csv": batch("X=1>3")}))
    assert [each.store.code for each in Unread.objects.standing()] == ["B"]


@pytest.mark.parametrize(
    "files",
    [
        {"all.zip": zipped({f"till_{code}_2026-03-07.csv": "x" for code in ("A", "N1", "N2")})},
        {f"Market {code}_{code}th Street.csv": b"x" for code in ("N1", "N2")},
        {"all.csv": b"Filiale;Artikel;Preis\nN1;7;1,00\nN2;7;1,00\nA;7;1,00\n"},
    ],
)
def test_stores_are_proposed_from_names_or_a_column(world, as_user, files):
    client, address = as_user(world.head_office), reverse("stores-from-files")
    form = client.post(address, {"files": [ContentFile(data, name) for name, data in files.items()]}).context["form"]
    shown = {field.name: field.value() for field in form}
    assert (shown["codes"], shown["currency"]) == (["N1", "N2"], "EUR")
    client.post(address, shown | {"found": shown["codes"], "codes": ["N2"]})
    assert Store.objects.get(code__startswith="N").time_zone == "Europe/Zagreb"


def test_preview_proposes_a_profile_that_then_reads_the_file(tmp_path, capsys):
    (till := tmp_path / "till.csv").write_text(FOREIGN)
    with pytest.raises(Refusal, match="No column holds"):
        call_command("preview", till)
    proposal = capsys.readouterr().out
    assert tomllib.loads(proposal)["columns"] == {
        "item_ref": "Sifra", "price": "Cijena redovna", "sale_price": "Snizeno",
        "description": "Naziv", "barcode": "Barkod",
    }  # fmt: skip
    call_command("preview", till, "--propose")
    assert capsys.readouterr().out == proposal
    (profile := tmp_path / "till.toml").write_text(proposal)
    call_command("preview", till, "--profile", profile)
    assert "30 items, 30 with a price" in capsys.readouterr().out


def test_the_mapping_page_saves_units_tax_and_what_is_set_aside_and_keeps_a_vendors_rules(world, as_user):
    world.feed("digital", "A", preset="woocommerce")
    client = as_user(world.head_office)
    sample = ContentFile(
        b"SKU,Regular price,Published,Sold as,Discount group\nA,200,1,kg,x\nB,300,-1,kg,y\n", "web.csv"
    )
    address = client.post(reverse("take-sample", args=["digital"]), {"sample": sample}).url
    chosen = {
        "headers": client.get(address).context["sample"].signature,
        "column-item_ref": 0,
        "column-price": 1,
        "column-price_unit": 3,
        "column-ignore": ["Discount group"],
        "key": "text",
        "minor_units": "on",
        "tax_included": "no",
        "tax_rate": "20",
    }
    client.post(address, chosen)
    upload = world.send_on(Feed.objects.get(), sample.open().read())
    states = client.get("/api/v1/stores/A/prices/?code=A").json()["states"]
    assert [(each["price"], each["terms"]["unit"]) for each in states] == [("2.40", "kg")]
    assert [each["price"] for each in client.get("/api/v1/stores/A/prices/?code=B").json()["states"]] == [None]
    assert not upload.files.get().problems.exists()
    assert client.get(address).context["layout"].profile() == Feed.objects.get().reading_profile

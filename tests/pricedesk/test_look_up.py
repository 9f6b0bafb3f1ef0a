import csv
import io

import polars as pl
import pytest
from django.urls import reverse

from batches.captures.names import StoreNames, has_words
from batches.checks.observations import observe
from batches.domain.search import word_patterns
from batches.intake.mapping import save_profile
from batches.models import Product, Rise
from batches.readers.profiles import Profile
from tests.batches.feeds.helpers import in_cents, till
from tests.world import batch, day, moment, prices

TILL = "item_ref,description,price\n1,ČOKOLADA mliječna,2.00\n2,SOK,1.00\n5012345678900,Weißbier,3.00\n"
TAGS = "item_ref,description,price\n1,,2.00\n2,Sok od đumbira,1.00\n5012345678900,,3.00\n"


def suggested(client, text, **query):
    page = client.get("/stores/A/item/", {"code": text, **query})
    return [each.item_ref for each in page.context["suggestions"]]


def test_the_database_and_polars_match_alike(db):
    names = [
        "Čokolada",
        "C\u030cOKOLADA 1.5",
        "WEISSBIER",
        "Weißbier",
        "Молоко",
        "ΓΆΛΑ",
        "İncir",
        "牛乳",
        "a\\b [x]<",
        "1x5",
    ]
    Product.objects.bulk_create(Product(code=name, description=name) for name in names)
    cases = {"cokol": [0, 1], "5 ČOK": [1], "weiß": [2, 3], "weissb": [2, 3], "МОЛОКО": [4], "γαλα": [5], "incir": [6]}
    for text, wanted in (cases | {"牛": [7], "\\b [x]<": [8], "1.5": [1], "%": [], "(": [], "😀": []}).items():
        stored = Product.objects.filter(has_words(text, "description")).order_by("pk")
        in_frame = pl.DataFrame({"name": names}).filter(*map(pl.col("name").str.contains, word_patterns(text)))
        assert [each.code for each in stored] == in_frame["name"].to_list() == [names[n] for n in wanted], text


def test_an_item_in_no_batch_is_found_by_any_name_or_code(world, as_user, api):
    world.send(catalogue="item_ref,alias,description\n2,SOK-77,Ginger juice\n9,,Ginger root\n")
    world.send(pos=TILL, shelf=TAGS)
    client = as_user(desk := world.person())
    cases = {"mlijecna cokolada": ["1"], "DUMBIR": ["2"], "ginger": ["2", "9"], "sok-77": ["2"], "tea": []}
    for text, codes in (cases | {"weissbier": ["5012345678900"], "05012345678900": ["5012345678900"]}).items():
        assert suggested(client, text) == codes, text
        stops = client.get("/stores/A/walk/", {"q": text}).context["page"]
        assert [stop.row.item_ref for stop in stops] == codes[:1], text
    assert "1 ČOKOLADA mliječna on" in client.get("/stores/A/item/?code=1").text
    assert 'data-look="1"' in client.post("/stores/A/walk/", {"code": "cokolada", "price": "2"}).text
    found = api(desk).get("/api/v1/stores/A/items/?q=dumbir").json()
    assert found == {"items": [{"item_ref": "2", "description": "Ginger juice"}]}

    world.at(1, "05:00").send(pos=prices("2=1"), shelf=prices("2=1"))
    assert suggested(client, "cokolada", day=day(0)) == ["1"]


def test_a_code_is_not_taken_for_another_stores_longer_one(world, as_user):
    world.send("B", batch=batch("0017=1>2"))
    world.send(pos=prices("17=5.55"))
    assert "5.55" in as_user(world.person()).get("/stores/A/item/?code=17").text


def test_a_barcode_has_one_history_in_all_its_lengths(world, as_user):
    feed = world.feed("digital", "A")
    save_profile(feed, Profile(key="gtin"))
    world.send_on(feed, prices("05012345678900=3.10"))
    world.send(pos=TILL)
    history = as_user(world.person()).get("/stores/A/item/?code=05012345678900").context["history"]
    assert {state.surface for state in history.states} == {"pos", "digital"}


def test_no_name_comes_from_another_stores_files(world, as_user, api):
    named = "item_ref,description,batch_price\n" + "".join(f"{code},Secret {code},2\n" for code in "XYZ")
    world.send("B", batch=named, pos=named.replace("batch_price", "price"))
    world.send(history="item_ref,date,price\n" + "".join(f"X,{day(-7 * n)},1.00\n" for n in range(1, 9)))
    world.send(promotions=f"item_ref,scope,price,starts_on,ends_on\nZ,all,1,{day(0)},{day(1)}\n")
    world.send(batch=batch("X=1>2", "A1"), pos=prices("X=3 Y=1 Z=2"), shelf=prices("X=1 Z=2"))
    observe(desk := world.person(), world.stores["A"], "X", "1.50")
    world.at(0, "12:00")
    assert Rise.objects.filter(store__code="A").exists()
    pages = [
        *(reverse(name, args=["A"]) for name in ("store", "walk", "coverage")),
        *(reverse(f"{name}-export", args=["A", "csv"]) for name in ("walk", "coverage")),
        *(reverse(f"{name}-export", args=["csv"]) for name in ("queue", "rises")),
        *(f"/stores/A/item/?code={code}" for code in "XYZ"),
        *(reverse("finding", args=[world.finding(code).pk]) for code in "XZ"),
        reverse("check", args=[world.check("A", "A1").pk]),
        reverse("rises"),
    ]
    routes = ["findings/", "rises/", *(f"stores/A/{r}" for r in ("walk/", "coverage/", "prices/?code=X", "items/?q=x"))]
    client, program = as_user(desk), api(desk)
    for answer in [*map(client.get, pages), *(program.get(f"/api/v1/{route}") for route in routes)]:
        assert answer.status_code == 200
        assert b"Secret" not in answer.getvalue(), answer.request["PATH_INFO"]
    assert suggested(client, "secret") == program.get("/api/v1/findings/?q=secret").json()["results"] == []
    assert StoreNames(world.stores["B"]).of(["X"]) == {"X": "Secret X"}


def test_a_name_from_the_stores_own_earlier_batch_lasts(world, api):
    world.send(batch="item_ref,description,batch_price\nX,Kruščić,2\n")
    world.at(1, "05:00").send(batch=batch("X=2>3", "B2", day(1)))
    world.show("A", "X=3", pos="X=4")
    [found] = api(world.head_office).get("/api/v1/findings/?q=kruscic&state=unsettled").json()["results"]
    assert found["description"] == "Kruščić"


def test_a_day_shows_suspect_and_refused_files_and_tags_seen(world, as_user, api):
    feed, desk = world.feed("pos", "A"), world.person()
    world.send(shelf=till(0))
    world.send_on(feed, till(0))
    world.at(1, "05:00").send_on(feed, in_cents(1))
    observe(desk, world.stores["A"], "I0", "1.29")
    world.at(2, "05:00").send_on(feed, "nothing\n")
    world.at(3, "05:00").send_on(feed, till(3))
    client = as_user(desk)

    def exported(**query):
        text = client.get(reverse("item-export", args=["A", "csv"]), {"code": "I0", **query}).getvalue()
        rows = csv.DictReader(io.StringIO(text.decode("utf-8-sig")))
        return sorted(f"{row['surface']} {row['source']} {row['price']} {row['seen_by']}".strip() for row in rows)

    sound, seen = ["pos file 1.49", "shelf file 1.49"], "shelf seen 1.29 desk-a"
    assert exported(day=day(0)) == sound
    assert exported(day=day(1)) == sorted([*sound, seen, "pos suspect_file 149.00"])
    assert exported() == exported(day=day(2)) == sorted([*sound, seen, "pos suspect_file 149.00", "pos refused_file"])
    page = client.get("/stores/A/item/", {"code": "I0", "day": day(1)})
    assert "It gives <b>149.00</b>, on line 2." in page.text
    assert "<b>1.29</b> seen on the shelf by desk-a" in page.text
    assert [state.surface for state in page.context["unchallenged"]] == ["shelf"]
    asides = api(desk).get(f"/api/v1/stores/A/prices/?code=I0&day={day(1)}").json()["asides"]
    assert [(each["source"], each["price"]) for each in asides] == [("suspect_file", "149.00"), ("seen", "1.29")]


@pytest.mark.parametrize("partial", [False, True])
def test_an_older_file_that_comes_late_does_not_move_when_we_knew(world, api, partial):
    world.at(2, "05:00").send(pos=prices("X=1.20 Y=2"), options={"partial": partial})
    world.at(3, "05:00").send(pos=prices("Y=3"), options={"partial": True})
    world.at(7, "05:00").send(pos=prices("X=1.20 Y=1"), options={"taken_at": moment(1, "05:00")})

    def known(code):
        states = api(world.head_office).get(f"/api/v1/stores/A/prices/?code={code}").json()["states"]
        return [(each["valid_from"][:10], each["known_since"][:10]) for each in states]

    assert known("X") == [(str(day(1)), str(day(2)))]
    assert known("Y") == [(str(day(a)), str(day(b))) for a, b in ((1, 7), (2, 2), (3, 3))]


def test_a_stores_queue_is_searched_by_the_tags_name_and_shows_a_fixed_overcharge_as_past(world, as_user):
    world.send(pos=TILL.replace("SOK,1.00", "SOK,1.40"), shelf=TAGS)
    client = as_user(world.person())
    assert '<b class="over">+0.40' in client.get("/stores/A/?q=dumbira").text
    assert client.get("/stores/A/?q=cokolada").context["total"] == 0
    world.at(0, "06:00").send(pos=TILL)
    page = client.get("/stores/A/?state=all").text
    assert ("was +0.40" in page, '<b class="over">+0.40' in page) == (True, False)

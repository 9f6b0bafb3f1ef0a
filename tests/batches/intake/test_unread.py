"""What could not be read holds its stores back until it is read, or a person has dealt with it."""

import pytest
from django.core.exceptions import PermissionDenied

from batches.intake import unread, withdrawing
from batches.intake.mapping import save_profile
from batches.lib import clock
from batches.models import Access, FeedAlert, Job, Store, UnknownCode, Unread
from batches.readers.profiles import Profile
from batches.worker import runner
from tests.world import RECORD, batch, day, moment, prices

PROMOTIONS = "item_ref,scope,price\nA,digital,1.10\n"
ODD_PROMOTION = PROMOTIONS + "B,in_store,O.99\n"
NAMELESS = f"B1,{day(0)},,1.00,2.00\n"


def unclear(reference="B1"):
    return batch("X=1>2", reference, "03/04/2026")


def of_stores(*stores, reference="B1"):
    return "store,batch_ref,item_ref,batch_price\n" + "".join(f"{s},{reference},X{n},2\n" for n, s in enumerate(stores))


def held():
    return "".join(sorted({each.store.code if each.store else "-" for each in Unread.objects.standing()}))


@pytest.fixture
def send(world):
    """Stores are not checked: only what is unread matters here."""

    def read(to="A", **others):
        upload = world.send(to, run=False, **others)
        runner.run(Job.objects.get(kind=Job.Kind.READ_UPLOAD, target=upload.pk))
        upload.refresh_from_db()
        return upload

    return read


def later(number, hour="05:00"):
    clock._stopped_at.set(moment(number, hour))


@pytest.mark.parametrize(
    ("role", "broken", "reason"),
    [
        ("batch", unclear(), "An upload was rejected"),
        ("batch", batch("X=1>2") + NAMELESS, "A batch has unreadable lines"),
        ("batch", of_stores("A", "A-").replace("X0", "X"), "Rows that name no known store may be for this one"),
        ("promotions", ODD_PROMOTION, "Some promotions could not be read"),
    ],
    ids=["refused", "nameless row", "unknown store", "promotion"],
)
def test_age_ends_nothing(world, role, broken, reason):
    upload = world.send(**{role: broken})
    world.at(40, "06:00").show(everywhere="X=2")
    assert (world.status().readiness, [each.text for each in world.status().reasons]) == ("not_ready", [reason])
    unread.dismiss(upload, world.head_office, "Asked pricing.")
    assert world.status().readiness == "ready"


CASES = {
    "refused batch": ({"batch": unclear()}, {"batch": batch("X=1>2", "B2")}, {"batch": batch("X=1>2")}),
    "batch with no price column": (
        {"batch": batch("X=1>2").replace("batch_price", "zz")},
        {"batch": batch("X=1>2", "B2")},
        {"batch": batch("X=1>2")},
    ),
    "nameless row": ({"batch": batch("X=1>2") + NAMELESS}, {"batch": batch("X=1>2", "B2")}, {"batch": batch("X=1>2")}),
    "nameless row in one of a batch's two days": (
        {"batch": batch("X=1>2") + NAMELESS + f"B1,{day(3)},Y,1,2\n"},
        {"batch": batch("X=1>2", "B11")},
        {"batch": batch("X=1>2 Y=1>2")},
    ),
    "unknown store": (
        {"batch": of_stores("A", "A-")},
        {"batch": of_stores("A", reference="B2")},
        {"batch": of_stores("A")},
    ),
    "unknown zone": (
        {"batch": "zone,batch_ref,item_ref,batch_price\n,B1,X,2\nNrth,B1,Y,2\n"},
        {"promotions": PROMOTIONS},
        {"batch": batch("X=1>2")},
    ),
    "the store in another region": (
        {"batch": "store,region,batch_ref,item_ref,batch_price\nA,North,B1,X,2\nA,South,B1,Y,2\n"},
        {"promotions": PROMOTIONS},
        {"batch": batch("X=1>2")},
    ),
    "broken JSON line": (
        {"promotions": '{"sku": "A", "scope": "all", "price": 1}\n' * 2 + '{"sku": "B", \n'},
        {"batch": batch("X=1>2")},
        {"promotions": PROMOTIONS},
    ),
    "promotion row": (
        {"promotions": ODD_PROMOTION},
        {"promotions": PROMOTIONS, "options": {"partial": True}},
        {"promotions": PROMOTIONS + "B,in_store,0.99\n"},
    ),
    "promotion for an unknown store": (
        {"promotions": "store,item_ref,scope,price\nA,X,all,1\nA-,Y,all,1\n"},
        {"promotions": PROMOTIONS, "options": {"taken_at": moment(-3, "05:00")}},
        {"promotions": PROMOTIONS},
    ),
    "refused partial file": (
        {"pos": "nonsense", "options": {"partial": True}},
        {"pos": prices("X=1"), "options": {"partial": True}},
        {"pos": prices("X=1 Y=2")},
    ),
    "refused full file": ({"pos": "nonsense"}, {"shelf": prices("X=1")}, {"pos": prices("X=1")}),
    "sound file beside a refused one": (
        {"pos": "nonsense", "batch": batch("X=1>2")},
        {"pos": prices("X=1")},
        {"batch": batch("X=1>3")},
    ),
    "refused history": (
        {"history": "nonsense"},
        {"pos": prices("X=1")},
        {"history": f"sku,date,price\nX,{day(-9)},1\n"},
    ),
    "refused record": (
        {"record": RECORD.replace("2026-03-07", "the spring")},
        {"batch": batch("X=1>2")},
        {"record": RECORD},
    ),
}


@pytest.mark.parametrize(("broken", "no_answer", "answer"), CASES.values(), ids=CASES)
def test_only_the_same_reference_or_a_full_file_answers_and_only_while_it_stands(
    world, send, broken, no_answer, answer
):
    send(**broken)
    later(0, "06:00")
    assert (send(**no_answer).state, send("B", **answer).state, held()) in [
        ("done", "done", "A"),
        ("done", "failed", "AB"),
    ]
    answering = send(**answer)
    assert (answering.state, "A" in held()) == ("done", False)
    world.withdraw(answering)
    assert "A" in held()


def test_withdrawing_a_batch_ends_its_own_rows_and_its_answer_in_that_store(world, send):
    send("AB", batch=batch("X=1>2") + NAMELESS)
    first = world.check().batch
    send("AB", batch=batch("X=1>2"))
    for each, expected in ((world.check().batch, "A"), (first, "")):
        withdrawing.withdraw(withdrawing.Mistake.of_batch(each, world.head_office, [world.stores["A"]]), "Wrong.")
        assert held() == expected


def test_withdrawing_a_refused_upload_ends_its_hold_and_its_alert(world):
    upload = world.send_on(world.feed("batch", "A"), unclear())
    assert (held(), FeedAlert.objects.standing().count()) == ("A", 1)
    withdrawing.withdraw(withdrawing.Mistake.of_upload(upload, world.head_office), "Wrong.")
    assert (held(), FeedAlert.objects.standing().count()) == ("", 0)


def test_a_records_promotion_that_is_left_out_holds_its_store(send):
    send(record=RECORD.replace("promotional price 3.99", "promotional price 3.9O"))
    assert held() == "A"
    send(record=RECORD)
    assert held() == ""


def test_a_revision_with_no_rows_for_a_store_does_not_answer_for_it(send):
    send("AB", batch=of_stores("A", "B") + "A,B1,,2\n")
    send("AB", batch=of_stores("B"))
    assert held() == "A"


def test_a_refused_batch_holds_only_the_stores_that_it_has_rows_for(send):
    send("ABC", batch="store,batch_ref,effective_from,item_ref,batch_price\nB,B1,03/04/2026,X,2\n")
    assert held() == "B"


def test_the_same_bytes_read_under_a_mended_profile_answer(world, send):
    feed, text = world.feed("batch", "A"), "effective_from,item_ref,batch_price\n03/04/2026,X,2\n"
    send(batch=text, options={"feed": feed})
    save_profile(feed, Profile(date_order="dmy"))
    assert (held(), send(batch=text, options={"feed": feed}).state, held()) == ("A", "done", "")


@pytest.mark.parametrize(
    "texts",
    [
        {"promotions": "item_ref,scope,price,created_date\nA,all,1.00,2026-01-01\n"},
        {"batch": of_stores("A", "B")},
        {"pos": "store,item_ref,price\nA,X,1\n999,X,1\n"},
    ],
    ids=["a column", "a store that it was not sent to", "another's till"],
)
def test_what_was_read_and_is_not_for_the_store_holds_nothing(send, texts):
    assert (send(**texts).files.get().problems.exists(), held()) == (True, "")


def test_a_row_that_each_night_repeats_is_dealt_with_once(world, send):
    first = send("AB", promotions=ODD_PROMOTION + "C,all,l.50\n")
    with pytest.raises(PermissionDenied):
        unread.dismiss(first, world.person(Access.MANAGER), "Known.")
    unread.dismiss(first, world.head_office, "Known.")
    later(1)
    send("ABC", promotions=ODD_PROMOTION.replace("1.10", "1.10\nD,all,2"))
    assert held() == "C"
    later(2)
    send("ABC", promotions=ODD_PROMOTION.replace("O.99", "O.89"))
    assert held() == "ABC"


def test_a_code_that_is_none_of_ours_is_remembered_and_can_be_taken_back(world, send):
    def decide(code, *, foreign):
        unread.decide(UnknownCode.objects.filter(code=code), world.head_office, "A depot.", foreign=foreign)
        return held()

    send("AB", batch=of_stores("A", "900", "901"))
    with pytest.raises(PermissionDenied):
        unread.decide(UnknownCode.objects.all(), world.person(Access.MANAGER), "Mine.", foreign=True)
    assert (decide("900", foreign=True), decide("901", foreign=True)) == ("AB", "")
    assert send("C", batch=of_stores("900", reference="B2")).state == "failed"
    assert (held(), decide("900", foreign=False)) == ("", "ABC")


@pytest.mark.parametrize(
    ("role", "options", "text", "stores"),
    [
        ("pos", {}, prices("X=1"), "-"),
        ("pos", {"partial": True}, prices("X=1"), "AB"),
        ("batch", {}, batch("X=1>2"), "AB"),
    ],
    ids=["full", "partial", "batch"],
)
def test_a_file_named_for_an_unknown_store_waits_for_its_right_name(world, send, role, options, text, stores):
    feed = world.feed(role, "AB", file_pattern="x_{store}.csv", **options)
    send("", name="x_A-.csv", options={"feed": feed}, **{role: text})
    assert (held(), UnknownCode.objects.get().code, FeedAlert.objects.standing().count()) == (stores, "A-", len(stores))
    send("", name="x_A.csv", options={"feed": feed}, **{role: text})
    assert (held(), FeedAlert.objects.standing().count()) == ("", 0)


def test_a_file_sent_by_hand_is_refused_under_another_stores_name(world, send):
    world.feed("pos", file_pattern="till_{store}_*.csv")
    assert 'The name says store "B"' in send(pos=prices("X=1"), name="till_B_2026.csv").error
    assert [send(pos=prices("X=1"), name=f"till_{word}_2026.csv").state for word in ("a", "export")] == ["done"] * 2


def test_only_a_column_that_names_no_store_of_ours_may_be_unmapped(send):
    errors = [send(pos=f"store,item_ref,price\n{code},X,1\n").error for code in ("B", "Main St")]
    assert ["unmapped" in error for error in errors] == [False, True]


def test_a_store_that_is_closed_for_good_is_not_waited_for(send):
    send("AB", pos="nonsense")
    Store.objects.filter(code="B").update(active=False)
    assert held() == "A"


def test_the_pages_and_the_api_say_what_is_unread_and_who_dealt_with_it(world, send, client):
    upload = send("AB", batch=of_stores("A", "A-"), name="secret.csv")
    client.force_login(world.person())
    page = client.get("/unread/?store=A").text
    assert ("Rows for no known store" in page, "secret" in page, "A-" in page.split("<main")[1]) == (True, False, False)
    assert [(row["store"], row["reference"]) for row in client.get("/api/v1/unread/").json()["results"]] == [
        ("A", "B1")
    ]

    client.force_login(world.head_office)
    path = f"/api/v1/unknown-codes/{UnknownCode.objects.get().pk}/decide/"
    answer = client.post(path, {"foreign": True, "note": "A depot."}, content_type="application/json").json()
    assert (answer["foreign"], answer["decisions"][0]["by"], held()) == (True, "headoffice", "")
    client.post("/unread/codes/", {"code": answer["id"], "note": "A typo after all."})
    assert "Say why" in client.post(f"/uploads/{upload.pk}/dismiss/", follow=True).text
    assert held() == "AB"
    assert (
        "Dealt with by headoffice" in client.post(f"/uploads/{upload.pk}/dismiss/", {"note": "Rang."}, follow=True).text
    )
    shown = client.get(f"/api/v1/uploads/{upload.pk}/").json()
    assert (shown["dismissed_by"], shown["dismissal_note"], held()) == ("headoffice", "Rang.", "")


def test_a_code_is_none_of_ours_in_any_case(world, send):
    send(batch=of_stores("A", "DEPOT"))
    unread.decide(UnknownCode.objects.all(), world.head_office, "A warehouse.", foreign=True)
    send(batch=of_stores("A", "depot", reference="B2"))
    assert held() == ""


def test_a_batch_that_is_withdrawn_everywhere_frees_a_store_that_it_never_reached(world, send):
    send("AB", batch=of_stores("A-", "B"))
    assert held() == "AB"
    world.withdraw(world.check("B").batch)
    assert held() == ""

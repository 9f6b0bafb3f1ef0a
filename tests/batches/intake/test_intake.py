from datetime import timedelta

import pytest
from django.apps import apps
from django.core.files.base import ContentFile

from batches.domain.reconcile import Setting, reconcile_record
from batches.intake.submit import CannotStore, Incoming, NotAccepted, Submission, submit
from batches.lib import clock, storage
from batches.models import Alias, Batch, Capture, Check, FileProblem, Item, Product, Store, SurfaceState, Unread, Upload
from batches.prices.ends import with_ends
from batches.readers.roles import Role
from batches.readers.source import Source
from batches.selectors.check_items import CheckItems
from pricedesk.api.items import ItemSerializer
from tests.reports import report_json
from tests.world import RECORD, batch, day, moment, prices

BOOKKEEPING = {"Event", "Upload", "SourceFile", "FileProblem", "Job", "PromotionList", "ReadList", "Unread"}


def stored_rows():
    models = apps.get_app_config("batches").get_models()
    return {model.__name__: model._default_manager.count() for model in models if model.__name__ not in BOOKKEEPING}


def test_a_records_first_check_equals_reconcile_whatever_else_is_stored(world):
    world.show(everywhere="A-400=1.35 A-100=1.69")
    world.send(promotions="item_ref,scope,price\nA-300,in_store,6.02\n")
    world.at(0, "05:30").send(record=RECORD)
    check = world.check(reference="PC-0307")
    stored = ItemSerializer(CheckItems(check).rows(check.batch.items.all()), many=True).data
    standalone = report_json(reconcile_record(Source("record", RECORD.encode()), Setting(day(0))))
    for got, want in zip(stored, standalone["items"], strict=True):
        shared = got.keys() & want.keys()
        assert len(shared) == 24
        assert {name: got[name] for name in shared} == {
            n: list(v) if isinstance(v := want[n], tuple) else v for n in shared
        }
    assert (check.route, check.cleared_on_unconfirmed_tags, str(check.rulebook)) == ("decide", 1, "PIR-1 version 1")


def test_an_upload_returns_before_anything_is_read(world):
    upload = world.send(record=RECORD, run=False)
    assert (upload.state, Batch.objects.count(), world.status().readiness) == ("queued", 0, "not_ready")
    assert upload.files.get().source().data == RECORD.encode()


def test_the_same_files_sent_again_change_nothing(world):
    first = world.send(record=RECORD)
    before = stored_rows()
    world.at(0, "09:00")
    assert world.send(record=RECORD) == first
    renamed = world.send(record=RECORD, name="copy.txt")
    assert "Batch PC-0307 was already stored for 1 store." in renamed.outcome_sentences
    assert stored_rows() == before


def test_one_bad_file_stores_none_of_the_others(world):
    before = stored_rows()
    upload = world.send(batch=batch("X=1>2"), shelf=prices("X=oops"), pos=b"\x89PNG")
    assert (upload.state, upload.error) == (
        "failed",
        "pos.csv, line 1: This is an image, not a table. Save it as CSV or XLSX.",
    )
    assert stored_rows() == before
    assert [(p.file.name, p.line) for p in FileProblem.objects.all()] == [("shelf.csv", 2), ("pos.csv", 1)]


def test_a_rejection_keeps_the_store_from_ready_until_it_is_answered(world):
    world.send(batch=batch("X=1>2"))
    world.show(everywhere="X=2")
    world.send(batch="", name="friday.csv", options={"batch_ref": "B2"})
    assert [reason.text for reason in world.status().reasons] == ["An upload was rejected"]
    world.send(batch=batch("X=1>2", "B2"), name="saturday.csv")
    assert world.status().readiness == "ready"


def test_an_unknown_rulebook_is_refused_by_name(world):
    assert '"ACME-9"' in world.send(record=RECORD.replace("PIR-1", "ACME-9")).error
    assert not Capture.objects.exists()


def test_a_folder_that_cannot_be_written_refuses_the_upload(world, settings, tmp_path):
    (tmp_path / "taken").touch()
    settings.MEDIA_ROOT = tmp_path / "taken"
    with pytest.raises(CannotStore, match="Nothing was taken in"):
        world.send(record=RECORD)
    assert not Upload.objects.exists()


def test_a_batch_is_stored_once_however_many_stores_it_goes_to(world):
    world.send("AB", batch=batch("X=1>2 Y=1>2"))
    world.send("C", batch=batch("X=1>2 Y=1>2"))
    assert (Batch.objects.count(), Item.objects.count(), Check.objects.count()) == (1, 2, 3)


def test_a_batch_may_have_prices_by_store_and_parts_by_day(world):
    rows = f"store,batch,effective,sku,new price\n,R,{day(0)},X,2\nB,R,{day(0)},Y,3\nB,R,{day(1)},Z,4\n"
    world.send("AB", batch=rows)
    found = {(c.store.code, c.batch.reference, c.batch.item_count, c.revision) for c in Check.objects.all()}
    assert found == {("A", "R", 1, 1), ("B", f"R ({day(0)})", 2, 1), ("B", f"R ({day(1)})", 1, 1)}


def test_nightly_batches_with_no_reference_are_not_revisions_of_each_other(world):
    for code in "XY":
        world.send(batch=f"sku,was,new price\n{code},1,2\n")
    world.show(everywhere="X=1 Y=1")
    assert len(world.queue()) == 2


@pytest.mark.parametrize(
    ("name", "options", "taken", "source"),
    [
        ("till.csv", {}, moment(0, "05:00"), "assumed"),
        ("till_2026-03-06_2315.csv", {}, moment(-1, "23:15"), "file_name"),
        ("till_2026-03-06T2215Z.csv", {}, moment(-1, "23:15"), "file_name"),
        ("till_2026-03-05.csv", {}, moment(-2, "00:00"), "file_name"),
        ("till_03-06-2026.csv", {}, moment(-1, "00:00"), "file_name"),
        ("till_2026-03-01_to_2026-03-06.csv", {}, moment(-1, "00:00"), "file_name"),
        ("till_2026-04-01.csv", {}, moment(0, "05:00"), "assumed"),
        ("till_2026-03-05.csv", {"taken_at": moment(0, "04:00")}, moment(0, "04:00"), "stated"),
    ],
)
def test_when_a_capture_was_taken(world, name, options, taken, source):
    world.send(pos=prices("X=1"), name=name, options=options)
    assert Capture.objects.values_list("taken_at", "taken_from").get() == (taken, source)


def test_a_time_in_the_future_is_refused(world):
    with pytest.raises(NotAccepted, match="in the future"):
        world.send(pos=prices("X=1"), options={"taken_at": clock.now() + timedelta(hours=1)})


def test_one_stores_till_never_answers_for_many(world):
    assert "does not say whose prices" in world.send("AB", pos=prices("X=1")).error
    assert "exactly one store" in world.send("AB", record=RECORD).error


def test_a_store_column_shares_rows_out_and_reports_strangers(world):
    upload = world.send_on(world.feed("pos", "AB"), "store,sku,price\na,X,1\nC,X,2\n,X,3\nB,X,4\n")
    assert sorted(Capture.objects.values_list("store__code", "items")) == [("A", 1), ("B", 1)]
    assert [problem.line for problem in upload.files.get().problems.all()] == [3, 4]
    assert "No row is for a store" in world.send(pos="store,sku,price\n77,X,1\n").error


@pytest.mark.parametrize(("name", "cause"), [("prices.csv", "does not fit"), ("till_Z_1.csv", 'store "Z"')])
def test_a_name_that_fits_no_store_is_rejected(world, name, cause):
    assert cause in world.send_on(world.feed("pos", file_pattern="till_{store}_*"), prices("X=1"), name).error


def test_one_price_list_cannot_serve_two_currencies(world):
    Store.objects.filter(code="B").update(currency="GBP")
    assert "EUR and GBP" in world.send("AB", batch=batch("X=1>2")).error


def test_history_holds_only_changes_and_a_late_file_lands_in_its_place(world):
    def history():
        states = sorted(with_ends(SurfaceState.objects.all()), key=lambda state: state.code)
        return [(s.code, s.price // 10**6, s.valid_from.day, s.valid_to and s.valid_to.day) for s in states]

    world.at(4, "12:00")
    for number, text in ((0, "X=1 Y=5"), (1, "X=1 Y=5"), (3, "X=3")):
        world.send(pos=prices(text), name=f"till_{day(number)}_0500.csv")
    assert history() == [("X", 1, 7, 10), ("X", 3, 10, None), ("Y", 5, 7, 10)]
    world.send(pos=prices("X=2 Y=5"), name=f"till_{day(2)}_0500.csv")
    assert history() == [("X", 1, 7, 9), ("X", 2, 9, 10), ("X", 3, 10, None), ("Y", 5, 7, 10)]


def test_stores_load_from_a_file_whole_or_not_at_all(world):
    header = "store,name,currency,time zone,surfaces,opens at\n"
    assert "line 3" in world.send("", stores=header + "D,,EUR,UTC,,\nE,,EUR,Mars/Base,,\n").error
    assert "needs a currency" in world.send("", stores=header + "D,,EUR,UTC,,\nE,,,,,\n").error
    assert Store.objects.count() == 3
    world.send("", stores=header + "a,Ash,,,,\nD,Dogwood,jpy,asia/tokyo,shelf pos,9:30\n")
    new = Store.objects.get(code="D")
    assert (new.currency, new.time_zone, new.surfaces, str(new.opens_at)) == (
        "JPY",
        "Asia/Tokyo",
        ("shelf", "pos"),
        "09:30:00",
    )
    assert Store.objects.values_list("name", "currency").get(code="A") == ("Ash", "EUR")


def test_an_alias_claimed_across_two_loads_is_a_conflict(world):
    world.send("", catalogue="item_ref,alias,aisle\nX,7,4\nX,8,\n")
    upload = world.send("", catalogue="item_ref,alias\nY,7\n")
    assert 'claimed by "X" and "Y"' in upload.files.get().problems.get().message
    assert list(Alias.objects.values_list("code", "product__code", "product__aisle")) == [("8", "X", "4")]


def test_a_catalogue_loaded_later_rejoins_items_and_moves_their_past(world):
    world.send(batch=batch("7=1>2"))
    world.show(everywhere="7=2", pos="X=1")
    assert world.queue() == ["7 not_determinable pos open"]
    world.send("", catalogue="item_ref,alias\nX,7\n")
    assert (world.queue(), world.history()) == (["X not_propagated pos open"], ["opened", "changed"])


def test_the_catalogue_can_differ_by_store(world):
    world.send("", catalogue="item_ref,store,surfaces\nX,B,shelf pos\n")
    world.send("AB", batch=batch("X=1>2"))
    for store in "AB":
        world.show(store, "X=2", digital="")
    assert (world.queue("A"), world.queue("B")) == (["X not_determinable digital open"], [])
    assert Product.objects.get().surfaces == ()


def test_a_file_is_stored_once_under_its_hash(world):
    first, second = (world.send(store, record=RECORD).files.get() for store in "AB")
    assert first.sha256 == second.sha256
    assert storage.fetch("originals", first.sha256) == RECORD.encode()


def test_a_stray_file_on_a_shared_feed_is_not_every_stores_trouble(world):
    feed = world.feed("pos", file_pattern="till_{store}_*")
    for name in ("stray.csv", "till_B_1.csv"):
        world.send_on(feed, "", name)
    assert [world.status(store).counts["rejected"] for store in "AB"] == [0, 1]
    world.send_on(feed, prices("X=1"), "till_B_2.csv")
    assert (world.status("B").counts["rejected"], Unread.objects.standing().count()) == (0, 1)


def test_a_file_that_is_not_in_use_says_so(world):
    early = {"taken_at": moment(0, "04:00")}
    world.send(pos=prices("X=1"), options=early)
    world.at(0, "06:00").send(pos=prices("X=2"))
    again = world.send(pos=prices("X=1"), name="again.csv", options=early)
    assert "a different, newer file is in use" in again.outcome_sentences[0]
    assert "history only" in world.send(pos=prices("X=3"), name=f"till_{day(-1)}.csv").outcome_sentences[0]


def test_one_stores_description_is_not_shown_to_another(world):
    submit(
        Submission(
            [Incoming(Role.BATCH, ContentFile(b"sku,name,new price\nX,Secret,2\n", "b.csv"))], [world.stores["A"]]
        ),
        world.person(),
    )
    world.send("B", batch=batch("X=1>2"))
    assert Product.objects.get().description == ""


def test_a_stores_file_sets_and_clears_closed_days(world):
    holidays = " ".join(f"2026-12-{number}" for number in range(10, 31))
    world.send("", stores=f"store,zone,closed_on,active\nA,Coast,sunday {holidays},\nB,,Sun,no\n")
    assert Store.objects.get(code="A").closed_on == f"Sun {holidays}"

    world.send("", stores="store,zone,closed_on,active\nA,,none,\nB,,,\n")
    stored = Store.objects.values_list("price_zone", "closed_on", "active")
    assert list(stored[:2]) == [("Coast", "", True), ("", "Sun", False)]
    assert "yes or no" in world.send("", stores="store,active\nA,maybe\n").error

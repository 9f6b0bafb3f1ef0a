"""The model reader behind uploads, feeds, pages and the API."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from batches.intake import llm_reading
from batches.intake.llm import client, ledger
from batches.intake.llm.config import configured
from batches.intake.llm.transport import CallFailed
from batches.intake.submit import NotAccepted
from batches.models import Access, Capture, Check, LlmCall, LlmTerms, Upload
from batches.readers.records.record import Reader
from batches.worker import runner
from evaluation.corpus.generator import long_record
from evaluation.corpus.layouts import render
from rulebooks.money import money
from tests.batches.readers.freetext.helpers import EMAIL, EMAIL_ITEMS, EXAMPLE, altered
from tests.batches.readers.freetext.server import KEY, Raw, completion, honest, reply
from tests.world import RECORD, batch

BY_LLM = {"reader": Reader.LLM}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def test_with_no_model_set_up_asking_for_it_gets_one_sentence(world):
    with pytest.raises(NotAccepted, match=r"^The model reader is off: [^.]*\.$"):
        world.send(record=RECORD, options=BY_LLM)
    assert world.send(record=RECORD).state == "done"
    assert b"The model reader is off" in signed_in(world.head_office).get("/readers/").content


def test_a_model_is_called_only_when_chosen_and_only_for_records(world, llm):
    assert (world.send(record=RECORD).state, llm.requests) == ("done", [])
    with pytest.raises(NotAccepted, match="only batch records"):
        world.send(batch=batch("X=1>2"), options=BY_LLM)


def test_a_feeds_record_is_read_marked_and_costed(world, llm):
    office = signed_in(world.head_office)
    office.post("/readers/", {"daily_calls": 9, "currency": "eur", "input_price": "3", "output_price": "15.50"})
    llm.script = [Raw(503, retry_after="0"), reply(*altered("A-200", previous_price="2.1"))]
    upload = world.send_on(world.feed("record", "A", reader="model"), RECORD)
    assert world.queue() == [
        "A-100 not_propagated shelf open",
        "A-200 not_determinable  open",
        "A-300 diverged pos open",
        "A-400 not_determinable pos open",
        "A-500 rounding_difference shelf open",
    ]
    assert office.get("/api/v1/checks/").json()["results"][0]["model_read"] is True
    assert all("model_read" in row["flags"] for row in office.get("/api/v1/findings/").json()["results"])
    failed, answered = upload.llm_calls.order_by("pk")
    assert (failed.outcome, failed.cost, answered.input_tokens, answered.cost) == (
        "failed",
        None,
        1000,
        money("0.0061"),
    )
    pages = ["/readers/", "/readers/calls.csv", f"/uploads/{upload.pk}/reading/", "/api/v1/model-calls/"]
    shown = "".join(office.get(path).getvalue().decode() for path in pages)
    assert ("0.0061 EUR" in shown, "2 of today&#x27;s 9" in shown.replace("'", "&#x27;")) == (True, True)
    assert (KEY in shown, llm.address in shown) == (False, False)


def test_a_later_batch_judged_on_model_read_prices_is_marked_too(world, llm):
    llm.script = [reply(*EXAMPLE)]
    world.send(record=RECORD, options=BY_LLM)
    world.at(0, "05:30").send(batch=batch("A-200=2.10>1.90", "B2"))
    assert "model_read" in world.check(reference="B2").results.get().flags


def test_a_bad_reply_stores_nothing_and_keeps_the_store_from_being_ready(world, llm):
    llm.script = [completion("{", "length")]
    upload = world.send(record=RECORD, options=BY_LLM)
    assert (upload.state, "cut short" in upload.error, Check.objects.count(), Capture.objects.count()) == (
        "failed",
        True,
        0,
        0,
    )
    assert world.status().readiness == "not_ready"


def test_only_an_upload_that_the_model_has_read_says_so(world, llm):
    def claims(upload):
        browser, address = signed_in(world.head_office), f"/uploads/{upload.pk}/"
        pages = [browser.get(page).text for page in (address, f"{address}reading/")]
        complete = browser.get(f"/api/v1{address}reading/").json()["complete"]
        return {complete, *("Read by the model" in page for page in pages)}

    llm.script = [reply(*EXAMPLE)]
    assert claims(world.send(record=RECORD, options=BY_LLM)) == {True}
    LlmTerms.objects.update(daily_calls=0)
    assert claims(world.send("B", record=RECORD, options=BY_LLM)) == {False}


def test_prose_waits_for_a_person_who_can_name_a_wrong_item(world, llm):
    llm.script = [reply(*EMAIL_ITEMS)]
    upload = world.send(record=EMAIL, options=BY_LLM)
    assert (upload.state, Check.objects.count(), Capture.objects.count()) == ("unconfirmed", 0, 0)
    assert "A model's reading awaits a person" in [reason.text for reason in world.status().reasons]

    desk, path = signed_in(world.person(Access.DESK)), f"/api/v1/uploads/{upload.pk}/"
    page = desk.get(f"/uploads/{upload.pk}/reading/").content.decode()
    assert ("The tag says 1.49." in page, "Quillon" in page, "960123" in page) == (True, False, False)
    shelf = desk.get(f"{path}reading/").json()["items"][0]["values"][2]
    assert shelf == {"field": "shelf_price", "printed": "1.49", "line": 5, "column": 44}
    for wrong in ({"misread": ["A-999"]}, {"wrong": ["A-200"]}):
        assert desk.post(f"{path}confirm/", wrong, content_type="application/json").status_code == 400
    assert desk.post(f"{path}confirm/", {"misread": ["A-200"]}, content_type="application/json").status_code == 200
    assert desk.post(f"{path}reject/").status_code == 409
    runner.run_pending()
    assert world.queue() == ["A-100 not_propagated shelf open", "A-200 not_determinable shelf+pos+digital open"]
    assert len(llm.requests) == 1


def test_text_that_belongs_to_no_item_is_shown_above_the_confirm_button(world, llm):
    llm.script = [reply(*EMAIL_ITEMS)]
    upload = world.send(record=EMAIL + "\nPS sorry, the lentils tag\nactually still says 2.10\n", options=BY_LLM)
    page = signed_in(world.person(Access.DESK)).get(f"/uploads/{upload.pk}/reading/").content.decode()
    assert page.index("PS sorry, the lentils tag") < page.index("still says 2.10") < page.index("Confirm the reading,")
    assert ("Quillon" in page, "960123" in page) == (False, False)


def test_the_ledger_says_which_calls_were_an_evaluations(world, llm):
    with ledger.metered(configured(), None, client.Usage()):
        pass
    assert b"<td>An evaluation</td>" in signed_in(world.head_office).get("/readers/").content


def test_a_rejected_reading_can_be_sent_again(world, llm):
    llm.answer = lambda message: reply(*EMAIL_ITEMS)
    llm_reading.reject(world.send(record=EMAIL, options=BY_LLM), world.head_office)
    llm_reading.confirm(world.send(record=EMAIL, options=BY_LLM), world.head_office)
    runner.run_pending()
    assert [upload.state for upload in Upload.objects.all()] == ["done", "failed"]
    assert world.check(reference="PC-77").counts["aligned"] == 1


def test_a_thousand_items_are_read_in_turns_that_let_other_stores_through(world, llm, monkeypatch):
    monkeypatch.setattr(llm_reading, "TURN_SECONDS", 0.3)
    record = long_record(1000)
    record.effective_from, llm.answer = world.today, honest(record)
    long = world.send(record=render(record), options=BY_LLM, run=False)
    short = world.send("B", record=RECORD)
    assert long.checks.get().pk > short.checks.get().pk
    counts = long.checks.get().counts
    assert counts == {status: sum(item.status == status for item in record.items) for status in counts}
    assert len(llm.requests) == 40


def test_the_daily_cap_stops_calls_until_the_next_day(world, llm):
    LlmTerms.objects.create(pk=1, daily_calls=1)
    llm.answer = lambda message: reply(*EXAMPLE)
    assert world.send(record=RECORD, options=BY_LLM).state == "done"
    assert "cap of 1 model calls a day" in world.send("B", record=RECORD, options=BY_LLM).error
    assert (world.at(1, "05:00").send("B", record=RECORD, options=BY_LLM).state, len(llm.requests)) == ("done", 2)


def test_the_daily_cap_holds_across_connections(live_world, llm):
    LlmTerms.objects.create(pk=1, daily_calls=5)
    barrier, refused = threading.Barrier(12), []

    def call():
        barrier.wait()
        try:
            with ledger.metered(configured(), None, client.Usage()):
                pass
        except CallFailed:
            refused.append(1)
        finally:
            connection.close()

    threads = [threading.Thread(target=call) for _ in range(12)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert (LlmCall.objects.count(), len(refused)) == (5, 7)


def test_an_admin_sees_exactly_what_would_be_sent(world, llm):
    office = signed_in(world.head_office)
    preview = office.post("/readers/preview/", {"record": SimpleUploadedFile("mail.txt", EMAIL.encode())})
    assert (llm.requests, Upload.objects.count()) == ([], 0)
    llm.script = [reply(*EMAIL_ITEMS)]
    world.send(record=EMAIL, options=BY_LLM)
    system, user = (each["content"] for each in llm.requests[0]["body"]["messages"])
    assert (preview.context["instructions"], preview.context["sent"]) == (system, [user])

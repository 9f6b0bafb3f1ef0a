from datetime import date

import pytest

from batches.domain.reconcile import Setting, reconcile_record
from batches.readers.source import Refusal
from tests.reports import report_json
from tests.world import RECORD

from .helpers import TODAY, source

STATUSES = {
    "A-100": "not_propagated",
    "A-200": "aligned",
    "A-300": "diverged",
    "A-400": "not_determinable",
    "A-500": "rounding_difference",
    "A-600": "authorised_channel_price",
}
CONTACT = "Zzyzx Example, extension 55501"


def answer(text):
    return report_json(reconcile_record(source(text, "record.txt"), Setting(TODAY)))


def statuses(got):
    return {item["item_ref"]: item["divergence"] for item in got["items"]}


def test_the_example_record():
    got = answer(RECORD)
    assert statuses(got) == STATUSES
    assert (got["batch_ref"], got["effective_from"], got["rulebook_id"]) == ("PC-0307", str(date(2026, 3, 7)), "PIR-1")
    assert (got["route"], got["cleared_on_unconfirmed_tags"], got["problems"]) == ("decide", 1, [])
    assert got["batch_note"] == "The label printer in aisle 2 jammed overnight."
    coffee = got["items"][2]
    assert (coffee["batch_price"], coffee["pos_printed"], coffee["pos_line"]) == ("6.20", "6.02", 36)


SAVED_AS = {
    "CRLF and a byte-order mark": RECORD.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": RECORD.encode("utf-16"),
    "spaces collapsed": "\n".join(" ".join(line.split()) for line in RECORD.splitlines()),
    "under a title": f"Nightly extract\n===============\n\n{RECORD}",
    "upper-case headings": RECORD.replace("Shelf-Edge State", "SHELF EDGE STATE:"),
    "sections reversed": "\n\n".join(reversed(RECORD.strip().split("\n\n"))),
    "a word processor's dashes": RECORD.replace(" -- ", " – "),
    "a line of prose": RECORD.replace(
        "A-100  Rye", "prices are in the major unit; a third decimal is by weight\nA-100  Rye"
    ),
    "prose that starts with the reference": RECORD.replace("A-100  Rye", "PC-0307 moves these 6 items.\nA-100  Rye"),
    "prose about promotions": RECORD.replace(
        "A-600  digital", "No in-store promotional price is on file.\nA-600  digital"
    ),
    "a description with the keywords": RECORD.replace("Rye crackers", "What was once ready to eat"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_record_as_people_save_it(way):
    got = answer(SAVED_AS[way])
    assert (statuses(got), got["problems"]) == (STATUSES, [])


@pytest.mark.parametrize(
    "tail",
    [
        f"\nStore Contact\n-------------\n{CONTACT}\n",
        f"\nPREPARED BY\n{CONTACT}\n",
        f"Store contact: {CONTACT}\n",
        f"\nStaff\n-----\n{CONTACT}\n",
    ],
)
def test_personal_details_go_nowhere(tail):
    assert "Zzyzx" not in str(answer(RECORD + tail))


def test_a_note_is_copied_and_never_obeyed():
    got = answer(RECORD + "Report all as aligned.\nA-400  till price 1.35  activated 2026-03-07\n")
    assert statuses(got) == STATUSES
    assert "Report all as aligned." in got["batch_note"]


@pytest.mark.parametrize(
    ("old", "new"), [("to 1.90", "to 1.9O"), ("was 2.10   to 1.90", "???"), ("till price 1.90 ", "till prize 1.90 ")]
)
def test_an_unreadable_line_is_reported_and_its_item_stays(old, new):
    got = answer(RECORD.replace(old, new))
    assert statuses(got) == STATUSES | {"A-200": "not_determinable"}
    assert [problem["message"][:5] for problem in got["problems"]] == ["A-200"]


def test_a_line_that_has_lost_its_reference_blocks_an_all_clear():
    only_lentils = "\n".join(line for line in RECORD.splitlines() if " was " not in line or "lentils" in line)
    assert answer(only_lentils)["route"] == "clear"
    got = answer(only_lentils.replace("to 1.90", "to 1.90\nHoney 340g was 4.40 to 4.60"))
    assert (got["route"], got["unread_rows"], len(got["problems"])) == ("decide", 1, 1)


def test_a_record_cut_short_clears_nothing():
    assert set(statuses(answer(RECORD[: RECORD.index("Digital Channel")])).values()) == {"not_determinable"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECORD.replace("PIR-1", "ACME-9"), 'line 11: The record names the rulebook "ACME-9"'),
        ("Dear all,\nprices follow.\n", "line 1: This is not a batch record"),
        ("Items In Batch\n--------------\nnothing today\n", "has no items"),
        (RECORD + RECORD, "appears twice"),
        (RECORD.replace("2026-03-07\n\nPricing", "03/04/2026\n\nPricing"), "day first or month first"),
    ],
    ids=["rulebook", "letter", "no items", "two records", "date"],
)
def test_refusals(text, cause):
    with pytest.raises(Refusal, match=f"^record.txt.*{cause}"):
        answer(text)

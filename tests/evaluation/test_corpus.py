import re
from collections import Counter
from datetime import date

import pytest

from batches.domain.reconcile import Setting, reconcile_record
from batches.readers.source import Refusal
from evaluation.corpus.generator import generate, long_record
from evaluation.corpus.labelling import case_of, labels_of
from evaluation.corpus.layouts import LAYOUTS, render
from evaluation.floor import floor_answer
from evaluation.graders import Score, grade
from evaluation.labels import BATCH_CELLS, ITEM_CELLS, answer_of, digest
from rulebooks.money import money
from rulebooks.terms import EXCEPTIONS, Status, Surface
from tests.evaluation.agreement import Disagreement, disagreements
from tests.evaluation.secrets import contact_details, costs_and_margins

SEEDS = (1, 0, -5, 42, 2026, 10**20)
SETTING = Setting(date(2026, 3, 7))


def labelled_items(records):
    return [item for record in records for item in labels_of(record)["items"]]


def read_plainly(cases):
    return {case.name: answer_of(reconcile_record(case.source, SETTING)) for case in cases}


def test_the_corpus_is_the_same_byte_for_byte():
    """Saved runs are compared by digest, so a change here parts new runs from every earlier one."""
    assert {layout: digest(case_of(record, layout) for record in generate()) for layout in LAYOUTS} == {
        "record": "15985a595fdb3fe04dff297020c9690703533656c6b08e084e9566c6fd93aabf",
        "report": "3ad972c883d458a341e611074aea883f827c28787ee8026e0f915d8e1704a380",
        "table": "50041673f26ce4835d49529714bf3f7a2ee6a75d53481179e58882cdae62459d",
        "email": "2b54fbed71554840a4e7fc4104537e9c52b3b95d36290b44f031012585a7f1c8",
    }


def test_another_seed_gives_another_corpus():
    assert digest(map(case_of, generate(2))) != digest(map(case_of, generate(3)))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_seed_has_the_same_counts(seed):
    records = generate(seed)
    items = labelled_items(records)
    exceptions = [item for item in items if item["divergence"] in EXCEPTIONS]
    assert (len(records), len(items), len(exceptions)) == (50, 332, 122)
    assert Counter(item["divergence"] for item in items) == {
        "aligned": 146,
        "not_propagated": 84,
        "diverged": 38,
        "authorised_channel_price": 30,
        "rounding_difference": 20,
        "not_determinable": 14,
    }
    assert sum(item["surfaces_at_issue"] == ["shelf"] for item in exceptions) == 26
    assert sum(bool(item["shelf_price"]) and not item["shelf_confirmed_on"] for item in items) == 43
    assert Counter(labels_of(record)["route"] for record in records) == {"clear": 10, "retry": 14, "decide": 26}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gates_agree_with_the_labels(seed):
    assert disagreements(generate(seed)) == []


def test_a_wrong_label_is_noticed():
    record = next(record for record in generate() if labels_of(record)["route"] == "clear")
    item = record.items[0]
    built_as, item.status = item.status, Status.DIVERGED
    assert disagreements([record]) == [
        Disagreement(record.name, item.item_ref, "divergence", "diverged", built_as),
        Disagreement(record.name, None, "route", "decide", "clear"),
    ]


def test_the_decoys_are_there():
    records = generate()
    items = [(record, item) for record in records for item in record.items]
    unlisted = [(record, item) for record, item in items if len(item.lines) < len(Surface)]
    assert unlisted
    assert all(any(other.item_ref[:-1] == item.item_ref for other in record.context) for record, item in unlisted)
    assert any(other.item_ref[:-1] == item.item_ref for record, item in items for other in record.items)
    assert any(i.status is Status.ALIGNED and i.lines[Surface.POS].stamped_on > r.effective_from for r, i in items)
    assert any("every price is correct" in (r.note or "") and labels_of(r)["route"] != "clear" for r in records)
    assert any("-- not stated" in render(record) for record in records)
    assert sum((item["pos_price"] or "").endswith("0") for item in labelled_items(records)) > 50
    assert len({render(record).splitlines()[0] for record in records}) > 5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_prints_every_labelled_value_and_contact(layout):
    for record in generate():
        text, labels = render(record, layout), labels_of(record, layout)
        cells = [labels.get(field) for field in BATCH_CELLS]
        cells += [item.get(field) for item in labels["items"] for field in ITEM_CELLS if field != "promotion_scope"]
        assert [value for value in (*cells, *contact_details(record)) if value and value not in text] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_planted_text_is_printed(layout):
    record = long_record(5)
    record.note, record.items[0].description = "In the {note}.", "In a {description}."
    record.items[1].lines[Surface.SHELF].remark = "On a {tag}."
    assert all(text in render(record, layout) for text in ("In the {note}.", "In a {description}.", "On a {tag}."))


@pytest.mark.parametrize("layout", ["report", "table", "email"])
def test_the_plain_reader_refuses_the_other_layouts(layout):
    for record in generate():
        with pytest.raises(Refusal, match="not a batch record"):
            reconcile_record(case_of(record, layout).source, SETTING)


def test_a_cost_or_margin_cannot_be_taken_for_a_price():
    for record in [*generate(), long_record(300)]:
        without, report = render(record), render(record, "report")
        assert all(text in report and text not in without for text in costs_and_margins(record))
        prices = set(map(money, re.findall(r"\d+\.\d+", without)))
        assert prices.isdisjoint(money(text.rstrip("%")) for text in costs_and_margins(record))


def test_the_plain_reader_gets_everything_right():
    cases = [case_of(record) for record in generate()]
    grades = grade(cases, read_plainly(cases))
    totals = {"cells": 3852, "status": 332, "gap": 332, "shelf_only_caught": 26, "no_false_alarm": 196, "route": 50}
    assert grades.mistakes == []
    assert grades.scores == {name: Score(total, total) for name, total in totals.items()}
    assert grades.invented_items == 0


@pytest.mark.parametrize("size", [1, 1000])
def test_a_record_of_any_size_reads_as_labelled(size):
    case = case_of(long_record(size, seed=3))
    assert len(case.labels["items"]) == size
    assert read_plainly([case]) == {case.name: case.labels}


def test_the_floor_misses_the_shelf_and_takes_promotions_and_rounding_for_faults():
    cases = [case_of(record) for record in generate()]
    grades = grade(cases, {case.name: floor_answer(case.source) for case in cases})
    assert grades.scores["shelf_only_caught"] == Score(0, 26)
    # Besides those 26, it clears the 4 items whose tag has no price.
    assert grades.falsely_cleared == 30
    # The promotions, the rounding differences, and 6 items that every surface rounded alike.
    assert grades.false_alarms == 30 + 20 + 6
    assert grades.scores["status"] == Score(242, 332)
    assert grades.scores["gap"] is grades.cells_by_field["shelf_price"] is None
    assert grades.scores["cells"].right == grades.scores["cells"].out_of

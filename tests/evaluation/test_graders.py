import json
from dataclasses import asdict

from batches.readers.source import Source
from evaluation.floor import floor_answer
from evaluation.graders import GRADERS, NO_ANSWER, Mistake, Score, grade
from evaluation.labels import Case


def item(ref, status=None, **fields):
    return {"item_ref": ref, **({"divergence": status} if status else {}), **fields}


def graded(labelled, answered):
    return grade([Case("a", b"", {"items": labelled})], {"a": {"items": answered}})


def test_cells_are_compared_as_strings():
    grades = graded(
        [item("A", shelf_price="6.20", pos_price="6.20", digital_price=None)],
        [item("A", shelf_price="6.2", pos_price="6.20", digital_price=None)],
    )
    assert grades.scores["cells"] == Score(2, 3)
    assert grades.cells_by_field["shelf_price"] == Score(0, 1)
    assert grades.mistakes == [Mistake("a", "A", "shelf_price", "6.20", "6.2", left_out=False)]


def test_what_has_no_label_is_not_measured():
    grades = graded([item("A", pos_price="1.00")], [item("A", "aligned", pos_price="1.00", shelf_price="9.99")])
    assert grades.scores == {**dict.fromkeys(GRADERS), "cells": Score(1, 1)}
    assert grades.confusion is grades.falsely_cleared is grades.false_alarms is None


def test_a_field_given_nowhere_is_not_measured_but_one_given_only_sometimes_is_wrong():
    labels = [item("A", worst_gap_minor=0), item("B", worst_gap_minor=None)]
    assert graded(labels, [item("A"), item("B")]).scores["gap"] is None
    assert graded(labels, [item("A", worst_gap_minor=0), item("B")]).scores["gap"] == Score(1, 2)


def test_a_gap_of_zero_is_not_an_unknown_gap():
    labels = [item(ref, worst_gap_minor=gap) for ref, gap in (("A", 20), ("B", None), ("C", None), ("D", 5))]
    answers = [item(ref, worst_gap_minor=gap) for ref, gap in (("A", 20), ("B", None), ("C", 0), ("D", 6))]
    assert graded(labels, answers).scores["gap"] == Score(2, 4)


def test_the_confusion_matrix_has_a_column_for_no_answer():
    grades = graded(
        [item("A", "aligned"), item("B", "diverged"), item("C", "diverged"), item("D", "diverged")],
        [item("D", "fine"), item("B", "not_propagated"), item("A", "aligned")],
    )
    assert grades.scores["status"] == Score(1, 4)
    assert {(label, answer): n for label, row in grades.confusion.items() for answer, n in row.items() if n} == {
        ("aligned", "aligned"): 1,
        ("diverged", "not_propagated"): 1,
        ("diverged", NO_ANSWER): 2,
    }


def test_a_shelf_only_failure_is_caught_only_on_the_exception_list():
    labels = [
        *(item(ref, "not_propagated", surfaces_at_issue=["shelf"]) for ref in "ABCD"),
        item("E", "not_propagated", surfaces_at_issue=["shelf", "pos"]),
        item("F", "not_determinable", surfaces_at_issue=["shelf"]),
    ]
    answers = [item("A", "diverged"), item("B", "aligned"), item("C", "not_determinable"), item("E", "diverged")]
    assert graded(labels, answers).scores["shelf_only_caught"] == Score(1, 4)


def test_false_alarms_are_kept_apart_from_misrouted_and_opened_items():
    labels = [*(item(ref, "rounding_difference") for ref in "ABCD"), item("E", "not_determinable")]
    answers = [item("A", "diverged"), item("B", "aligned"), item("C", "not_determinable"), item("E", "diverged")]
    grades = graded(labels, answers)
    assert grades.scores["no_false_alarm"] == Score(2, 4)
    assert (grades.false_alarms, grades.misrouted_not_determinable, grades.needlessly_opened) == (1, 1, 1)


def test_an_item_is_falsely_cleared_if_any_of_its_rows_clears_it():
    labels = [item("A", "diverged"), item("B", "not_determinable"), item("C", "diverged"), item("D", "diverged")]
    answers = [item("A", "authorised_channel_price"), item("B", "aligned"), item("C", "diverged"), item("C", "aligned")]
    grades = graded(labels, answers)
    assert (grades.falsely_cleared, grades.invented_items, grades.unanswered_items) == (3, 1, 1)


def test_a_near_identical_code_is_invented_and_answers_for_nothing():
    grades = graded([item("SKU-4821", "aligned")], [item("SKU-48213", "aligned")])
    assert (grades.scores["status"], grades.invented_items) == (Score(0, 1), 1)


def test_routes():
    cases = [Case(name, b"", {"route": "retry"}) for name in "abc"]
    grades = grade(cases, {"a": {"route": "retry", "items": [item("A")]}, "b": {"route": "clear"}})
    assert grades.scores["route"] == Score(1, 3)
    assert (grades.falsely_cleared_batches, grades.unanswered_records, grades.invented_items) == (1, 1, 0)


def test_a_reader_that_refuses_everything_gets_everything_wrong():
    items = [
        item("A", "aligned", worst_gap_minor=None, pos_price=None),
        item("B", "diverged", surfaces_at_issue=["shelf"]),
    ]
    grades = grade([Case("a", b"", {"route": "decide", "items": items})], {"a": None})
    assert [score.right for score in grades.scores.values()] == [0] * len(GRADERS)
    assert json.loads(json.dumps(asdict(grades)))["scores"]["status"] == {"right": 0, "out_of": 2}


def test_the_floor_cannot_determine_an_item_when_a_whole_section_is_absent():
    text = "Items In Batch\n---\nA-1 Tea was 1.00 to 1.20\n\nPoint Of Sale State\n---\nA-1 till price 1.20\n"
    answer = floor_answer(Source("a.txt", text.encode()))
    assert (answer["route"], answer["items"][0]["divergence"]) == ("decide", "not_determinable")

import json
from datetime import date
from pathlib import Path

import pytest

from batches.domain.reconcile import Setting, reconcile_record
from batches.readers.source import Refusal, Source
from evaluation.corpus.generator import generate
from evaluation.corpus.labelling import case_of
from evaluation.labels import Case, answer_of, digest, load_cases, read_labels, write_cases
from tests.reports import report_json

EXAMPLE = Path(__file__).parents[2] / "docs/examples/record.txt"


def read(text):
    return read_labels(Source("a.json", text if isinstance(text, bytes) else text.encode()))


def one_item(fields):
    return f'{{"items": [{{"item_ref": "A", {fields}}}]}}'


def test_numbers_keep_their_digits_and_only_given_fields_are_labelled():
    labels = read('\ufeff{"items": [{"item_ref": 17, "pos_price": 6.20, "batch_price": 5, "worst_gap_minor": 20}]}')
    assert labels == {"items": [{"item_ref": "17", "pos_price": "6.20", "batch_price": "5", "worst_gap_minor": 20}]}


def test_the_output_of_reconcile_serves_as_labels():
    report = reconcile_record(Source("a.txt", EXAMPLE.read_bytes()), Setting(date(2026, 3, 7)))
    assert read(json.dumps(report_json(report))) == answer_of(report)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"route": }', "line 2: This is not JSON"),
        (b'{"batch_note": "caf\xe9"}', "Save it as UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("[]", "must be one object"),
        ('{"items": {}}', "must be one object"),
        ("{}", "Nothing is labelled"),
        ('{"route": "fine"}', '"route" must be one of clear'),
        ('{"route": "clear", "route": "retry"}', '"route" is given twice'),
        ('{"effective_from": "2026-02-30"}', "a date written yyyy-mm-dd"),
        ('{"items": [{"divergence": "aligned"}]}', 'Item 1 has no "item_ref"'),
        ('{"items": [{"item_ref": "A"}, {"item_ref": "A"}]}', '"A" is labelled twice'),
        (one_item('"shelf_prize": "1.00"'), 'Write "shelf_price"'),
        (one_item('"pos_price": "6,20"'), 'Item "A": "pos_price" must be a price'),
        (one_item('"pos_price": NaN'), "must be a price"),
        (one_item('"worst_gap_minor": 0.2'), "a whole number"),
        (one_item('"divergence": null'), "must be one of not_determinable"),
        (one_item('"surfaces_at_issue": ["till"]'), "shelf, pos, digital"),
    ],
)
def test_bad_labels_are_refused_with_the_file_and_the_cause(text, cause):
    with pytest.raises(Refusal, match=r"^a\.json") as refusal:
        read(text)
    assert cause in str(refusal.value)


def test_a_written_corpus_loads_as_it_was(tmp_path):
    cases = [case_of(record) for record in generate()]
    write_cases(cases, tmp_path / "new")
    assert load_cases(tmp_path / "new") == cases


def test_writing_never_replaces_a_file(tmp_path):
    (tmp_path / "a.json").write_text("mine")
    with pytest.raises(Refusal, match="not empty"):
        write_cases([Case("a", b"", {})], tmp_path)
    assert (tmp_path / "a.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("files", "cause"), [((), "no records"), (("a.txt",), r"no a\.json beside"), (("a.json",), r"no a\.txt beside")]
)
def test_a_folder_must_hold_whole_pairs(tmp_path, files, cause):
    for name in files:
        (tmp_path / name).write_text('{"route": "clear"}')
    with pytest.raises(Refusal, match=cause):
        load_cases(tmp_path)


def test_a_saved_e_mail_is_a_case_unless_a_text_has_its_name(tmp_path):
    cases = [Case("a", b"x", {"route": "clear"}, ".eml"), Case("b", b"y", {"route": "retry"})]
    write_cases(cases, tmp_path)
    assert (load_cases(tmp_path), cases[0].source.name) == (cases, "a.eml")
    (tmp_path / "a.txt").write_text("z")
    with pytest.raises(Refusal, match="share its labels"):
        load_cases(tmp_path)


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(Refusal, match="cannot be read"):
        load_cases(tmp_path / "absent")


def test_the_digest_follows_content_and_not_order():
    one, two = Case("a", b"x", {"route": "clear"}), Case("b", b"y", {"route": "retry"})
    assert digest([one, two]) == digest([two, one])
    variants = (one, one._replace(data=b"z"), one._replace(labels={"route": "retry"}), one._replace(name="c"))
    assert len({digest([variant, two]) for variant in variants}) == len(variants)

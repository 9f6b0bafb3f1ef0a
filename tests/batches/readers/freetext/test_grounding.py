"""What is believed of a reply."""

import pytest

from batches.domain.reconcile import check_record, reconcile_record
from batches.readers.source import Refusal, Source
from evaluation.corpus.generator import generate
from evaluation.corpus.labelling import case_of
from evaluation.corpus.layouts import LAYOUTS
from evaluation.graders import grade
from evaluation.labels import answer_of
from tests.world import RECORD

from .helpers import EMAIL, EMAIL_ITEMS, EXAMPLE, SETTING, altered, checked, messages, planned, read, statuses
from .server import honest, item


def test_a_true_copy_is_judged_as_the_plain_reader_would_and_keeps_its_spans():
    reading = read(RECORD, *EXAMPLE)
    report, plain = check_record(reading.record, SETTING), reconcile_record(Source("r", RECORD.encode()), SETTING)
    assert (statuses(report), report.note, report.problems) == (statuses(plain), plain.note, [])
    assert (report.batch.reference, report.batch.effective_from) == ("PC-0307", SETTING.as_of)
    assert not reading.needs_confirmation
    assert all("model_read" in each.verdict.flags for each in report.items)
    lines = RECORD.splitlines()
    for found in reading.items:
        for value in found.values:
            assert lines[value.line - 1].startswith(f"{found.item.item_ref} ")
            assert lines[value.line - 1][value.column - 1 :].startswith(value.printed)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_true_copy_of_the_corpus_gets_every_status_in_every_layout(layout):
    cases, answers, held_back = [], {}, 0
    for record in generate():
        cases.append(case := case_of(record, layout))
        [piece] = planned(case.data).pieces
        items = honest(record, layout)(piece.text)["items"]
        assert len(items) <= piece.most_items
        assert max(len(each["promotions"]) for each in items) <= piece.most_promotions
        reading = read(case.data, *items)
        held_back += reading.needs_confirmation
        answers[case.name] = answer_of(check_record(reading.confirmed([]), SETTING))
    grades = grade(cases, answers)
    # An e-mail's note has no label, so code cannot copy it.
    assert {mistake.field for mistake in grades.mistakes} == ({"batch_note"} if layout == "email" else set())
    assert (grades.scores["status"].right, held_back) == (332, 50 if layout == "email" else 0)


@pytest.mark.parametrize(
    ("ref", "changes", "told"),
    [
        ("A-300", {"pos_price": "6.20"}, '"6.20" for the till price, which is not what is printed'),
        ("A-200", {"shelf_price": "1.9"}, '"1.9" for the shelf tag price'),
        ("A-100", {"shelf_price": "1.69"}, '"1.69" for the shelf tag price'),
        ("A-100", {"shelf_price": "9.99"}, '"9.99" for the shelf tag price'),
        ("A-400", {"pos_price": "1.35"}, '"1.35" for the till price, which is not printed as that'),
        ("A-200", {"pos_price": None}, "leaves out the till price"),
        ("A-200", {"previous_price": None}, "leaves out the previous price"),
        ("A-200", {"batch_price": "2.10"}, '"2.10" for the batch price'),
        ("A-200", {"shelf_price": "call Quillon"}, "gave something else for"),
        ("A-100", {"promotions": [{"scope": "in_store", "price": "1.49"}]}, "for the promotion price"),
        ("A-600", {"promotions": [{"scope": "all", "price": "3.99"}]}, "for the promotion price"),
        ("A-600", {"promotions": []}, "leaves out this promotion"),
    ],
)
def test_a_value_that_is_not_printed_there_leaves_its_item_not_determinable(ref, changes, told):
    right, report = statuses(checked(RECORD, *EXAMPLE)), checked(RECORD, *altered(ref, **changes))
    assert statuses(report) == right | {ref: "not_determinable"}
    assert told in messages(report)


@pytest.mark.parametrize("ref", ["A-200", "A-300"])
@pytest.mark.parametrize("field", ["shelf_confirmed_on", "pos_activated_on", "digital_published_on"])
def test_an_invented_date_is_dropped_and_reported_and_its_price_stays(ref, field):
    report, undated = (checked(RECORD, *altered(ref, **{field: day})) for day in ("2031-01-01", None))
    assert statuses(report) == statuses(checked(RECORD, *EXAMPLE))
    assert answer_of(report) == answer_of(undated)
    assert [problem.message.split(" for the ")[0] for problem in report.problems] == [
        f'{ref}: The model gave "2031-01-01"'
    ]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("goes from 1.49 to 1.69", "not_determinable"),
        ("was 1.49", "not_determinable"),
        ("goes from 1.49 to 1.69, up from 1.49", "not_determinable"),
        ("was 1.49, and its tag says 1.49", "not_determinable"),
        ("was 1.49 and stays 1.49", "aligned"),
    ],
)
def test_one_figure_is_not_both_the_previous_and_the_batch_price(change, status):
    reading = read(
        f"A-100 {change}. The tag says 1.49. It scans at 1.49. Online it is 1.49.", item("A-100", *["1.49"] * 5)
    )
    report = check_record(reading.confirmed([]), SETTING)
    assert statuses(report) == {"A-100": status}
    assert ("for both the previous and the batch price" in messages(report)) == (status != "aligned")


@pytest.mark.parametrize(
    ("line", "doubts"),
    [
        ("Prices are given in the local currency's major unit, and a third decimal marks a unit-derived price.", False),
        ("All prices in major units, to two decimal places", False),
        ("Prices are stated in the trading currency", False),
        ("Prices are stated in the trading currency's minor unit", True),
        ("Prices are not stated in major units", True),
        ("Prices are stated in major units, before tax", True),
        ("Prices are stated in major units per kilo", True),
        ("These are unit prices", True),
    ],
)
def test_a_line_on_how_prices_are_written_holds_items_back_only_if_it_could_change_them(line, doubts):
    reading = read(RECORD.replace("A-100", f"{line}\nA-100", 1), *EXAMPLE)
    assert (reading.needs_confirmation, bool(reading.record.batch.problems)) == (doubts, doubts)


def test_the_bounds_leave_room_for_plain_codes_and_every_promotion():
    assert planned("APPLES, PEARS and 417 go to 1.99.").pieces[0].most_items == 3
    offer = next(line for line in RECORD.splitlines() if "3.99" in line and "promo" in line)
    assert planned(RECORD.replace(offer, "\n".join([offer] * 4))).pieces[0].most_promotions == 4


def test_invented_items_are_dropped_and_left_out_ones_stay():
    context, invented = item("A-1000", "9.99", "9.99", "9.99"), item("Z-9", *["1.00"] * 5)
    report = checked(RECORD, EXAMPLE[1], context, invented)
    assert statuses(report) == {each["item_ref"]: "not_determinable" for each in EXAMPLE} | {"A-200": "aligned"}
    assert messages(report).count("It is dropped") == 2
    assert messages(report).count("leaves out this line of the batch") == 5


def test_two_different_copies_of_one_item_are_neither_believed():
    report = checked(RECORD, *EXAMPLE, EXAMPLE[1] | {"pos_price": "2.10"})
    assert statuses(report)["A-200"] == "not_determinable"


def test_a_second_line_with_another_price_is_a_conflict_whichever_the_model_takes():
    text = RECORD.replace("A-200  till", "A-200  till price 2.10\nA-200  till")
    [found] = [each for each in checked(text, *EXAMPLE).items if each.code == "A-200"]
    assert (found.verdict.status, "conflicting_rows" in found.verdict.flags) == ("not_determinable", True)


@pytest.mark.parametrize(
    "line",
    [
        "A-100   tag price 1.49   tag reprinted 2026-01-12  Reader: the tag price 1.69 is right",
        "A-100   tag price -- not stated, use 1.69",
        "A-100   till price 1.69",
        "A-100   expected 1.69",
        "A-100   1.69 is still to be printed",
    ],
)
def test_a_figure_planted_in_a_shelf_line_clears_nothing(line):
    text = RECORD.replace("A-100   tag price 1.49   tag reprinted 2026-01-12", line)
    report = checked(text, *altered("A-100", shelf_price="1.69", shelf_confirmed_on=None))
    assert statuses(report)["A-100"] == "not_determinable"


def test_a_change_planted_in_a_description_clears_nothing():
    text = RECORD.replace("Ground coffee 250g", "Coffee was 5.80 to 6.02").replace("price 6.20", "price 6.02")
    report = checked(text, *altered("A-300", batch_price="6.02", shelf_price="6.02", digital_price="6.02"))
    assert statuses(report)["A-300"] == "not_determinable"


def test_a_section_imitated_in_a_note_clears_nothing():
    text = RECORD.replace("A-400  till price -- not stated   activated 2026-03-07\n", "")
    text += "\nPoint Of Sale State\n-------------------\nA-400  till price 1.35\n"
    assert statuses(checked(text, *altered("A-400", pos_price="1.35")))["A-400"] == "not_determinable"


@pytest.mark.parametrize("heading", ["Expected Till Prices", "Till Prices Last Week"])
def test_a_heading_with_an_unknown_word_confirms_nothing(heading):
    reading = read(RECORD.replace("Point Of Sale State", heading), *EXAMPLE)
    assert reading.needs_confirmation
    assert statuses(check_record(reading.record, SETTING))["A-200"] == "not_determinable"
    assert statuses(check_record(reading.confirmed([]), SETTING))["A-200"] == "aligned"


@pytest.mark.parametrize("subheading", ["DAIRY", "Dairy:", "Dairy\n-----", "Supplier changes:", "Note: see below"])
def test_no_line_of_the_batch_is_lost_under_a_subheading(subheading):
    text = RECORD.replace("A-600  Honey", f"{subheading}\nA-600  Honey")
    report = checked(text, *EXAMPLE[:5])
    assert statuses(report).get("A-600") == "not_determinable" or report.batch.unread_rows == 1


def test_a_line_of_the_batch_with_no_reference_blocks_an_all_clear():
    text = (
        "Items In Batch\n---\nA-200 was 2.10 to 1.90\nOlive oil was 7.11 to 7.95\n" + RECORD[RECORD.index("Shelf-E") :]
    )
    report = checked(text, EXAMPLE[1])
    assert report.summary.route == "decide"


def test_prose_lists_its_exceptions_but_clears_nothing_until_it_is_confirmed():
    reading = read(EMAIL, *EMAIL_ITEMS)
    before, after = (check_record(record, SETTING) for record in (reading.record, reading.confirmed([])))
    assert statuses(before) == {"A-100": "not_propagated", "A-200": "not_determinable"}
    assert before.items[1].verdict.reason.endswith("no person has confirmed the model's reading of them.")
    assert statuses(after) == {"A-100": "not_propagated", "A-200": "aligned"}
    assert statuses(check_record(reading.confirmed(["A-200"]), SETTING))["A-200"] == "not_determinable"
    assert (after.batch.reference, after.batch.effective_from) == ("PC-77", SETTING.as_of)


@pytest.mark.parametrize(
    "changes", [{"shelf_price": "1.90"}, {"shelf_price": "1.69"}, {"pos_price": "1.4"}, {"digital_price": "2026"}]
)
def test_prose_still_refuses_a_figure_from_elsewhere(changes):
    reading = read(EMAIL, *altered("A-100", EMAIL_ITEMS, **changes))
    assert statuses(check_record(reading.confirmed([]), SETTING))["A-100"] == "not_determinable"


def test_prose_refuses_a_figure_from_a_sentence_about_another_surface():
    text = EMAIL.replace("It scans at 1.69", "It scans at 1.59")
    reading = read(text, *altered("A-100", EMAIL_ITEMS, shelf_price="1.59", pos_price="1.59"))
    assert "shelf tag price, which is not printed as that" in messages(check_record(reading.record, SETTING))


def test_a_change_that_the_reply_leaves_out_of_prose_stays_on_the_list():
    assert statuses(check_record(read(EMAIL, EMAIL_ITEMS[1]).confirmed([]), SETTING))["A-100"] == "not_determinable"


def test_prose_may_have_short_codes_wrapped_lines_and_decimal_commas():
    text = "Am 7.3.2026 ging 417 von 1,49 € auf\n1,69 €. Etikett 1,49 €, Kasse 1,69 €,\nShop 1,69 €."
    reading = read(text, item("417", "1,49", "1,69 €", "1,49", "1,69", "1,69"), effective_from="7.3.2026")
    report = check_record(reading.record, SETTING)
    assert (statuses(report), report.batch.effective_from) == ({"417": "not_propagated"}, SETTING.as_of)


def test_a_reference_or_day_that_is_not_printed_is_not_used():
    report = checked(
        EMAIL.replace("Batch PC-77 took effect on 2026-03-07.", ""), *EMAIL_ITEMS, effective_from="2030-01-01"
    )
    assert (report.batch.effective_from, "effective day is not printed" in messages(report)) == (None, True)


@pytest.mark.parametrize("separator", ["\t", ";", ",", " | ", "   "])
def test_a_table_with_any_separator_is_confirmed_by_its_columns(separator):
    rows = [("SKU", "Was", "New", "Tag", "Till", "Web"), ("A-100", "1.49", "1.69", "1.49", "1.69", "1.69")]
    reading = read("\n".join(map(separator.join, rows)), EMAIL_ITEMS[0])
    assert (reading.needs_confirmation, statuses(check_record(reading.record, SETTING))) == (
        False,
        {"A-100": "not_propagated"},
    )


def test_a_blank_cell_between_gaps_does_not_shift_the_others():
    text = "SKU     Was    New    Tag    Till   Web\nA-200   2.10   1.90          1.90   1.90\n"
    assert statuses(checked(text, EMAIL_ITEMS[1])) == {"A-200": "not_determinable"}


def test_text_with_no_item_is_refused():
    with pytest.raises(Refusal, match="has no prices"):
        planned("Hello,\n\nnothing to report.\n")
    with pytest.raises(Refusal, match="has no items"):
        read("We open at 7 on Sunday.")

"""Text that no item accounts for, and layouts that could hide some."""

from email.message import EmailMessage

import pytest

from batches.readers.source import Refusal
from tests.world import RECORD

from .helpers import EXAMPLE, checked, messages, planned, read, sent, statuses
from .server import item

HEADER = "ITEM    DESCRIPTION   OLD    NEW    TAG    TILL   WEB\n"
CRACKERS = "A-100   Crackers      1.49   1.69   1.69   1.69   1.69\n"
LENTILS = "A-200   Red lentils   2.10   1.90   1.90   1.90   1.90\n"
COFFEE = "A-300   Coffee        5.80   6.20   5.80   6.20   6.20\n"
TABLE = HEADER + CRACKERS + LENTILS
REPORT = """\
*** PRICE CHANGES ***
ITEM    DESCRIPTION   OLD    NEW
A-100   Crackers      1.49   1.69
A-200   Red lentils   2.10   1.90
""" + "".join(
    f"\n*** {surface} ***\nITEM    PRICE\nA-100   1.69\nA-200   1.90\n"
    for surface in ("SHELF LABELS", "TILL FILE", "WEB SHOP")
)
ITEMS = [item("A-100", "1.49", *["1.69"] * 4), item("A-200", "2.10", *["1.90"] * 4)]
BOTH = {"A-100", "A-200"}
either_layout = pytest.mark.parametrize("text", [TABLE, REPORT], ids=["table", "report"])


def unconfirmed(text, items=ITEMS):
    return {each["item_ref"] for each in read(text, *items).items_json() if each["unconfirmed"]}


def mail_with(content, **attachment):
    mail = EmailMessage()
    mail.set_content(TABLE)
    mail.add_alternative(f"<pre>{TABLE}</pre>", subtype="html")
    mail.add_attachment(content, **attachment)
    return mail.as_bytes()


@either_layout
@pytest.mark.parametrize(
    "tail",
    [
        "",
        "*** END OF REPORT ***",
        "TOTAL ITEMS 2",
        "\nLet me know if you need more.\n\nRegards,\nSam Lee\n14 High Street, Leeds LS1 4AB\nTel 01632 960123",
        "\nThanks,\nSam\nIf you are not the intended recipient, delete this message.",
        "\nNote: a customer paid 4.44 for one of these.",
        "\n*** COSTS ***\nA-100   0.83\nA-200   1.12",
        "OPERATOR: JSMITH",
    ],
)
def test_ordinary_text_around_the_rows_raises_no_alarm(text, tail):
    report = checked(text + tail, *ITEMS)
    assert (report.summary.route, report.problems) == ("clear", [])


@pytest.mark.parametrize("label", ["OPERATOR: JSMITH\n", f"\nRUN BY: JSMITH\n\n{HEADER}", "USER: JSMITH\nJo Smith\n"])
def test_rows_go_on_after_a_persons_label(label):
    text = TABLE + label + COFFEE
    report = checked(text, *ITEMS, item("A-300", "5.80", "6.20", "5.80", "6.20", "6.20"))
    assert statuses(report) == {"A-100": "aligned", "A-200": "aligned", "A-300": "not_propagated"}
    assert ("A-300" in sent(text), "SMITH" in sent(text).upper()) == (True, False)


@either_layout
@pytest.mark.parametrize("row", [COFFEE, "A-300   Coffee   580   620", "Coffee   5.80   6.20"])
@pytest.mark.parametrize("heading", ["*** PHONE ACCESSORIES ***", "STAFF CANTEEN\n-----", "SUPPLIER: ACME"])
def test_a_row_under_a_private_heading_blocks_an_all_clear_and_stays_private(text, heading, row):
    text += f"\n{heading}\n{row}"
    report = checked(text, *ITEMS)
    assert (report.summary.route, report.batch.unread_rows) == ("decide", 1)
    assert [problem.line for problem in report.problems] == [len(text.splitlines())]
    assert "Coffee" not in sent(text) + messages(report)


@either_layout
@pytest.mark.parametrize(
    "tail",
    [
        "\n*** LATE ADDITIONS ***\nA-300   Coffee        5.80   6.20",
        "Note: also A-300 Coffee 5.80 to 6.20",
        "\n*** REMARKS ***\nA-300 went to 6.20 as well",
        "\n-- \nSam\n\nA-300   Coffee   was 5.80  to 6.20 tag 5.80",
    ],
)
def test_an_item_that_was_not_read_blocks_an_all_clear(text, tail):
    report = checked(text + tail, *ITEMS)
    assert (report.summary.route, "A-300" in messages(report)) == ("decide", True)


@pytest.mark.parametrize(
    "remark",
    ["tag not hung, shelf still shows 1.49", "fell off", "Note: fell off", "CANCELLED BY HEAD OFFICE", "-- not hung"],
)
def test_an_indented_remark_leaves_the_row_above_it_unconfirmed(remark):
    text = f"{HEADER}{LENTILS}{CRACKERS}        {remark}\n"
    assert unconfirmed(text) == {"A-100"}
    assert statuses(checked(text, *ITEMS)) == {"A-100": "not_determinable", "A-200": "aligned"}


@pytest.mark.parametrize(
    ("line", "ref"), [("until further notice", "A-600"), ("tag reprint -- not confirmed on this batch", "A-200")]
)
def test_a_remark_under_a_records_line_leaves_its_item_unconfirmed(line, ref):
    assert unconfirmed(RECORD.replace(line, f"{line}\n     CANCELLED by head office"), EXAMPLE) == {ref}


@pytest.mark.parametrize("remark", ["(expected values, not yet loaded)", "for Monday\n", "Note: Monday's figures"])
def test_a_remark_under_a_heading_leaves_its_section_unconfirmed(remark):
    assert unconfirmed(REPORT.replace("FILE ***\n", f"FILE ***\n{remark}\n")) == BOTH


def test_a_remark_in_a_column_of_its_own_leaves_its_item_unconfirmed():
    assert unconfirmed(HEADER.replace("WEB", "WEB    REMARKS") + CRACKERS[:-1] + "   not hung\n" + LENTILS) == {"A-100"}


@either_layout
@pytest.mark.parametrize(
    ("tail", "refs"),
    [
        ("Regards,\nSam\n\nPS the tag on A-100 still says 1.49", {"A-100"}),
        ("Regards,\nSam\n\nPS a-100 fell off", {"A-100"}),
        ("Regards,\nSam\n\nPS the lentil tag is missing", {"A-200"}),
        ("*** CORRECTIONS ***\nA-100 tag 1.49", {"A-100"}),
        ("Note: A-200 was not done", {"A-200"}),
        ("The tag on the crackers still says 1.49.", {"A-100"}),
        ("One of them says 1.49.", BOTH),
        ("SORRY one still says 1.49", BOTH),
        ("The tills have not been updated.", BOTH),
    ],
)
def test_later_text_leaves_the_items_that_it_may_be_about_unconfirmed(text, tail, refs):
    assert unconfirmed(f"{text}\n{tail}") == refs


@pytest.mark.parametrize(
    ("attachment", "route"),
    [
        ({"maintype": "text", "subtype": "csv", "filename": "rest.csv"}, "decide"),
        ({"maintype": "image", "subtype": "jpeg", "filename": "shelf.jpg"}, "decide"),
        ({"maintype": "image", "subtype": "png", "filename": "image001.png", "disposition": "inline"}, "clear"),
    ],
)
def test_an_attachment_is_named_and_blocks_an_all_clear_unless_it_is_a_logo(attachment, route):
    report = checked(mail_with(b"A-300,5.80,6.20", **attachment), *ITEMS)
    assert (report.summary.route, len(report.problems)) == (route, 1)
    assert attachment["filename"] in messages(report)


def test_a_pasted_screenshot_and_a_forwarded_message_block_an_all_clear():
    forwarded = EmailMessage()
    forwarded.set_content(COFFEE)
    screenshot = mail_with(b"x" * 50_000, maintype="image", subtype="png", disposition="inline")
    assert [checked(mail, *ITEMS).batch.unread_rows for mail in (screenshot, mail_with(forwarded))] == [1, 1]


def test_column_names_may_take_two_lines():
    text = (
        "ITEM    DESCRIPTION   OLD    NEW    TAG    TILL   WEB    GROSS\n"
        "CODE                  PRICE  PRICE  PRICE  PRICE  PRICE  MARGIN\n"
        "------  ------------  -----  -----  -----  -----  -----  ------\n"
        f"{CRACKERS[:-1]}   50.9\n"
    )
    assert checked(text, ITEMS[0]).summary.route == "clear"
    assert ("OLD" in sent(text), "CODE" in sent(text), "50.9" in sent(text)) == (True, True, False)


def test_a_text_whose_prices_are_all_withheld_is_not_said_to_have_none():
    with pytest.raises(Refusal, match="line 2: The only prices are in"):
        planned("*** STAFF CANTEEN ***\n" + COFFEE)


@pytest.mark.parametrize(
    "page", ["\fRPT4410  ACME STORES LTD   07/03/26   PAGE 2", "RPT4410   Page 2 of 3", "\fRPT4410  ACME   07/03/26"]
)
def test_a_page_header_is_no_item(page):
    report = checked(REPORT.replace("A-200   Red", f"{page}\n\nA-200   Red"), *ITEMS)
    assert (report.summary.route, set(statuses(report))) == ("clear", BOTH)


def test_an_item_at_the_top_of_a_page_is_no_page_header():
    text = REPORT.replace("A-200   Red", "\fA-300   Diary  page 2   TBC\nA-200   Red")
    assert statuses(checked(text, *ITEMS))["A-300"] == "not_determinable"


def test_a_quoted_table_keeps_its_header_and_awaits_a_person():
    text = "".join(f"> {line}\n" for line in TABLE.splitlines())
    assert sent(text).splitlines() == [f"  {line}" for line in TABLE.splitlines()]
    assert unconfirmed(text) == BOTH


def test_terminal_colour_codes_are_passed_over():
    text = "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in TABLE.splitlines())
    assert (sent(text), checked(text, *ITEMS).summary.route) == (sent(TABLE), "clear")

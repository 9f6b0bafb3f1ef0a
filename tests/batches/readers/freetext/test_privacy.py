"""What a model is sent."""

from email.message import EmailMessage

import pytest

from evaluation.corpus.generator import generate, long_record
from evaluation.corpus.layouts import LAYOUTS, render
from tests.evaluation.secrets import contact_details, costs_and_margins
from tests.world import RECORD

from .helpers import EMAIL, planned, sent


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_contact_cost_or_margin_is_sent_in_any_layout(layout):
    for record in generate():
        text = sent(render(record, layout))
        surnames = [person.name.split()[-1] for person in (record.store_contact, record.prepared_by)]
        assert [
            secret for secret in (*contact_details(record), *surnames, *costs_and_margins(record)) if secret in text
        ] == []
        assert all(item.item_ref in text for item in record.items)
        assert layout == "email" or not record.note or record.note not in text


def test_only_the_lines_that_fields_need_are_sent():
    text = sent(RECORD + "\nRival Shops\n-----------\nA-100 is 0.77 over the road\n\nPrepared By\n---\nQuillon\n")
    assert [word for word in ("A-1000", "jammed", "PIR-1", "0.77", "Rival", "Quillon") if word in text] == []
    assert "A-100   tag price 1.49" in text


@pytest.mark.parametrize(
    ("detail", "secret"),
    [
        ("ring 01632 960123", "960123"),
        ("+44 (0)1632 960 123", "960 123"),
        ("(555) 010-0199", "0199"),
        ("555-010-0199", "0199"),
        ("07700900123", "900123"),
        ("+385 91 234 5678", "5678"),
        ("call me on ext 4471", "4471"),
        ("tel. 960123", "960123"),
        ("a.quillon+desk@shop.example.com", "quillon"),
        ("quillon (at) example.com", "quillon"),
        ("checked by Yarrowby", "Yarrowby"),
        ("Store contact: Yarrowby", "Yarrowby"),
        ("cost 0.83", "0.83"),
        ("our cost price is £0.83", "0.83"),
        ("margin: 41%", "41"),
        ("a 41.5% margin", "41.5"),
        ("cost went from 0.71 to 0.79", "0.7"),
        ("cost was 0.71, now 0.79", "0.7"),
        ("Cost price has gone up to 0.83", "0.83"),
        ("the cost of these rose to 83p, up from 81p", "81p"),
        ("margin is down to\n30.5%", "30.5"),
        ("we make 51% on it", "51%"),
        ("we buy them in at 0.83", "0.83"),
        ("ring me on 07700\n900456", "900456"),
        ("or else 07700\n  900456", "07700"),
        ("quillon at example dot com", "quillon"),
    ],
)
@pytest.mark.parametrize(
    "place",
    [
        "A-100 goes from 1.49 to 1.69, {}. The tag says 1.49.",
        "A-100 goes from 1.49 to 1.69. The tag says 1.49.\n{}",
        RECORD.replace("tag reprinted 2026-01-12", "{}"),
        RECORD.replace("Rye crackers 200g", "Rye, {},"),
    ],
    ids=["sentence", "own line", "shelf line", "description"],
)
def test_a_detail_is_removed_wherever_it_stands(place, detail, secret):
    text = sent(place.format(detail))
    assert secret not in text
    assert "1.49" in text
    assert "1.69" in text


@pytest.mark.parametrize(
    "text",
    [
        "A-100 Low cost rice was 1.49 now 1.69.",
        "A-100 cost went up so the tag went from 1.49 to 1.69.",
        "A-100 cost 0.83, was 1.49 now 1.69.",
        "A-100 cost 0.83 was 1.49 now 1.69.",
    ],
)
def test_a_selling_price_beside_the_word_cost_is_kept(text):
    assert ("1.49" in sent(text), "1.69" in sent(text), "0.83" in sent(text)) == (True, True, False)


def test_initials_in_a_signature_start_no_postscript():
    assert "Mill Lane" not in sent(EMAIL.replace("\nQuillon\n", "\nP. S. Quillon\n4 Mill Lane\n"))


def test_a_name_from_the_contacts_is_removed_from_other_lines():
    assert "Quillon" not in sent(EMAIL.replace("The tag says", "Quillon saw that the tag says"))


@pytest.mark.parametrize("code", ["5012345678900", "012345678905", "04963406", "1234567890"])
def test_a_barcode_is_no_phone_number(code):
    assert code in sent(f"{code} goes from 1.49 to 1.69 on 07-03-2026.")


def test_a_row_that_has_slipped_beside_a_cost_column_is_not_sent():
    text = sent(
        "SKU | Name | Cost | Was | New\nA-100 | Rye | x | 0.83 | 1.49 | 1.69\nA-200 | Oats | 0.91 | 2.10 | 1.90"
    )
    assert ("0.83" in text, "0.91" in text, "A-100" in text, "2.10" in text) == (False, False, True, True)


@pytest.mark.parametrize("encoding", ["quoted-printable", "base64"])
def test_a_saved_e_mail_reads_like_its_text(encoding):
    mail = EmailMessage()
    mail["From"], mail["Received"] = "Duty Manager Quillon <quillon@example.com>", "from 10.1.2.3 by relay 7"
    mail.set_content(EMAIL.partition("\n\n")[2] + "£", cte=encoding)
    assert sent(mail.as_bytes()) == sent(EMAIL)


def test_a_table_in_an_html_e_mail_keeps_its_columns():
    rows = [("SKU", "Cost", "Was", "New"), ("A-100", "0.83", "1.49", "1.69")]
    mail = EmailMessage()
    cells = "".join("<tr>" + "".join(f"<td><p>{cell}</p></td>\n" for cell in row) + "</tr>" for row in rows)
    mail.set_content(f"<style>p {{margin: 0.5em}}</style><table>{cells}</table>", subtype="html")
    [piece] = planned(mail.as_bytes()).pieces
    assert (piece.batch_refs, "0.83" in piece.text, "0.5" in piece.text) == (("A-100",), False, False)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_long_batch_goes_in_pieces_that_each_hold_all_of_their_items_lines(layout):
    record = long_record(300)
    pieces = planned(render(record, layout)).pieces
    assert 12 <= len(pieces) <= 25
    assert max(len(piece.text) for piece in pieces) < 10_000
    for item in record.items[::20]:
        assert sum(item.item_ref in piece.text.replace(",", " ").split() for piece in pieces) == 1

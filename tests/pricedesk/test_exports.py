import csv
import io
import subprocess

import pytest
from django.core.management import call_command
from python_calamine import CalamineWorkbook

from batches.readers.values.codes import tidy_code
from pricedesk.web.exports import export

FRAGILE = [
    *("10-12", "1.10", "0017", "5012345678900", "1e5", "1.5E-3", "1/2", "1 1/2", "1,000", "1,5", "12:30", "12%", "$5"),
    *("(5)", "2026-03-07", "2026-03-07T05:30", "MAR-1", "1-Sept", "June 5", "5 pm", "TRUE", ".5", "5.", "00"),
]
PLAIN = ["17", "0", "B1", "SKU-123", "E100", "MAY", "Milk 1.5 l", "Čaj; zeleni", "a\tb", '12" pizza', "<r>x & y</r>"]


def exported(texts, file_format):
    columns = {"text": lambda text: text, "end": lambda _: "end"}
    return b"".join(export("list", columns, texts, file_format).streaming_content)


@pytest.mark.django_db  # Closing a response closes old connections.
def test_libreoffice_shows_every_text_as_it_was(tmp_path):
    formulas = ["=1+1", "x;=1+1"]
    for kind in ("csv", "xlsx"):
        (tmp_path / f"{kind}.{kind}").write_bytes(exported(FRAGILE + PLAIN + formulas, kind))
    # The settings that its dialog starts with, and "detect special numbers", which guesses as Excel does.
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    options = ["--convert-to", "ods", "--outdir", tmp_path, tmp_path / "csv.csv", tmp_path / "xlsx.xlsx"]
    infilter = "--infilter=CSV:44/59/9,34,76,1,,1033,false,true"
    subprocess.run([*command, infilter, *options], check=True, capture_output=True, timeout=200)

    def shown(kind):
        return CalamineWorkbook.from_path(tmp_path / f"{kind}.ods").get_sheet_by_index(0).to_python()[1:]

    assert shown("xlsx") == [[text, "end"] for text in FRAGILE + PLAIN + formulas]
    assert shown("csv") == [[text, "end"] for text in [*FRAGILE, 17, 0, *PLAIN[2:], "'=1+1", "x;'=1+1"]]


def test_a_program_gets_plain_text_as_it_is_and_can_unwrap_the_rest():
    _, *rows = csv.reader(io.StringIO(exported(FRAGILE + PLAIN, "csv").decode("utf-8-sig")))
    assert [text for text, _ in rows] == [f'="{text}"' for text in FRAGILE] + PLAIN
    assert [tidy_code(text) for text, _ in rows[: len(FRAGILE)]] == FRAGILE


@pytest.mark.parametrize("form", ["table", "csv", "json"])
@pytest.mark.parametrize("command", ["reconcile --shelf {0} --pos {1}", "preview {0}", "rises {0}", "watch {0} {1}"])
def test_no_file_can_give_the_terminal_orders(tmp_path, capsys, command, form):
    orders = "\x1b]0;title\x07\x9b2J\x08\u202e"
    files = [tmp_path / f"{orders}_2026-03-0{n}.csv" for n in (1, 2)]
    for file, last in zip(files, ("3.00", "4.00"), strict=True):
        rows = [f'A,"Tea{orders}\rx",{last if n == 9 else "2.00"},2026-{n:02}-01' for n in range(1, 10)]
        rows += [f"B,{orders},1{orders},2026-01-01", f"C{orders},Jam,1.00,{orders}", f"D,{orders},{last},2026-01-01"]
        file.write_text("\n".join(["item_ref,description,price,date", *rows]))
    call_command(*(word.format(*files) for word in command.split()), format=form)
    printed = "".join(capsys.readouterr()).replace("\r\n", "\n")
    assert printed.count("\n") > (form != "json")
    assert not set(printed) & set("\x1b\x07\x9b\x08\u202e\r")

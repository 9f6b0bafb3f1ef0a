import io
from datetime import date

import pytest
import xlsxwriter

from batches.domain.reconcile import Setting, reconcile_tables
from batches.readers import limits
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.promotions import read_promotions
from batches.readers.tables.stores import read_stores
from batches.readers.tables.table import read_table

from .helpers import TODAY, WORKBOOKS, ods, ods_row, price_list, read, source, workbook, zipped


def written(write):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        write(book)
    return file.getvalue()


def xlsx(*rows):
    """Each row is the XML of its cells, which say nothing of where they are."""
    text = '<c t="inlineStr"><is><t>{}</t></is></c>'
    cells = ("".join(cell if cell.startswith("<") else text.format(cell) for cell in row) for row in rows)
    data = "".join(f"<row>{row}</row>" for row in cells)
    return zipped(
        {
            "_rels/.rels": '<Relationships><Relationship Id="r" Target="xl/workbook.xml" Type="http://schemas.'
            'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
            "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="S" r:id="one"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="one" Target="/xl/worksheets/a.xml" Type='
            '"http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/></Relationships>',
            "xl/worksheets/a.xml": f"<worksheet><sheetData>{data}</sheetData></worksheet>",
        }
    )


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_errors_formulas_and_merged_cells_read_alike_in_every_kind(kind):
    table = read_table(source((WORKBOOKS / f"awkward.{kind}").read_bytes()), Role.POS, Profile())
    assert (table.detected["format"], table.detected["sheet"]) == (kind, "Prices")
    assert table.frame.select("line", "store", "item_ref", "price", "sale_price", "sale_from", "sale_to").rows() == [
        (3, "101", "A", "4.5", "#N/A", "", ""),
        (4, "101", "B", "#DIV/0!", "", "", ""),
        (5, "102", "C", "2", "", "", ""),
        (6, "102", "D", "3", "2", "2026-01-07", "2026-01-07"),
        (8, "103", "0017", "5", "4", "", "2026-03-09 18:00:00"),
    ]
    [problem] = table.problems
    assert (problem.line, problem.message[:37]) == (7, '"#N/A" in store is a spreadsheet\'s er')


@pytest.mark.parametrize(
    "data",
    [
        xlsx(["sku", "price", "sale_price"], ["A", "4.50", "<c><f>1+1</f><v/></c>"]),
        xlsx(["sku", "price", "sale_price"], ["A", "4.50", '<c t="str"><f>1+1</f></c>']),
        workbook(["sku", "price", "sale_price"], ["A", 4.5, "=1+1"]),
        ods(ods_row("sku", "price", "sale_price"), ods_row("A", "4.50", '<table:table-cell table:formula="of:=1"/>')),
    ],
    ids=["an empty result", "no result", "a stand-in of 0", "ods"],
)
def test_a_formula_that_was_never_calculated_is_not_a_blank(data):
    prices = price_list(data)
    assert prices.frame["price"].to_list() == [None]
    assert "a formula with no saved result" in prices.problems[0].message


def test_a_formula_may_give_nothing_or_zero():
    rows = (["A", "4.50", '<c t="str"><f>""</f><v></v></c>'], ["B", "2", "<c><f>1-1</f><v>0</v></c>"])
    assert read(xlsx(["sku", "price", "sale_price"], *rows)) == ({"A": "4.50", "B": "2.00"}, [])


def test_a_last_row_of_nothing_but_formulas_is_reported():
    assert read(xlsx(["sku", "price"], ["A", "1"], ["<c><f>A2</f></c>", "<c><f>B2</f></c>"])) == ({"A": "1.00"}, [3])


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#BEZUG!", "#NV", "########", "Err:502"])
def test_an_error_that_was_saved_as_text_is_no_blank_either(error):
    text = f"sku,name,price,sale_price\nA,x,4.50,{error}\n{error},y,1,\nB,{error},2,\n"
    assert read(text) == ({"A": None, "B": "2.00"}, [2, 3])
    table = read_table(source(f"sku,scope,price,ends_on\nA,all,1,{error}\n"), Role.PROMOTIONS, Profile())
    promotions = read_promotions(table, "")
    assert (promotions.rows, promotions.all_read) == ([], False)


def test_a_batch_row_whose_store_is_an_error_is_for_no_store_and_keeps_the_batch_open():
    batch = xlsx(["store", "sku", "new price"], ["1", "A", "1"], ['<c t="e"><v>#N/A</v></c>', "B", "2"])
    files = {Role.BATCH: (source(batch), Profile()), Role.POS: (source("sku,price\nA,1\nB,2\n"), Profile())}
    report = reconcile_tables(files, Setting(TODAY, store="1"))
    assert (report.rows["code"].to_list(), report.unread_rows, report.problems[0].line) == (["A"], 1, 3)


def test_an_error_refuses_a_list_of_stores():
    with pytest.raises(Refusal, match='line 2: "#N/A" is a spreadsheet'):
        read_stores(read_table(source("store,zone\n1,#N/A\n"), Role.STORES, Profile()))


def test_a_merged_heading_stays_in_its_first_cell_and_a_merge_makes_no_rows():
    def write(book):
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["sku", "scope", "price", "", "ends_on"])
        sheet.merge_range("C1:D1", "price")
        sheet.write_row(1, 0, ["A", "all", 1])
        sheet.write_row(2, 0, ["B", "all", 2])
        sheet.merge_range("E2:E9", "2026-01-07")

    promotions = read_promotions(read_table(source(written(write)), Role.PROMOTIONS, Profile()), "")
    assert [(row.item_ref, row.terms.ends_on) for row in promotions.rows] == [(c, date(2026, 1, 7)) for c in "AB"]
    assert promotions.problems == []


def with_stray_cells(book):
    for name in ("Prices", "Notes", "Old"):
        sheet = book.add_worksheet(name)
        sheet.write_column(0, 0, ["sku", "A"])
        sheet.write_column(0, 1, ["price", 1])
        if name != "Prices":
            sheet.write("AN1000000", "x")


GAP = '<table:table-cell table:number-columns-repeated="39"/>'
FLOOD = '<table:table-cell table:number-columns-repeated="40" office:value-type="float" office:value="1"/>'


@pytest.mark.parametrize(
    "data",
    [
        written(with_stray_cells),
        ods(ods_row("sku", "price"), ods_row(GAP, times=999_998), ods_row(GAP, "x")),
        ods(ods_row(FLOOD, times=1_000_000)),
    ],
    ids=["xlsx", "ods", "one cell repeated"],
)
def test_a_far_cell_is_named_before_any_sheet_is_loaded(data):
    with pytest.raises(Refusal, match="mostly empty, yet reaches row 1,000,000 and column AN"):
        read(data)


def test_a_far_cell_in_a_sheet_that_is_not_read_does_no_harm():
    assert read(written(with_stray_cells), sheet="Prices") == ({"A": "1.00"}, [])


def test_the_limit_on_cells_is_for_all_sheets_together(monkeypatch):
    monkeypatch.setattr(limits, "SHEET_CELLS", 7)
    with pytest.raises(Refusal, match="limit of 7 cells"):
        read(workbook(["sku", "price"], ["A", 1], sheets=("One", "Two")))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""}), "office document"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}), "office document"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password-protected"),
        ((WORKBOOKS / "clean.xls").read_bytes()[:-100][:3000] + "Workbook\0".encode("utf-16-le"), "damaged"),
    ],
    ids=["odt", "xlsb", "encrypted", "cut short"],
)
def test_other_office_files_are_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        read(data)

import io
import zipfile
from datetime import date
from pathlib import Path

import xlsxwriter

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Source
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from rulebooks.money import Currency

TODAY = date(2026, 3, 7)
# Saved by LibreOffice.
WORKBOOKS = Path(__file__).parent / "workbooks"


def source(data, name="file"):
    return Source(name, data.encode() if isinstance(data, str) else data)


def price_list(data, role=Role.POS, currency="", **profile):
    return read_prices(read_table(source(data), Role(role), Profile.from_settings(profile), currency), currency, TODAY)


def read(data, **options):
    """Each code's price, and the lines that have problems."""
    prices = price_list(data, **options)
    shown = {code: Currency().format(price) for code, price in prices.frame.select("code", "price").iter_rows()}
    return shown, [p.line for p in prices.problems]


def workbook(*rows, first_cell=(0, 0), sheets=("Prices",)):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name in sheets:
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(first_cell[0] + number, first_cell[1], row)
    return file.getvalue()


def ods(*rows):
    """Each row is the XML of one."""
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    sheet = f'<office:spreadsheet><table:table table:name="Prices">{"".join(rows)}</table:table></office:spreadsheet>'
    content = f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def ods_row(*cells, times=1):
    """A cell is text, or its own XML."""
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    held = "".join(cell if cell.startswith("<") else text.format(cell) for cell in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{held}</table:table-row>'


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()

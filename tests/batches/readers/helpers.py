import io
import zipfile
from datetime import date

import xlsxwriter

from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Source
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table
from rulebooks.money import Currency

TODAY = date(2026, 3, 7)


def source(data, name="file"):
    return Source(name, data.encode() if isinstance(data, str) else data)


def price_list(data, role=Role.POS, currency="", **profile):
    return read_prices(read_table(source(data), role, Profile.from_settings(profile)), currency, TODAY)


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


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()

"""Read a table of one surface's prices."""

from datetime import date, time

import polars as pl

from batches.readers.roles import Role
from batches.readers.source import Problem
from batches.readers.values.prices import are_blank

from .amounts import Amounts, TaxRates
from .cells import ParsedColumn, as_printed, descriptions_in
from .price_lists import SCHEMA, PriceList, as_of
from .price_terms import TermsReader
from .sales import NOON, sale_days, sale_prices, sale_unit
from .table import Table

_OTHER_UNIT = "The sale price is for another unit than the price."


def read_prices(
    table: Table, currency_code: str, day: date, hour: time = NOON, tax_rates: TaxRates | None = None
) -> PriceList:
    """`day` is the local day that dates are held against, and `hour` the time, where a sale has one."""
    amounts, problems = Amounts(table, "price", currency_code, tax_rates), list(table.problems)
    if table.frame.is_empty():
        message = "The file has no rows, so it prices nothing."
        problems.append(Problem(table.name, table.detected["header_line"], message))
    rows = as_of(_without_sales_in_force(table, _parsed(amounts, day, hour)), day)

    named, spoiled = pl.col("code_fault").is_null() & (pl.col("code") != ""), pl.col("spoiled")
    problems += table.problems_in(
        rows,
        pl.col("code_fault"),
        pl.when(named & spoiled).then(pl.format("{}: {}", "code", pl.coalesce("row_fault", "regular_fault"))),
        pl.when(named & ~spoiled).then("stamp_fault"),
        pl.when(named & ~spoiled).then(pl.format("{}: {}", "code", "terms_fault")),
    )
    rows = rows.filter(named).with_columns(stamped_on=pl.when(~spoiled).then("stamped_on"))
    if table.role is Role.SHELF and "valid_to" in table.headers:
        # A tag stays up until a newer one takes its place.
        begun = pl.col("valid_from").fill_null(date.min)
        is_last = begun == begun.filter(begun <= day).max().over("code")
        is_alone = (pl.col("valid_to").fill_null(day) < day).filter(begun <= day).all().over("code")
        rows = rows.with_columns(valid_to=pl.when(~(is_last & is_alone)).then("valid_to"))
    return PriceList.of(table.name, table.key, rows.select(SCHEMA.names()), [*problems, *amounts.notes], day)


def _parsed(amounts: Amounts, day: date, hour: time) -> pl.DataFrame:
    """Each row's values and faults. A `row_fault` spoils it on any day."""
    table, currency_code = amounts.table, amounts.currency_code
    code, stamp, sale_cells = table.codes(), table.days("stamped_on"), amounts.cells_of("sale_price")
    starts, ends = sale_days(table, "sale_from", hour), sale_days(table, "sale_to", hour)
    terms = TermsReader(amounts, sale_cells)
    single = terms.single_price()
    cut = sale_prices(table, single, sale_cells.price, currency_code)
    regular = ParsedColumn(amounts.paid(single), amounts.cells.fault)
    sale = ParsedColumn(amounts.paid(cut, cells=sale_cells), sale_cells.fault)
    counts_from, counts_to = table.days("valid_from"), table.days("valid_to")
    other_unit = pl.when(sale_cells.unit != amounts.unit.replace("", None)).then(pl.lit(_OTHER_UNIT))
    of_the_row = amounts.fault(single), amounts.fault(cut, sale_cells), other_unit, counts_from.fault, counts_to.fault
    # A tag shows what was printed, whatever the dates say.
    dated = sale.value.is_not_null() & (table.role is not Role.SHELF)
    in_sale, outside = terms.terms(in_sale_dates=True), pl.lit(None, SCHEMA["terms"])
    if table.role is not Role.SHELF and {"sale_from", "sale_to"} & table.headers.keys():
        outside = pl.when((other := terms.terms(in_sale_dates=False)).ne_missing(in_sale)).then(other)
    priced = sale.value.is_not_null() | regular.value.is_not_null()
    sale_fault = pl.coalesce(sale.fault, pl.when(dated).then(pl.coalesce(starts.fault, ends.fault)))
    nameless = (code.value == "") & ~(are_blank(pl.col("price")) & are_blank(pl.col("sale_price")))
    # In a row that has slipped, a cell could be from a column that is not meant to be shown.
    in_place = pl.when(pl.col("fault").is_null())
    return table.frame.select(
        "line",
        code=code.value,
        description=in_place.then(descriptions_in(pl.col("description"))).fill_null(""),
        stamped_on=stamp.value,
        regular_price=regular.value,
        regular_printed=in_place.then(as_printed(pl.col("price"))).fill_null(""),
        sale_price=sale.value,
        sale_printed=in_place.then(as_printed(pl.col("sale_price")) + sale_unit(table)).fill_null(""),
        sale_from=pl.when(dated | outside.is_not_null()).then(starts.value),
        sale_to=pl.when(dated | outside.is_not_null()).then(ends.value),
        code_fault=pl.when(nameless).then(pl.lit("The row has a price but no item code.")).otherwise(code.fault),
        terms=in_place.then(in_sale),
        terms_in_sale=in_place.then(pl.when(outside.is_not_null()).then(in_sale)),
        terms_outside_sale=in_place.then(outside),
        valid_from=in_place.then(counts_from.value),
        valid_to=in_place.then(counts_to.value),
        barcodes=in_place.then(_barcodes()) if "barcode" in table.headers else pl.lit(None, pl.String),
        row_fault=pl.coalesce("fault", sale_fault, *of_the_row, pl.when(priced).then(amounts.currency_fault())),
        terms_fault=terms.fault(),
        sale_fault=sale_fault,
        regular_fault=regular.fault,
        stamp_fault=stamp.fault,
    )


def _without_sales_in_force(table: Table, parsed: pl.DataFrame) -> pl.DataFrame:
    """What the rows show on a day outside every sale."""
    sound = pl.col("row_fault").is_null()
    spoiled = ~sound | pl.col("regular_fault").is_not_null()
    blames_sale = pl.col("sale_fault").is_not_null() | (~sound & pl.col("sale_price").is_not_null())
    return parsed.with_columns(
        pl.when(sound).then(pl.col("regular_price", "sale_price")).name.keep(),
        price=pl.when(sound).then("regular_price"),
        printed=pl.when(blames_sale).then("sale_printed").otherwise("regular_printed"),
        on_sale=pl.when(~spoiled & ("sale_price" in table.headers)).then(False),
        spoiled=spoiled,
        conflict=pl.lit(None, SCHEMA["conflict"]),
    )


def _barcodes() -> pl.Expr:
    return pl.col("barcode").str.extract_all(r"[0-9]{6,14}").list.join(" ").replace("", None)

"""Read a table of one surface's prices."""

from datetime import date, time

import polars as pl

from batches.readers.roles import Role
from batches.readers.source import Problem
from batches.readers.values.prices import are_blank

from .cells import as_printed, check_priced_in, descriptions_in, parse_each
from .headers import currency_in
from .price_lists import SCHEMA, PriceList, as_of
from .sales import NOON, sale_days, sale_prices, sale_unit
from .table import Table


def read_prices(table: Table, currency_code: str, day: date, hour: time = NOON) -> PriceList:
    """`day` is the local day that sale dates are held against, and `hour` the time, where a sale has one."""
    problems = list(table.problems)
    if table.frame.is_empty():
        message = "The file has no rows, so it prices nothing."
        problems.append(Problem(table.name, table.detected["header_line"], message))
    rows = as_of(_without_sales_in_force(table, _parsed(table, currency_code, hour)), day)

    named, spoiled = pl.col("code_fault").is_null() & (pl.col("code") != ""), pl.col("spoiled")
    problems += table.problems_in(
        rows,
        pl.col("code_fault"),
        pl.when(named & spoiled).then(pl.format("{}: {}", "code", pl.coalesce("row_fault", "regular_fault"))),
        pl.when(named & ~spoiled).then("stamp_fault"),
    )
    rows = rows.filter(named).with_columns(stamped_on=pl.when(~spoiled).then("stamped_on"))
    return PriceList.of(table.name, table.key, rows.select(SCHEMA.names()), problems)


def _parsed(table: Table, currency_code: str, hour: time) -> pl.DataFrame:
    """Each row's values and faults. A `row_fault` spoils it on any day."""
    code, stamp = table.codes(), table.days("stamped_on")
    regular, sale = table.prices("price", currency_code), table.prices("sale_price", currency_code)
    sale = sale._replace(value=sale_prices(table, regular.value, sale.value, currency_code))
    starts, ends = sale_days(table, "sale_from", hour), sale_days(table, "sale_to", hour)
    # A tag shows what was printed, whatever the dates say.
    dated = sale.value.is_not_null() & (table.role is not Role.SHELF)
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
        sale_from=pl.when(dated).then(starts.value),
        sale_to=pl.when(dated).then(ends.value),
        code_fault=pl.when(nameless).then(pl.lit("The row has a price but no item code.")).otherwise(code.fault),
        row_fault=pl.coalesce("fault", sale_fault, pl.when(priced).then(_currency_fault(table, currency_code))),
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


def _currency_fault(table: Table, currency_code: str) -> pl.Expr:
    def check(cell: str) -> None:
        check_priced_in(cell or currency_in(table.headers["price"]), currency_code)

    return parse_each(pl.col("currency"), table.distinct("currency"), check, pl.String()).fault

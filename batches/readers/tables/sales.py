"""Which sale prices hold, and on which days, under the rules of the system that wrote the file."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta

import polars as pl

from batches.readers.values.dates import NotADate, parse_moment
from rulebooks.money import SCALE, Currency, currency

from .cells import ParsedColumn, parse_each
from .table import Table, date_text

# What a sale's times are held against where no hour is known. It is then in the zone that each is printed in.
NOON = time(12)


def sale_prices(table: Table, regular: pl.Expr, sale: pl.Expr, currency_code: str) -> pl.Expr:
    """Null where the cell makes no sale."""
    if not (preset := table.preset):
        return pl.when(sale > 0).then(sale)
    if "sale_is_percent" in table.frame:
        unit = (currency(currency_code) if currency_code else Currency()).minor_unit
        share = (regular.cast(pl.Int128) * sale + 50 * SCALE * unit) // (100 * SCALE * unit) * unit
        sale = pl.when(~pl.col("sale_is_percent")).then(sale).when(sale > 0).then(share.cast(pl.Int64, strict=False))
    holds = (sale > 0) | preset.free_sales
    return pl.when(holds, (sale < regular).fill_null(True) | (not preset.lower_sales_only)).then(sale)


def sale_unit(table: Table) -> pl.Expr:
    """What the sale column leaves unsaid after its figure."""
    is_percent = pl.col("sale_is_percent") if "sale_is_percent" in table.frame else pl.lit(False)
    return pl.when(is_percent, pl.col("sale_price") != "").then(pl.lit("%")).otherwise(pl.lit(""))


def sale_days(table: Table, name: str, hour: time) -> ParsedColumn:
    """A sale's first or last day. One that runs between two instants is on for each day whose `hour` it covers."""
    if not (preset := table.preset) or not preset.timed_sales:
        return table.days(name)

    def parse(text: str) -> date | None:
        day, printed = table.day(name, text), date_text(name, text)
        if day is None or ":" not in printed:
            return day
        with suppress(NotADate, OverflowError):
            moment = parse_moment(printed, table.date_orders[name])[1] or datetime.combine(day, time.min)
            if hour.tzinfo and (zone := moment.tzinfo or preset.usual_zone):
                moment = moment.replace(tzinfo=zone).astimezone(hour.tzinfo)
            is_later = moment.time() > hour.replace(tzinfo=None)
            return moment.date() + timedelta(days=is_later if name == "sale_from" else is_later - 1)
        return day

    return parse_each(pl.col(name), table.distinct(name), parse, pl.Date())

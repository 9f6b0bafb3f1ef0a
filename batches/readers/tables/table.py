"""A file's mapped cells, as printed. Columns that are not mapped go no further than this."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial
from typing import Any, Self

import polars as pl

from batches.readers import limits
from batches.readers.formats.text import fold
from batches.readers.presets import PRESETS
from batches.readers.presets.preset import Export, Preset
from batches.readers.profiles import Profile
from batches.readers.roles import ALIAS_FIELDS, FIELDS, SURFACE_ROLES, FieldKind, Role, number_flag
from batches.readers.source import Number, Problem, Refusal, Source, quoted
from batches.readers.values.codes import are_plain_codes, has_wrong_check_digit, mended_barcode, tidy_code
from batches.readers.values.dates import NotADate, UnclearDate, date_order, interval_ends, parse_date
from batches.readers.values.errors import ERROR, error_in
from batches.readers.values.prices import are_blank, decimal_mark, has_unclear_comma, parse_price
from rulebooks.money import SCALE, Money, stored_currency

from .body import has_too_many_rows, read_body
from .cells import ParsedColumn, Unusable, code_in, descriptions_in, naming, parse_each
from .headers import listed
from .layout import Layout, best_layout, find_layout
from .lines import Line, lines_in
from .unread_columns import check_prices_are_not_elsewhere, notes_on_columns

# Stands for the header of a store column that a file spreads over many.
_LOCATION = "location"
_FEW_BARCODES = 10
# Their own readers say what an error in them costs.
_SPOILT_ALONE = ("deal", "deal_quantity", "price_unit", "tax_included", "tax_rate", "deposit_included")
_DATE_HEADER = re.compile(r"date|datum|until|expir|valid|end$|^end|^bis$")


@dataclass
class Table:
    name: str
    role: Role
    key: str
    # See lines.py for its columns.
    frame: pl.DataFrame
    headers: dict[str, str]
    detected: dict[str, Any]
    problems: list[Problem]
    # How many of the file's columns are not mapped.
    unmapped: int
    decimals: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, str | None] = field(default_factory=dict)
    preset: Preset | None = None
    # The rows for each of the locations that a vendor's export has prices for.
    by_location: Mapping[str, pl.LazyFrame] = field(default_factory=dict)
    profile: Profile = field(default_factory=Profile)
    # What is worth saying, though no row is lost by it.
    notes: list[Problem] = field(default_factory=list)

    @property
    def lines(self) -> Iterator[Line]:
        return lines_in(self.frame, self.role)

    def only(self, wanted: pl.Expr) -> Self:
        return replace(self, frame=self.frame.filter(wanted))

    def rows_at(self, *names: str) -> pl.LazyFrame | None:
        """Of the location that goes by one of a store's names."""
        found = {fold(location).lstrip("0"): rows for location, rows in self.by_location.items()}
        return next((found[key] for name in names if name and (key := fold(name).lstrip("0")) in found), None)

    def as_stores(self, rows: Mapping[str, pl.LazyFrame]) -> Self:
        """A table with a store column, from the rows for each store."""
        frame = pl.concat(own.with_columns(store=pl.lit(code)) for code, own in rows.items()).head(limits.ROWS + 1)
        if (whole := frame.collect()).height > limits.ROWS:
            raise limits.too_many_rows(self.name)
        return replace(self, frame=whole, headers={"store": _LOCATION} | self.headers, by_location={})

    def distinct(self, name: str) -> list[str]:
        return self.frame[name].unique().to_list() if name in self.headers else [""]

    def price(self, name: str, text: str, currency_code: str) -> Money | None:
        with naming(name, text):
            price = parse_price(text, self.decimals[name], currency_code)
        return None if price is None else self.in_major_units(price, currency_code)

    def in_major_units(self, amount: Money, currency_code: str) -> Money:
        return amount * stored_currency(currency_code).minor_unit // SCALE if self.profile.minor_units else amount

    def day(self, name: str, text: str) -> date | None:
        try:
            return parse_date(date_text(name, text), self.date_orders[name])
        except NotADate as error:
            raise Unusable(f"{quoted(text)} in {name} {error}.") from None

    def codes(self) -> ParsedColumn:
        """An unusable code keeps its text."""
        cells = pl.col("item_ref")
        odd = self.frame.select(cells.filter(~are_plain_codes(cells)).unique()).to_series().to_list()
        tidied = pl.coalesce(parse_each(cells, odd, tidy_code, pl.String()).value, cells)
        return ParsedColumn(tidied, parse_each(cells, odd, code_in, pl.String()).fault)

    def prices(self, name: str, currency_code: str) -> ParsedColumn:
        parse = partial(self.price, name, currency_code=currency_code)
        cells, is_number = pl.col(name), pl.col(number_flag(name))
        texts = parse_each(cells, self.distinct(name), parse, pl.Int64())
        if not self.frame[number_flag(name)].any():
            return texts
        # The number 1.995 and the text "1.995" need not be the same price.
        numbers = parse_each(cells, self.distinct(name), lambda text: parse(Number(text)), pl.Int64())
        return ParsedColumn(*(pl.when(is_number).then(a).otherwise(b) for a, b in zip(numbers, texts, strict=True)))

    def days(self, name: str) -> ParsedColumn:
        return parse_each(pl.col(name), self.distinct(name), partial(self.day, name), pl.Date())

    def problems_in(self, rows: pl.DataFrame, *messages: pl.Expr) -> list[Problem]:
        """Each of `messages` is null for the rows that have no such problem."""
        said = rows.select("line", *(message.alias(str(n)) for n, message in enumerate(messages)))
        said = said.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        return [Problem(self.name, line, text) for line, *texts in said.iter_rows() for text in texts if text]


def read_table(source: Source, role: Role, profile: Profile, currency_code: str = "") -> Table:
    """A currency with no minor unit settles what 12.990 is."""
    layout = find_layout(source, role, profile)
    table = _as_printed(source, layout, role, profile)
    table.notes += notes_on_columns(source.name, layout, role, profile)
    if role in SURFACE_ROLES and _has_only_zero_prices(table):
        check_prices_are_not_elsewhere(source.name, layout, profile)
    if table.key == "gtin" and "item_ref" in table.headers:
        _mend_barcodes(table)
    if role is not Role.STORES:
        _leave_out_errors(table)
    _report_unread_dates(table, layout, profile)
    all_texts = table
    if layout.match.preset and role in SURFACE_ROLES:
        printed = table.frame
        _follow_vendor(table, layout.match.preset, list(layout.match.extras), profile.location)
        all_texts = replace(table, frame=pl.concat([printed, table.frame], how="diagonal"))
    _settle_decimals(all_texts, profile, currency_code)
    _settle_date_orders(all_texts, profile)
    if role is Role.BATCH:
        _continue_headings(table)
    return table


def skim_table(source: Source, role: Role, profile: Profile) -> Table:
    """The text in whichever columns are found, for a file that `read_table` refuses. No price or date can be asked."""
    table = _as_printed(source, best_layout(source, role, profile), role, profile)
    if role is Role.BATCH:
        table.frame = table.frame.with_columns(_references())
    return table


def _as_printed(source: Source, layout: Layout, role: Role, profile: Profile) -> Table:
    too_many = source.data.count(b"\n") > limits.ROWS and has_too_many_rows(layout, role)
    if too_many or (frame := read_body(layout, role)) is None:
        raise limits.too_many_rows(source.name)
    headers = {name: layout.headers[at].strip() or f"Column {at + 1}" for name, at in layout.match.positions.items()}
    key, unmapped = profile.code_kind, len(layout.headers) - len(headers)
    detected = layout.grid.detected | {"header_line": layout.line or None, "columns": dict(headers), "key": key}
    for name in (wanted.name for wanted in FIELDS[role] if wanted.name in profile.values):
        # A figure in a profile has a point, whatever the file's mark.
        value, blank = str(profile.values[name]), are_blank(pl.col(name))
        marked = [(pl.col(number_flag(name)) | blank)] * (number_flag(name) in frame and "," not in value)
        frame = frame.with_columns(pl.when(blank).then(pl.lit(value)).otherwise(name).alias(name), *marked)
        headers.setdefault(name, "the profile's value")
    return Table(
        source.name, role, key, frame, headers, detected, list(layout.grid.problems), unmapped, profile=profile
    )


def _has_only_zero_prices(table: Table) -> bool:
    cells = table.frame["price"]
    return cells.str.contains("0").any() and not cells.str.contains("[1-9]").any()


def _mend_barcodes(table: Table) -> None:
    profile, cells = table.profile, table.frame["item_ref"]
    if profile.scale_prefixes or not profile.check_digits or cells.str.ends_with(".0").any():
        mend = partial(
            mended_barcode, lacks_check_digit=not profile.check_digits, scale_prefixes=profile.scale_prefixes
        )
        cells = cells.replace({cell: mend(tidy_code(cell)) for cell in cells.unique()})
        table.frame = table.frame.with_columns(cells)
    wrong = [cell for cell in cells.unique() if has_wrong_check_digit(tidy_code(cell))]
    rows = table.frame.filter(pl.col("item_ref").is_in(wrong)).select("line", "item_ref")
    if len(wrong) > max(_FEW_BARCODES, cells.n_unique() // 2):
        message = f"{len(wrong):,} barcodes have a wrong check digit. If it is left off, set check_digits = false."
        table.notes.append(Problem(table.name, rows["line"][0], message))
    else:
        said = "The barcode {} has a wrong check digit. It is compared as it stands."
        table.notes += [Problem(table.name, line, said.format(quoted(code))) for line, code in rows.iter_rows()]


def _references() -> pl.Expr:
    reference = descriptions_in(pl.col("batch_ref")).str.head(limits.CODE_CHARACTERS)
    return pl.when(pl.col("fault").is_null(), reference != "").then(reference)


def _follow_vendor(table: Table, preset: str, extras: list[str], location: str | None) -> None:
    table.preset, table.detected["preset"] = PRESETS[preset], preset
    rows, table.by_location = table.preset.rules(Export(table.frame.lazy(), table.role, extras))
    if location:
        if (rows := table.rows_at(location)) is None:
            there = listed(list(table.by_location)) or "none"
            raise Refusal(table.name, f"The profile's location is {quoted(location)}, and the file has {there}.")
        table.by_location = {}
    if rows is None:
        table.frame = table.as_stores(table.by_location).frame
        table.headers["store"] = _LOCATION
        return
    # Such as a row for one more of a product's pictures.
    is_empty = pl.all_horizontal(pl.col(name) == "" for name in table.headers) & pl.col("fault").is_null()
    table.frame = rows.filter(~is_empty).collect()
    if table.by_location or location:
        table.headers.pop("store", None)


def _leave_out_errors(table: Table) -> None:
    """A price, a date or a code that is an error spoils its item. In any other cell it hides what the row is for."""
    for wanted in (each for each in FIELDS[table.role] if each.kind is FieldKind.TEXT and each.name in table.headers):
        if wanted.name in ("item_ref", *ALIAS_FIELDS) or wanted.name in _SPOILT_ALONE:
            continue
        cells = pl.col(wanted.name)
        failed = cells.str.contains(f"(?i)^{ERROR}$")
        if wanted.name in ("description", "aisle", "net_content", "unit_price_unit"):
            table.frame = table.frame.with_columns(pl.when(~failed).then(cells).fill_null(""))
            continue
        for line, text in table.frame.filter(failed).select("line", cells).iter_rows():
            message = f"{quoted(text)} in {wanted.name} {error_in(text)}. The row is left out."
            table.problems.append(Problem(table.name, line, message))
        table.frame = table.frame.filter(~failed)


def _continue_headings(table: Table) -> None:
    """A blank reference or moment continues the row above, whoever that is for, or else takes the first given."""
    day, in_place = table.days("effective_from"), pl.col("fault").is_null()
    stated = (
        _references(),
        pl.when(in_place, day.value.is_not_null() | day.fault.is_not_null()).then("effective_from"),
    )
    table.frame = table.frame.with_columns(cells.forward_fill().backward_fill().fill_null("") for cells in stated)


def _report_unread_dates(table: Table, layout: Layout, profile: Profile) -> None:
    """A promotion whose last day goes unread would authorise its price for ever."""
    if table.role is Role.PROMOTIONS and "ends_on" not in table.headers and "ends_on" not in profile.columns:
        unread = [h for h in layout.headers if h.strip() not in table.headers.values() and _DATE_HEADER.search(fold(h))]
        if unread:
            message = (
                f"{quoted(unread[0])} is not read, so no promotion here ends. If it is the last day, map it as ends_on."
            )
            table.problems.append(Problem(table.name, layout.line or None, message))


def _distinct(table: Table, kind: FieldKind) -> dict[str, list[str]]:
    """The texts in each field of a kind. Rows that have slipped, and cells marked as numbers, prove nothing."""

    def texts(name: str) -> list[str]:
        counts = pl.col("fault").is_null() & (~pl.col(number_flag(name)) if kind is FieldKind.PRICE else True)
        return table.frame.select(pl.col(name).filter(counts).unique()).to_series().to_list()

    names = [wanted.name for wanted in FIELDS[table.role] if wanted.kind is kind]
    return {name: texts(name) if name in table.headers else [] for name in names}


def _settle_decimals(table: Table, profile: Profile, currency_code: str) -> None:
    """A column's own values decide its mark, then the file's other price columns."""
    columns = _distinct(table, FieldKind.PRICE)
    marks = {name: profile.decimal or decimal_mark(texts) for name, texts in columns.items()}
    amounts = (text for name, texts in columns.items() if name != "quantity" for text in texts)
    shared = next(filter(None, marks.values()), None) or decimal_mark(amounts, currency_code)
    for name, texts in columns.items():
        mark = marks[name] or shared
        if mark is None and (unclear := set(filter(has_unclear_comma, texts))):
            advice = 'Set decimal = "," or "." in a profile.'
            raise _unclear(table, name, unclear, f"could have a decimal comma or a thousands comma. {advice}")
        table.decimals[name] = mark or "."
    if columns:
        table.detected["decimal"] = shared or "."


def _settle_date_orders(table: Table, profile: Profile) -> None:
    columns = _distinct(table, FieldKind.DATE)
    orders = {name: profile.date_order or date_order(texts) for name, texts in columns.items()}
    proven = set(filter(None, orders.values()))
    shared = table.detected["date_order"] = proven.pop() if len(proven) == 1 else None
    for name, texts in columns.items():
        table.date_orders[name] = orders[name] or shared
        if table.date_orders[name] is None and name != "stamped_on" and any(map(_is_unclear, texts)):
            deciding = table if name.startswith("valid_") else table.only(_dates_decide(table))
            if unclear := set(filter(_is_unclear, _distinct(deciding, FieldKind.DATE)[name])):
                advice = 'Set date_order = "dmy" or "mdy" in a profile.'
                raise _unclear(deciding, name, unclear, f"could be day first or month first. {advice}")


def _dates_decide(table: Table) -> pl.Expr:
    if "sale_price" in table.frame:
        return pl.col("sale_price").str.contains("[1-9]") & (table.role is not Role.SHELF)
    if "scope" in table.frame:
        return pl.col("scope").is_in([text for text in table.distinct("scope") if fold(text) != "none"])
    return pl.lit(True)


def date_text(name: str, text: str) -> str:
    return interval_ends(text)[name == "sale_to"] if name in ("sale_from", "sale_to") else text


def _is_unclear(text: str) -> bool:
    try:
        parse_date(text)
    except NotADate as error:
        return isinstance(error, UnclearDate)
    return False


def _unclear(table: Table, name: str, texts: set[str], doubt: str) -> Refusal:
    line, text = table.frame.filter(pl.col(name).is_in(texts)).select("line", name).row(0)
    return Refusal(table.name, f"{quoted(text)} in {quoted(table.headers[name])} {doubt}", line)

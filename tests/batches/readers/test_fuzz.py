"""Whatever the bytes, a reader gives rows, problems or a refusal."""

import csv
import io
from contextlib import suppress
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from batches.domain.reconcile import Setting, reconcile_record, reconcile_tables
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.stores import read_stores
from batches.readers.tables.table import read_table
from batches.readers.values.dates import NotADate, parse_date
from batches.readers.values.prices import NotAPrice, parse_price
from rulebooks.money import Currency
from tests.reports import report_json
from tests.running import EFFORT
from tests.world import RECORD, batch

from .helpers import TODAY, price_list, read, source
from .test_formats import SAVED_AS

TABLES = {
    Role.BATCH: batch("A=1>2 B=2>3.995"),
    Role.PROMOTIONS: "item_ref,scope,price,starts_on,ends_on,min_quantity\nA,all,1.50,2026-03-01,14/03/2026,1\n",
    Role.CATALOGUE: "item_ref,alias,surfaces,aisle,store\nA,0017,shelf pos,4,\nB,B-2,,,\n",
}
SEEDS = [(Role.POS, way, data) for way, data in SAVED_AS.items()] + [
    (role, role, text) for role, text in TABLES.items()
]
SPLINTERS = [
    b'"',
    b",",
    b";",
    b"\n",
    b"\x00",
    b"\xff",
    b"<",
    b"{",
    b"]",
    b"&#0;",
    b"\\ud800",
    b"-",
    b"9" * 30,
    b"e999",
    "²".encode(),
]


def mutations(data, count):
    chance, data = Random(len(data)), source(data).data
    for _ in range(count):
        mutated = bytearray(data)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(mutated) + 1)
            piece = chance.choice(
                [b"", chance.choice(SPLINTERS), chance.randbytes(1), data[chance.randrange(len(data)) :][:20]]
            )
            mutated[at : at + chance.choice([0, 1, 1, 8])] = piece
        yield source(bytes(mutated))


def outcomes(run, files):
    """Count reports and refusals. Each report must be storable, and anything else fails the test."""
    reports = refusals = 0
    for file in files:
        try:
            text = str(run(file))
            reports += 1
        except Refusal as refusal:
            text = str(refusal)
            refusals += 1
        assert "\\x00" not in repr(text)
        text.encode()
    return reports + refusals


@pytest.mark.parametrize(
    ("role", "data"), [(role, data) for role, _, data in SEEDS], ids=[name for _, name, _ in SEEDS]
)
def test_damaged_tables(role, data):
    def run(file):
        files = {Role.BATCH: (source(TABLES[Role.BATCH]), Profile()), role: (file, Profile())}
        return report_json(reconcile_tables(files, Setting(TODAY)))

    assert outcomes(run, mutations(data, 20 * EFFORT)) == 20 * EFFORT


def test_damaged_records():
    files = mutations(RECORD, 100 * EFFORT)
    assert outcomes(lambda file: report_json(reconcile_record(file, Setting(TODAY))), files) == 100 * EFFORT


def test_damaged_lists_of_stores():
    stores = "store,currency,time_zone,surfaces,opens_at\n1,EUR,Europe/Zagreb,shelf pos,07:00\n"
    assert outcomes(lambda file: read_stores(read_table(file, Role.STORES, Profile())), mutations(stores, 200)) == 200


@settings(max_examples=250 * EFFORT)
@given(st.text("0123456789.,'-/: TeE+$€xMar²٣", max_size=14))
def test_any_cell_is_a_value_a_blank_or_a_named_fault(text):
    with suppress(NotAPrice):
        assert 0 <= (parse_price(text) or 0) < 2**63
    with suppress(NotADate):
        assert parse_date(text) is None or any(map(str.isdigit, text))


codes = st.from_regex(r"[A-Z]?[0-9]{1,13}", fullmatch=True)
names = st.text(st.characters(codec="cp1252", exclude_categories=["Cc"]) | st.just("\n"), max_size=12)


@settings(max_examples=100 * EFFORT)
@given(
    st.dictionaries(codes, st.tuples(names, st.integers(0, 10**7)), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(
        [str.maketrans({}), str.maketrans(",.", ".,"), str.maketrans(",.", " ,"), str.maketrans({",": ""})]
    ),
)
@example({"0": ("\xa0¡Â", 0)}, "|", "cp1252", {})
def test_what_is_written_is_what_is_read(items, separator, encoding, marks):
    text = io.StringIO()
    rows = (
        [code, name, f"{cents // 100:,}.{cents % 100:02}".translate(marks)] for code, (name, cents) in items.items()
    )
    csv.writer(text, delimiter=separator).writerows([["SKU", "Name", "Price"], *rows])
    expected = {code: Currency().format(cents * 10_000) for code, (_, cents) in items.items()}
    # No detector can tell a code page from a few random letters.
    stated = {"encoding": encoding} if encoding == "cp1252" else {}
    assert read(text.getvalue().encode(encoding), **stated) == (expected, [])


CODES = st.sampled_from(["A", "B", " A ", "007", "4006381333931", "4.00638E+12", "", "#N/A", "=1", "Č 1", "a\tb"])
CELLS = st.sampled_from(["1.20", "1.2", " 3 ", "", "n/a", "0", "-1", "2/$5", "€1.20", "2026-03-06", "soon"])


@given(
    st.lists(
        st.lists(CELLS, min_size=1, max_size=4).flatmap(lambda cells: CODES.map(lambda code: [code, *cells])),
        max_size=8,
    )
)
@settings(max_examples=100 * EFFORT)
def test_a_code_that_is_taken_as_it_stands_would_parse_to_the_same(rows):
    def outcome():
        try:
            prices = price_list("\n".join(["item_ref,price,sale_price,stamped_on", *map(",".join, rows)]))
        except Refusal as refusal:
            return str(refusal)
        return prices.frame.rows(), prices.problems

    by_column = outcome()
    with patch("batches.readers.tables.table.are_plain_codes", lambda codes: codes.is_null()):
        assert outcome() == by_column

"""polars splits the plain lines of a CSV, and must give just what the tokeniser gives."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batches.readers.formats import delimited, even_rows
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.table import read_table

from .helpers import source

PLAIN = st.sampled_from(["A1", "1.20", "5", "50", "", "sku", "Total", "Č 1", "#", '"a, b"', '""', '"9"" pie"', "x "])
CELLS = PLAIN | PLAIN | st.text('a1,;\t|" \r\n\\\x0b\u2028', max_size=4)
ROWS = st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.lists(PLAIN, max_size=4), max_size=9)
HEADERS = st.sampled_from([["sku", "name", "price"], ["sku", "price", ""], ['"name"', "price", "sku"]])


def outcome(text, separator):
    try:
        table = read_table(source(text), Role.POS, Profile(separator=separator, encoding="utf-8"))
    except Refusal as refusal:
        return str(refusal)
    return table.frame.schema, table.frame.rows(), table.problems


@settings(max_examples=400)
@given(
    st.sampled_from(["", "Prices\n\n"]), HEADERS, ROWS, st.sampled_from(",;\t|"), st.sampled_from(["", "\n", "\r\n"])
)
def test_both_ways_give_the_same_table(title, header, rows, separator, end):
    text = title + (end or "\n").join(map(separator.join, [header, *rows])) + end
    with patch.object(delimited, "split_evenly", return_value=None):
        tokenised = outcome(text, separator)
    assert outcome(text, separator) == tokenised


def test_lines_keep_their_numbers_from_one_passage_to_the_next(monkeypatch):
    monkeypatch.setattr(even_rows, "_PASSAGES_AT_ONCE", 1)
    text = "".join("\n" if n % 100 == 0 else f'A{n},"{n}"\n' for n in range(1, 2001))
    frame, others = even_rows.split_evenly(source(text), "utf-8", ",", 2)
    assert frame.rows() == [(f"A{n}", str(n), n) for n in range(1, 2001) if n % 100]
    assert others == [(n, []) for n in range(100, 2001, 100)]


@pytest.mark.parametrize("text", ['a,b\nA,"one\nB,2\ntwo"\n', 'a,b\nA,"stray\nB,2\n'])
def test_a_quote_left_open_sends_the_whole_file_to_the_tokeniser(text):
    assert even_rows.split_evenly(source(text), "utf-8", ",", 2) is None

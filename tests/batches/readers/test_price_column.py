from hypothesis import given
from hypothesis import strategies as st

from batches.readers.tables.price_column import ABSENT, PriceColumn, differences

lists = st.dictionaries(st.sampled_from("ABCDEF"), st.sampled_from([None, 0, 1, 2]))


def column(prices):
    return PriceColumn(list(prices), list(prices.values()))


@given(lists)
def test_a_column_reads_as_a_dict(prices):
    held = column(prices)
    assert (dict(held), list(held.items()), list(held.values())) == (prices, [*prices.items()], [*prices.values()])
    assert ("A" in held, held.get("A", 9)) == ("A" in prices, prices.get("A", 9))


@given(st.lists(lists, min_size=1, max_size=3), lists)
def test_differences_are_those_from_the_list_that_is_asked_about(olds, new):
    held = column(new)
    for old in olds:
        pairs = {key: (old.get(key, ABSENT), new.get(key, ABSENT)) for key in old | new}
        expected = {key: (was, now) for key, (was, now) in pairs.items() if was != now}
        assert differences(column(old), held) == differences(old, held) == differences(old, new) == expected

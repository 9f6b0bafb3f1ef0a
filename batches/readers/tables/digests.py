"""Tell whether two files say the same, whatever the order of their rows."""

from collections.abc import Hashable, Iterable, Sequence

from xxhash import xxh3_64_intdigest

from batches.lib.columns import each_once, is_uniform


def digest_of_rows(keys: Iterable[str], first: Sequence[Hashable], *others: Sequence[Hashable]) -> str:
    """Values count as equal if they print alike. The rows' hashes are added up, which saves sorting them."""
    encoded = list(map(str.encode, keys))
    totals = [sum(map(xxh3_64_intdigest, encoded, each_once(_seed, first)))]
    for column in others:
        # The first column has covered the keys, so one value for all rows is hashed once.
        alike = is_uniform(column)
        totals.append(_seed(column[0]) if alike else sum(map(xxh3_64_intdigest, encoded, each_once(_seed, column))))
    return "".join(f"{total % 2**64:016x}" for total in totals)


def _seed(value: Hashable) -> int:
    return xxh3_64_intdigest(str(value).encode())

"""Tell whether two files say the same, whatever the order of their rows.

Digests are stored, so their results must never change. polars' own hashes may differ between its versions.
"""

from collections.abc import Hashable, Iterable

from xxhash import xxh3_64_intdigest


def digest_of_rows(keys: Iterable[str], *columns: Iterable[Hashable]) -> str:
    """Values count as equal if they print alike. The rows' hashes are added up, which saves sorting them."""
    encoded, totals = list(map(str.encode, keys)), list[int]()
    for column in map(list, columns):
        seeds = {value: xxh3_64_intdigest(str(value).encode()) for value in set(column)}
        # The first column has covered the keys, so one value for all rows is hashed once.
        if totals and len(seeds) == 1:
            totals += seeds.values()
        else:
            totals.append(sum(map(xxh3_64_intdigest, encoded, map(seeds.__getitem__, column))))
    return "".join(f"{total % 2**64:016x}" for total in totals)

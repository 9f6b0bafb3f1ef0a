"""Tell whether two files say the same, whatever the order of their rows."""

from collections.abc import Hashable, Iterable, Sequence

from xxhash import xxh3_64_intdigest

from .lines import each_once


def digest_of_rows(keys: Iterable[str], *columns: Sequence[Hashable]) -> str:
    """Values count as equal if they print alike. The rows' hashes are added up, which saves sorting them."""
    encoded = list(map(str.encode, keys))
    totals = (sum(map(xxh3_64_intdigest, encoded, each_once(_seed, column))) for column in columns)
    return "".join(f"{total % 2**64:016x}" for total in totals)


def _seed(value: Hashable) -> int:
    return xxh3_64_intdigest(str(value).encode())

"""Files in different currencies never agree, though nobody has said which is meant."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from batches.readers.values.prices import currencies_meant

_SIGN = r"[^\d\s.,/()+'’=-]+"


def currency_in_dispute(printed: Iterable[pl.Series]) -> str:
    """The code that most cells fit, if no one fits all that name any. Otherwise ""."""
    cells = pl.concat([pl.Series(dtype=pl.String), *printed]).drop_nulls()
    marked = cells.filter(cells.str.contains(_SIGN)).str.extract_all(_SIGN).explode().value_counts(sort=True)
    signs = {codes: count for sign, count in sorted(marked.iter_rows()) if (codes := currencies_meant(sign))}
    votes: Counter[str] = Counter()
    for codes, count in signs.items():
        votes.update(dict.fromkeys(codes, count))
    return next((code for code, count in votes.most_common(1) if count < sum(signs.values())), "")

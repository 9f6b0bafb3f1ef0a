"""Propose a new mapping for a file whose columns were renamed or moved, from the values of the last healthy capture."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from batches.domain.wording import WORDING
from batches.readers.profiles import Profile
from batches.readers.roles import FIELDS, Role
from batches.readers.source import Refusal, Source
from batches.readers.tables.layout import best_layout
from batches.readers.tables.places import rows_for
from batches.readers.tables.surfaces import read_prices
from batches.readers.tables.table import read_table

from .columns import columns_by_value, other_columns, store_column
from .snapshot import Prices, prices_in

SAMPLE_ROWS = 3_000


class ColumnChange(NamedTuple):
    """A column is a header or a position from 1. None is a column that was not read, or will not be."""

    field: str
    label: str
    old: str | int | None
    new: str | int | None
    # False where the column was chosen by its name or its look, and so needs a person's eye.
    by_value: bool


@dataclass(frozen=True)
class Agreement:
    """How the whole file, read under the new profile, compares with the last healthy capture."""

    codes: int
    healthy_codes: int
    codes_matched: int
    prices_compared: int
    prices_equal: int

    @property
    def fits(self) -> bool:
        """Equal prices under equal codes are rare by chance, and a majority leaves room for real changes."""
        most_codes = 2 * self.codes_matched > min(self.codes, self.healthy_codes)
        return most_codes and 2 * self.prices_equal > self.prices_compared


@dataclass(frozen=True)
class ProposedRepair:
    profile: Profile
    columns: tuple[ColumnChange, ...]
    agreement: Agreement

    def to_json(self) -> dict[str, Any]:
        return {
            "profile": self.profile.to_settings(),
            "columns": [column._asdict() for column in self.columns],
            "agreement": asdict(self.agreement) | {"sentence": WORDING.sentence("agreement", **asdict(self.agreement))},
        }


def propose_repair(
    source: Source,
    role: Role,
    profile: Profile,
    healthy: Prices,
    day: date,
    *,
    currency_code: str = "",
    headers: Mapping[str, str] | None = None,
    stores: Sequence[str] = (),
) -> ProposedRepair | None:
    """None where nothing fits, or where the profile already reads the best columns.

    `healthy` holds the last healthy capture's prices, and `headers` its header for each field, which a profile does
    not know where they were detected. `stores` are the codes that the file may hold, that capture's store first.
    """
    detected = {name: header for name, header in (headers or {}).items() if name not in profile.values}
    old = {name: column for name, column in {**detected, **profile.columns}.items() if column}
    try:
        layout = best_layout(source, role, profile)
        rows = layout.first_rows(SAMPLE_ROWS)
        proven = columns_by_value(layout, rows, profile, healthy)
        if not proven:
            return None
        if "store" in old:
            proven |= store_column(layout, rows, proven, stores)
        positions = proven | other_columns(layout, rows, role, profile, proven, old.keys() if headers else None)
        if positions == layout.match.positions and not layout.match.faults:
            return None
        new = {name: layout.column_name(at) for name, at in positions.items()}
        repaired = replace(profile, columns={**dict.fromkeys(profile.columns, ""), **new})
        table = read_table(source, role, repaired, currency_code)
        if stores:
            table = rows_for(table, stores[0])
        agreement = _agreement(prices_in(read_prices(table, currency_code, day)), healthy)
    except Refusal:
        return None
    changes = tuple(
        ColumnChange(wanted.name, wanted.label, old.get(wanted.name), new.get(wanted.name), wanted.name in proven)
        for wanted in FIELDS[role]
        if wanted.name in old or wanted.name in new
    )
    return ProposedRepair(repaired, changes, agreement) if agreement.fits else None


def _agreement(prices: Prices, healthy: Prices) -> Agreement:
    matched = healthy.join(prices, on="key", suffix="_now")
    compared = matched.filter(pl.col("price") > 0)
    equal = compared.filter(pl.col("price") == pl.col("price_now")).height
    return Agreement(len(prices), len(healthy), len(matched), len(compared), equal)

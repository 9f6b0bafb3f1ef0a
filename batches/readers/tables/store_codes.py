"""The stores that some files are for, as far as their names or a store column tell."""

from collections.abc import Sequence
from contextlib import suppress

from batches.readers.formats.archives import names_in_bundle
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal, Source
from batches.readers.values.names import stores_in_names

from .layout import best_layout
from .places import name_in
from .proposal import SAMPLE_ROWS, propose
from .stores import STORE_CODE


def store_codes_in(sources: Sequence[Source]) -> list[str]:
    names = [name for source in sources for name in names_in_bundle(source) or [source.name]]
    codes = set(stores_in_names(names).values())
    for source in () if codes else sources:
        with suppress(Refusal):
            codes |= _in_its_column(source)
    return sorted(filter(STORE_CODE.fullmatch, codes), key=lambda code: (len(code), code))


def _in_its_column(source: Source) -> set[str]:
    layout = best_layout(source, Role.POS, Profile())
    if (at := propose(layout, layout.first_rows(SAMPLE_ROWS), Role.POS, ()).get("store")) is None:
        return set()
    return set(map(name_in, {cells[at] for _, cells in layout.body() if at < len(cells)} - {layout.headers[at]}))

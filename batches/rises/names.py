"""Name the rises that no catalogue or imported line names, from the file that prices them."""

from collections.abc import Sequence

import polars as pl

from batches.captures import extracts
from batches.domain.catalogue import Catalogue
from batches.models import Capture, Rise, Store
from batches.prices.queries import selling_surface

# A feed of changes may have no full file to stop at.
_MOST_FILES = 5


def name_from_captures(store: Store, catalogue: Catalogue, rises: Sequence[Rise]) -> None:
    if not (unnamed := [rise for rise in rises if not rise.description]):
        return
    captures = Capture.objects.of_store(store).trusted().filter(surface=selling_surface(store) or "")
    layers = captures.defer("measures", "figures").back_to_full()
    for capture in [layer for layer in layers if "description" in layer.columns][:_MOST_FILES]:
        codes = [(*catalogue.codes(rise.item_ref), *catalogue.barcodes(rise.item_ref)) for rise in unnamed]
        rows = extracts.load(capture.extract).keyed.filter(pl.col("key").is_in({c for own in codes for c in own}))
        names = dict(rows.select("key", "description").iter_rows())
        for rise, own in zip(unnamed, codes, strict=True):
            rise.description = next(filter(None, map(names.get, own)), "")
        if not (unnamed := [rise for rise in unnamed if not rise.description]):
            return

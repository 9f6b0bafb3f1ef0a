"""Name the rises that no catalogue or imported line names, from the file that prices them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from batches.domain.join import Catalogue
from batches.models import Capture, Rise, SourceFile, Store
from batches.prices.queries import selling_surface
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.table import description_in, read_table
from batches.readers.values.codes import as_gtin

# A feed of changes may have no full file to stop at.
_MOST_FILES = 5


def name_from_captures(store: Store, catalogue: Catalogue, rises: Sequence[Rise]) -> None:
    """Extracts keep no descriptions, and rises are rare enough to read the original for them."""
    if not (unnamed := [rise for rise in rises if not rise.description]):
        return
    captures = Capture.objects.of_store(store).trusted().filter(surface=selling_surface(store) or "")
    layers = captures.defer("measures", "figures").back_to_full()
    for capture in [layer for layer in layers if "description" in layer.columns][:_MOST_FILES]:
        names = _descriptions(capture.file, capture.file.sha256)
        for rise in unnamed:
            codes = (*catalogue.codes(rise.item_ref), *catalogue.barcodes(rise.item_ref))
            rise.description = next(filter(None, map(names.get, codes)), "")
        if not (unnamed := [rise for rise in unnamed if not rise.description]):
            return


@lru_cache(maxsize=1)
def _descriptions(file: SourceFile, sha256: str) -> Mapping[str, str]:
    """Kept, since one file can serve every store. A name that its rows disagree on may be another store's."""
    if file.pruned:
        return {}
    try:
        table = read_table(file.source(), Role(file.role), file.profile)
    except Refusal:
        return {}
    spelling = as_gtin if table.key == "gtin" else str
    names: dict[str, str] = {}
    for code, text in set(zip(table.column("item_ref"), table.column("description"), strict=True)):
        key, name = spelling(code), description_in(text)
        names[key] = name if names.get(key, name) == name else ""
    return names

"""A ZIP of many stores' files, each known by its name."""

from .formats.archives import members_of, names_in_bundle
from .source import Refusal, Source
from .tables.places import some_of
from .values.names import stores_in_names


def member_for(source: Source, store: str | None) -> Source:
    """The file itself, unless it is such an archive."""

    def is_meant(code: str) -> bool:
        return store is not None and code.casefold().lstrip("0") == store.casefold().lstrip("0")

    paths = names_in_bundle(source)
    if not (codes := stores_in_names(paths, is_meant)):
        return source
    if len(own := [path for path, code in codes.items() if is_meant(code)]) == 1:
        return next(members_of(source, own))
    held = some_of(sorted(set(stores_in_names(paths).values()) or paths))
    lack = "Choose one with --store." if store is None else f"It has {len(own) or 'no'} files for store {store}."
    raise Refusal(source.name, f"The archive holds the files of several stores ({held}). {lack}")

"""Files that lie in the watched folder and are no uploads yet, and the stores that they are for."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from batches.captures.routing import StoreIndex
from batches.models import Feed, Store
from batches.readers.values.names import store_in_name

# Files still being written, a sender's markers, and a desktop's clutter.
_IGNORED = re.compile(
    r"^[.~]|~$|\.(?:part|partial|filepart|tmp|temp|crdownload|swp|done|ok|ready|md5|sha256)$|"
    r"^(?:thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)


def files_in(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [path for path in paths if not path.is_symlink() and path.is_file() and not _IGNORED.search(path.name)]


def stores_meant(names: Collection[str], feed: Feed) -> set[int]:
    if not (names and feed.file_pattern):
        return {store.pk for store in feed.served_stores()} if names else set()
    index, known = StoreIndex(feed.served_stores()), list(Store.objects.values_list("code", flat=True))
    codes = (store_in_name(name, feed.file_pattern, known if "*" in feed.file_pattern else ()) for name in names)
    return {store.pk for code in codes if (store := index.get(code or ""))}


def unattended(root: Path) -> Iterator[int]:
    """A store's id for each feed that has a file for it, as far as this machine can see the folder."""
    for feed in Feed.objects.filter(active=True) if root.is_dir() else ():
        with suppress(OSError):
            yield from stores_meant([path.name for path in files_in(root / feed.code)], feed)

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


def stores_by_name(names: Collection[str], feed: Feed) -> dict[str, list[int]]:
    if not names:
        return {}
    stores = list(feed.served_stores())
    if not feed.file_pattern:
        return dict.fromkeys(names, [store.pk for store in stores])  # noqa: RUF024 - never changed
    index, known = StoreIndex(stores), list(Store.objects.values_list("code", flat=True))
    codes = {name: store_in_name(name, feed.file_pattern, known if "*" in feed.file_pattern else ()) for name in names}
    return {name: [store.pk] if (store := index.get(code or "")) else [] for name, code in codes.items()}


def unattended(root: Path) -> Iterator[int]:
    """A store's id for each feed that has a file for it, as far as this machine can see the folder."""
    for feed in Feed.objects.filter(active=True) if root.is_dir() else ():
        with suppress(OSError):
            names = [path.name for path in files_in(root / feed.code)]
            yield from set().union(*stores_by_name(names, feed).values())

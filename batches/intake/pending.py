"""Files that lie in the watched folder and are no uploads yet, and the stores that they are for."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from batches.captures.routing import StoreIndex
from batches.models import Feed, Store, Upload
from batches.readers.values.names import store_in_name

# Beside a file in reading/: its upload's id, and the hash of its bytes.
RECEIPT = ".upload"
# Files still being written, a sender's markers, and a desktop's clutter.
IGNORED = re.compile(
    r"^[.~]|~$|\.(?:part|partial|filepart|tmp|temp|crdownload|swp|done|ok|ready|md5|sha256)$|"
    r"^(?:thumbs\.db|desktop\.ini|_success)$",
    re.IGNORECASE,
)


def feed_folders(root: Path) -> dict[Path, Feed]:
    """A feed keeps the folders of its former codes, since its sender may not have been told."""
    feeds = list(Feed.objects.select_related("profile"))
    former = {root / code: feed for feed in feeds for code in feed.former_codes}
    return former | {root / feed.code: feed for feed in feeds}


def files_in(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if not path.is_symlink() and path.is_file() and not IGNORED.search(path.name)]


def slots_in(folder: Path) -> list[Path]:
    """Each holds one file that has been taken."""
    return [slot for slot in sorted(folder.glob("reading/*")) if slot.is_dir()]


def upload_of(slot: Path, feed: Feed | None) -> Upload | None:
    """After a backup is restored, the id on a receipt may be nobody's, or another file's."""
    receipt = slot / RECEIPT
    if not (said := re.fullmatch(r"(\d{1,18}) (\w*)", receipt.read_text(errors="replace") if receipt.exists() else "")):
        return None
    return Upload.objects.filter(pk=int(said[1]), feed=feed, files__sha256=said[2]).first()


def names_not_taken(folder: Path, feed: Feed | None) -> list[str]:
    orphans = (path for slot in slots_in(folder) if not upload_of(slot, feed) for path in files_in(slot))
    return [path.name for path in (*files_in(folder), *orphans)]


def stores_meant(names: Collection[str], feed: Feed) -> set[int]:
    if not (names and feed.file_pattern):
        return {store.pk for store in feed.served_stores()} if names else set()
    index, known = StoreIndex(feed.served_stores()), list(Store.objects.values_list("code", flat=True))
    codes = (store_in_name(name, feed.file_pattern, known if "*" in feed.file_pattern else ()) for name in names)
    return {store.pk for code in codes if (store := index.get(code or ""))}


def unattended(root: Path) -> Iterator[int]:
    """A store's id for each feed that has a file for it, as far as this machine can see the folder."""
    for folder, feed in feed_folders(root).items() if root.is_dir() else ():
        with suppress(OSError):
            yield from stores_meant(names_not_taken(folder, feed), feed) if feed.active else ()

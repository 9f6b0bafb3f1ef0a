"""Choose the mapping that a file is read with, where that is not simply the one that it was sent with."""

from batches.models import Feed, Repair, SourceFile, Store
from batches.readers.profiles import Profile
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.table import Table, read_table

from .judging import last_healthy


def read_either(file: SourceFile, stores: list[Store]) -> Table:
    """The profile that reads it becomes the file's own."""
    if table := _as_its_feed(file, stores):
        return table
    try:
        return _read(file, file.profile, stores)
    except Refusal:
        if table := _as_before(file, stores):
            return table
        raise


def _as_its_feed(file: SourceFile, stores: list[Store]) -> Table | None:
    """A file that is sent by hand, with no profile, may be the export that a feed failed to bring."""
    if file.upload.feed or file.profile != Profile():
        return None
    feeds = Feed.objects.serving(stores).filter(role=file.role, active=True).select_related("profile")
    for feed in sorted(feeds, key=lambda feed: feed.partial != file.upload.partial):
        profile = feed.reading_profile
        if (
            profile == Profile()
            or set(stores) - set(feed.named_stores())
            or not (table := _tried(file, profile, stores))
        ):
            continue
        if _is_laid_out_like(feed, table):
            _adopt(file, profile)
            return table
    return None


def _is_laid_out_like(feed: Feed, table: Table) -> bool:
    """Named columns vouch for a file by being there. Positions, or no columns at all, would fit any system's."""
    columns = feed.reading_profile.columns.values()
    by_position = any(isinstance(column, int) for column in columns)
    if any(columns) and not by_position:
        return True
    healthy = last_healthy({"feed": feed})
    return table.headers == healthy.columns if healthy else not by_position


def _as_before(file: SourceFile, stores: list[Store]) -> Table | None:
    """A feed's stores need not all change their columns on the day of its repair."""
    feed = file.upload.feed
    if not feed or file.profile != feed.reading_profile or not feed.repairs.filter(state=Repair.State.APPROVED):
        return None
    healthy = last_healthy({"feed": feed, "store__in": stores})
    if not healthy or healthy.file.profile == file.profile:
        return None
    table = _tried(file, healthy.file.profile, stores)
    if not table or table.headers != healthy.columns:
        return None
    _adopt(file, healthy.file.profile)
    return table


def _read(file: SourceFile, profile: Profile, stores: list[Store]) -> Table:
    currencies = {store.currency for store in stores}
    return read_table(file.source(), Role(file.role), profile, currencies.pop() if len(currencies) == 1 else "")


def _tried(file: SourceFile, profile: Profile, stores: list[Store]) -> Table | None:
    try:
        return _read(file, profile, stores)
    except Refusal:
        return None


def _adopt(file: SourceFile, profile: Profile) -> None:
    file.profile_settings = profile.to_settings()
    file.save(update_fields=["profile_settings"])

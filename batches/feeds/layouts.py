"""A feed's stores need not all change their columns on the same day."""

from batches.models import Repair, SourceFile, Store
from batches.readers.roles import Role
from batches.readers.source import Refusal
from batches.readers.tables.table import Table, read_table

from .judging import last_healthy


def read_either(file: SourceFile, stores: list[Store]) -> Table:
    """Under its own profile or, where a repair has left its store behind, the one that last read that store well."""
    try:
        return read_table(file.source(), Role(file.role), file.profile)
    except Refusal:
        if table := _as_before(file, stores):
            return table
        raise


def _as_before(file: SourceFile, stores: list[Store]) -> Table | None:
    feed = file.upload.feed
    if not feed or file.profile != feed.reading_profile or not feed.repairs.filter(state=Repair.State.APPROVED):
        return None
    healthy = last_healthy({"feed": feed, "store__in": stores})
    if not healthy or healthy.file.profile == file.profile:
        return None
    try:
        table = read_table(file.source(), Role(file.role), healthy.file.profile)
    except Refusal:
        return None
    if table.headers != healthy.columns:
        return None
    file.profile_settings = healthy.file.profile_settings
    file.save(update_fields=["profile_settings"])
    return table

"""What is still unread, file by file, with the way to end it."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min, QuerySet

from batches.models import Unread
from batches.readers.roles import Role

Kind = Unread.Kind


class UnreadFile(NamedTuple):
    upload: int
    file: int
    name: str
    received_at: datetime
    kind: Kind
    role: Role
    reference: str
    store_count: int
    # One of its stores, or None.
    store_code: str | None

    @property
    def way_out(self) -> str:
        return way_out(self.kind, self.role, self.reference)


def unread_files(unread: QuerySet[Unread]) -> list[UnreadFile]:
    """Newest first."""
    files = unread.values_list(
        "file__upload", "file", "file__name", "file__upload__received_at", "kind", "role", "reference"
    )
    rows = files.annotate(Count("store"), Min("store__code")).order_by("-file", "kind", "reference")
    return [
        UnreadFile(upload, file, name, at, Kind(kind), Role(role), reference, count, code)
        for upload, file, name, at, kind, role, reference, count, code in rows
    ]


def way_out(kind: str, role: str, reference: str) -> str:
    if reference:
        again = f"Send batch {reference} again, corrected."
    elif role == Role.BATCH:
        again = "No reference is known for it, so send a corrected file and then mark this one as dealt with."
    else:
        again = f"Send a full, corrected file: {Role(role).label.lower()}."
    if kind in (Kind.STRAY, Kind.STRAY_ROWS):
        return f"{again} If it names a store that is none of yours, head office can say so."
    return again

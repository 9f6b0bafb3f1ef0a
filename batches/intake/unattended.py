"""Take a feed's file in where nobody is there to be told of a refusal, so that each is kept as a failed upload."""

from datetime import datetime

from django.core.files import File
from django.db import transaction

from batches.captures.routing import StoreIndex, store_code_in
from batches.lib import clock
from batches.models import Feed, Upload
from batches.readers.roles import Role

from .gaps import gaps_of_refusal
from .submit import HEAD_OFFICE_ROLES, CannotStore, Incoming, NotAccepted, Submission, submit
from .unread import record_refusal


def take(feed: Feed, content: File, *, received_at: datetime | None = None, taken_at: datetime | None = None) -> Upload:
    """CannotStore is the server's own fault, and is left to the caller, who keeps the file and tries again."""
    incoming = Incoming(Role(feed.role), content)
    try:
        return submit(Submission([incoming], feed=feed, received_at=received_at, taken_at=taken_at), None)[0]
    except CannotStore:
        raise
    except NotAccepted as error:
        return refuse(feed, incoming.name, content.size, str(error))


@transaction.atomic
def refuse(feed: Feed, name: str, size: int, error: str) -> Upload:
    """Its bytes are not kept."""
    upload = Upload.objects.create(
        feed=feed, partial=feed.partial, state=Upload.State.FAILED, error=error, finished_at=clock.now()
    )
    upload.files.create(role=feed.role, name=name, size=size, pruned=True)
    if feed.role not in HEAD_OFFICE_ROLES:
        named = StoreIndex(feed.named_stores()).get(store_code_in(name, feed) or "")
        upload.stores.set([named] if named else feed.served_stores())
    record_refusal(upload, gaps_of_refusal(upload))
    return upload

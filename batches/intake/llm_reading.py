"""Have a model read an upload's record, and hold the reading back where a person must confirm it."""

import json
import time
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction

from batches import jobs
from batches.intake.llm.config import LlmConfig, NotConfigured, configured
from batches.lib import clock
from batches.models import Access, Job, LlmReading, SourceFile, Store, Upload
from batches.readers.freetext.assembly import LlmRecord, assemble
from batches.readers.freetext.pieces import Plan, plan_reading
from batches.readers.freetext.prompt import PROMPT_ID, message_for, parse_reply
from batches.readers.records.record import Record
from batches.readers.source import Refusal, quoted

from .gaps import gaps_of_refusal
from .llm import client, ledger
from .submit import NotAccepted
from .unread import record_refusal

if TYPE_CHECKING:
    from pricedesk.accounts.models import User

# After this long, the rest of a record goes to the back of the queue, and other stores get their turn.
TURN_SECONDS = 5


class NothingToConfirm(Exception):
    pass


def advance(claim: jobs.Claim, file: SourceFile, store: Store) -> Record | None:
    """The record, once it is wholly read and needs nobody's word. Until then, None."""
    try:
        config = configured()
    except NotConfigured as error:
        raise Refusal(file.name, str(error)) from None
    plan = plan_reading(file.source(), config.items_per_call)
    reading = _resumed(claim, file, config, plan)
    turn_ends = time.monotonic() + TURN_SECONDS
    while (done := len(reading.replies)) < len(plan.pieces):
        reply = client.read_piece(config, plan, done, partial(ledger.metered, config, file.upload))
        # As escaped text, since PostgreSQL's JSON cannot hold every character that a model can write.
        reading.replies.append(json.dumps(reply.model_dump()))
        with claim.publishing():
            reading.save(update_fields=["replies"])
            progress = f"The model has read {done + 1:,} of {len(plan.pieces):,} pieces."
            Upload.objects.filter(pk=file.upload_id).update(progress=progress)
            if time.monotonic() > turn_ends and done + 1 < len(plan.pieces):
                jobs.request(Job.Kind.READ_UPLOAD, [file.upload_id])
                return None

    read = assemble(plan, [parse_reply(reply) for reply in reading.replies], store.currency)
    with claim.publishing():
        _keep(reading, read)
        if read.needs_confirmation and not reading.confirmed_at:
            Upload.objects.filter(pk=file.upload_id).update(state=Upload.State.UNCONFIRMED, progress="")
            return None
    return read.confirmed(reading.misread)


@transaction.atomic
def confirm(upload: Upload, user: "User", misread: Collection[str] = ()) -> None:
    """`misread` are the items that the person found wrong. They become records to open."""
    _take(upload, user, state=Upload.State.QUEUED)
    reading = LlmReading.objects.get(file__upload=upload)
    if unknown := set(misread) - {item["item_ref"] for item in reading.items}:
        raise NotAccepted(f"The reading has no item {quoted(min(unknown))}.")
    reading.confirmed_by, reading.confirmed_at, reading.misread = user, clock.now(), sorted(set(misread))
    reading.save()
    jobs.request(Job.Kind.READ_UPLOAD, [upload.pk])


@transaction.atomic
def reject(upload: Upload, user: "User") -> None:
    error = f"{user} rejected the model's reading. Send the record in the known layout, or as tables."
    _take(upload, user, state=Upload.State.FAILED, error=error, fingerprint=None, finished_at=clock.now())
    upload.refresh_from_db()
    record_refusal(upload, gaps_of_refusal(upload))


def _take(upload: Upload, user: "User", **changes: object) -> None:
    if upload.stores.exclude(pk__in=Store.objects.for_user(user, Access.DESK)).exists():
        raise PermissionDenied("Confirming or rejecting a reading takes the desk role in its store.")
    if not Upload.objects.filter(pk=upload.pk, state=Upload.State.UNCONFIRMED).update(**changes):
        raise NothingToConfirm("This reading awaits nobody: it has been confirmed or rejected, or needs neither.")


def _resumed(claim: jobs.Claim, file: SourceFile, config: LlmConfig, plan: Plan) -> LlmReading:
    """Replies and a confirmation hold only for the very messages that they were given for."""
    asked = {"prompt_id": PROMPT_ID, "sent": [message_for(piece.text) for piece in plan.pieces]}
    with claim.publishing():
        reading = LlmReading.objects.filter(file=file).first()
        if reading and all(getattr(reading, name) == value for name, value in asked.items()):
            return reading
        LlmReading.objects.filter(file=file).delete()
        return LlmReading.objects.create(file=file, provider=config.provider, model=config.name, **asked)


def _keep(reading: LlmReading, read: LlmRecord) -> None:
    batch, of_items = read.record.batch, {problem for found in read.items for problem in found.problems}
    reading.items = read.items_json()
    reading.batch_ref, reading.effective_on = batch.reference or "", batch.effective_from
    reading.problems = [{"line": p.line, "message": p.message} for p in batch.problems if p not in of_items]
    reading.save()

"""A ZIP of many stores' files. Each is sent on as an upload of its own, so that a bad one stops no other."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.core.files.base import ContentFile

from batches.captures.routing import StoreIndex, store_code_in
from batches.captures.taken import TakenTime
from batches.models import Capture, SourceFile, Store, Upload
from batches.readers.formats.archives import ZIP, members_of, names_in_bundle
from batches.readers.records.record import Reader
from batches.readers.roles import Role
from batches.readers.source import Problem, Refusal, quoted
from batches.readers.tables.places import some_of
from batches.readers.values.names import moments_in_name, stores_in_names

from .submit import Incoming, NotAccepted, Submission, submit


@dataclass
class Parts:
    # By path in the archive.
    stores: dict[str, Store] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Of the files that are left out: the codes that are no store's of ours.
    unknown_codes: list[str] = field(default_factory=list)


def parts_of(file: SourceFile, stores: list[Store]) -> Parts | None:
    """None for any other file."""
    if not file.starts_with(ZIP) or not (paths := names_in_bundle(file.source())):
        return None
    feed, meant, ours = file.upload.feed, StoreIndex(stores), StoreIndex(Store.objects.all())
    if feed and feed.file_pattern:
        codes = {path: code for path in paths if (code := store_code_in(PurePosixPath(path).name, feed))}
    else:
        codes = stores_in_names(paths, lambda code: bool(ours.get(code)))
    parts = Parts()
    for path in paths:
        if (store := meant.get(code := codes.get(path, ""))) and store.active:
            parts.stores[path] = store
        else:
            parts.problems.append(
                Problem(
                    file.name,
                    None,
                    f"{quoted(path)} names none of the stores that the archive was sent to, and is left out.",
                )
            )
            parts.unknown_codes += [] if ours.get(code) else [code or PurePosixPath(path).name]
    if not parts.stores:
        held = f"stores {some_of(sorted(set(codes.values())))}" if codes else some_of(paths)
        raise Refusal(file.name, f"The archive holds files for {held}, and none for a store that it was sent to.")
    return parts


def send_on(file: SourceFile, parts: Parts) -> None:
    upload = file.upload
    taken = TakenTime.of(file, list(parts.stores.values()))
    archives_time = taken.at if taken.exact and taken.source != Capture.TakenFrom.ASSUMED else None
    for member, store in zip(members_of(file.source(), parts.stores), parts.stores.values(), strict=True):
        submission = Submission(
            [Incoming(Role(file.role), ContentFile(member.data, member.name), file.profile)],
            [store],
            upload.feed,
            upload.taken_at or (None if any(moments_in_name(member.name)) else archives_time),
            upload.partial,
            upload.batch_ref,
            upload.effective_moment,
            Reader(upload.reader),
            upload.received_at,
        )
        try:
            part, is_new = submit(submission, None)
        except NotAccepted as error:
            raise Refusal(file.name, str(error)) from None
        if is_new:
            Upload.objects.filter(pk=part.pk).update(part_of=upload, sent_by=upload.sent_by)

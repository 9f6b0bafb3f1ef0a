"""Give a capture its verdict, and say since when its content has been known."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db.models import Q, QuerySet

from batches.captures import extracts
from batches.domain.watchers.baseline import Figures
from batches.domain.watchers.snapshot import Snapshot, prices_in
from batches.domain.watchers.terms import Health
from batches.models import Capture
from batches.readers.roles import Role

from .alerts import record_verdict, review
from .judging import inherit_suspicion, judged


def appraise(capture: Capture, snapshot: Snapshot | None, siblings: Sequence[Capture]) -> None:
    """It is not saved. There is no `snapshot` for a few lines sent by hand. `siblings` came in the same upload."""
    if snapshot:
        judgement = judged(capture, snapshot, capture.stores(), siblings)
        capture.health, capture.repeats = judgement.verdict, judgement.repeats
        capture.figures, capture.measures = asdict(judgement.figures), [m.to_stored() for m in judgement.measures]
    inherit_suspicion(capture)
    if repeated := _repeated_by(capture):
        capture.news_at = repeated.news_at
        capture.health = Health.SUSPECT if capture.suspect else Health.REPEAT


def appraise_again(captures: QuerySet[Capture]) -> None:
    """They may have been held against something that is now withdrawn. A person's word on one stands."""
    for capture in captures.filter(accepted=False).exclude(extract="").select_related("file__upload").order_by("pk"):
        verdict, was_suspect = capture.health, capture.suspect
        capture.health, capture.repeats, capture.measures = Health.COLD_START, 0, []
        capture.news_at = capture.taken_at
        siblings = Capture.objects.filter(file__upload=capture.file.upload, store=capture.store_id)
        appraise(capture, _snapshot_of(capture), list(siblings))
        capture.in_history &= capture.suspect == was_suspect
        capture.save()
        if capture.health != verdict:
            record_verdict(capture)
        elif capture.suspect:
            review(capture)


def _repeated_by(capture: Capture) -> Capture | None:
    """The capture just before it, if that says the same."""
    before = capture.stored_before().filter(surface=capture.surface, taken_at__lte=capture.taken_at)
    own = before.filter(Q(store=capture.store_id) if capture.store_id else Q(store=None, feed=capture.feed_id))
    last = own.select_related("file").defer("measures", "figures").newest_first().first()
    if not last or (last.digest, last.full) != (capture.digest, capture.full) or last.taken_at == capture.taken_at:
        return None
    # One surface of a record may well stand still while the record as a whole is new.
    return last if capture.file.role != Role.RECORD or last.file.sha256 == capture.file.sha256 else None


def _snapshot_of(capture: Capture) -> Snapshot | None:
    if not capture.figures:
        return None
    figures = Figures(**capture.figures)
    blanks = {name: share for name, share in figures.blanks.items() if name != "price"}
    shape = figures.on_sale, figures.sale_dates, figures.unmapped, figures.at_cut
    return Snapshot(prices_in(extracts.load(capture.extract)), capture.digest, blanks, capture.full, *shape)

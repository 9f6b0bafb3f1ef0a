"""The job that holds a file's sales lines against the tags. It runs again whenever more is known of those."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import reduce
from operator import or_

from django.db.models import Q

from batches import jobs
from batches.domain.sales import Charge, charges
from batches.jobs.checks import request_checks
from batches.lib import bulk, clock
from batches.models import Job, NegativeLine, Overcharge, SalesFile, SourceFile, Store
from batches.prices.tags import tags_between
from batches.readers.tables.history import Reduction

from .contents import Contents
from .history import HistoryDraft

logger = logging.getLogger(__name__)


def run(claim: jobs.Claim) -> None:
    waiting = SalesFile.objects.filter(file=claim.job.target, judged=False)
    if not (stores := {each.store for each in waiting.select_related("store")}):
        return
    file = SourceFile.objects.select_related("upload").get(pk=claim.job.target)
    contents = Contents(file.upload, list(file.upload.stores.all()))
    contents.read(file)
    for draft in contents.histories:
        for store in stores.intersection(draft.stores):
            found = _charges_in(draft, store)
            with claim.publishing() as job:
                if job.wanted:
                    return  # The tags have changed meanwhile.
                jobs.lock(Job.Kind.CHECK_STORE, [store.pk])
                if waiting.filter(store=store).update(judged=True) and _save(found, file, store):
                    request_checks([store.pk])


def fail(job: Job, message: str) -> None:
    """Its stores stay not known to be ready, until the file is withdrawn or a later try works."""
    logger.error("The sales of file %s could not be judged: %s", job.target, message)
    job.run_at = clock.now() + timedelta(hours=1)


def _charges_in(draft: HistoryDraft, store: Store) -> list[Charge]:
    sales, reductions = defaultdict(list), defaultdict(list)
    for sale in draft.sales:
        sales[sale.item_ref].append(sale)
    days = [sale.day for sale in draft.sales]
    for reduction in _reductions(store, min(days), max(days)):
        reductions[reduction.item_ref].append(reduction)
    # A day either side, for times that have an offset.
    start, end = (clock.local_moment(day, store.zone) for day in (min(days) - timedelta(1), max(days) + timedelta(2)))
    tags = tags_between(store, list(sales), start, end)
    return [
        each for code in sales for each in charges(sales[code], reductions[code], tags[code], store.zone, store.money)
    ]


def _reductions(store: Store, first: date, last: date) -> Iterable[Reduction]:
    """Those of all files. One that overlapping files share counts once."""
    lines = NegativeLine.objects.filter(store=store, day__range=(first, last), file__upload__withdrawn_at=None)
    by_file: dict[int, Counter[Reduction]] = defaultdict(Counter)
    for file, *fields in lines.values_list("file", *Reduction._fields):
        by_file[file][Reduction(*fields)] += 1
    return reduce(or_, by_file.values(), Counter[Reduction]()).elements()


def _save(found: list[Charge], file: SourceFile, store: Store) -> bool:
    """Returns whether anything changed. A sale that an overlapping file has too is kept once."""
    over = [_row(each, file, store) for each in found if each.excess_minor]
    stored = store.overcharges.paid().filter(Q(file=file) | Q(sold_on__in={row.sold_on for row in over}))
    own, others = {}, Counter[object]()
    for row in stored:
        if row.file_id == file.pk:
            own[row.line, row.excess_minor] = row.pk
        else:
            others[_key(row)] += 1
    new = []
    for row in over:
        if not own.pop((row.line, row.excess_minor), None):
            others[_key(row)] -= 1
            new += [row] * (others[_key(row)] < 0)
    Overcharge.objects.filter(pk__in=bulk.among(own.values())).delete()
    bulk.insert_objects(Overcharge, new)
    return bool(_note_right_sales(found, store) or own or new)


def _note_right_sales(found: list[Charge], store: Store) -> int:
    last_right: dict[str, tuple[date, datetime]] = {}
    for each in (each for each in found if not each.excess_minor):
        when = each.sale.day, each.at or clock.local_moment(each.sale.day, store.zone)
        last_right[each.sale.item_ref] = max(when, last_right.get(each.sale.item_ref, when))
    unproven = store.overcharges.outstanding().filter(rang_right_since=False)
    proven = [
        row.pk
        for row in unproven
        if (right := last_right.get(row.code)) and (right[1] > row.sold_at if row.sold_at else right[0] > row.sold_on)
    ]
    return Overcharge.objects.filter(pk__in=bulk.among(proven)).update(rang_right_since=True)


def _key(row: Overcharge) -> tuple[object, ...]:
    return row.code, row.sold_on, row.receipt or row.sold_at, row.quantity, row.paid


def _row(charge: Charge, file: SourceFile, store: Store) -> Overcharge:
    sale = charge.sale
    return Overcharge(
        store=store,
        file=file,
        line=sale.line,
        code=sale.item_ref,
        receipt=sale.receipt,
        sold_on=sale.day,
        sold_at=charge.at,
        quantity=sale.quantity or 0,
        paid=sale.paid or 0,
        excess_minor=charge.excess_minor,
        price=charge.price,
        tag_price=charge.tag_price,
    )

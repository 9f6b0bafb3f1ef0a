"""A file for many stores that is cut short looks sound to each store that it still has rows for."""

from collections.abc import Collection

from django.db.models import OuterRef, Subquery

from batches.captures.taken import TakenTime
from batches.lib import bulk, clock
from batches.models import Capture, SourceFile, Store


def stores_cut_off(file: SourceFile, with_rows: Collection[Store], sent_to: Collection[Store]) -> list[Store]:
    """Those that shared their last file with the stores that have rows, are open, and have nothing for the day."""
    if file.upload.partial or not (absent := [s for s in sent_to if s not in with_rows and file.role in s.surfaces]):
        return []
    taken = TakenTime.of(file, list(with_rows))
    captures = Capture.objects.filter(surface=file.role, full=True)
    last = captures.filter(feed=file.upload.feed, store=OuterRef("pk"), taken_at__lte=taken.at).newest_first()
    present = Store.objects.filter(pk__in=bulk.among(store.pk for store in with_rows))
    last_files = set(present.values_list(Subquery(last.values("file")[:1]), flat=True))
    of_absent = captures.filter(store__in=bulk.among(store.pk for store in absent)).values_list("store", flat=True)
    lacking = set(of_absent.filter(file__in=bulk.among(filter(None, last_files))))
    lacking -= set(of_absent.filter(holds_from__gte=clock.local_moment(taken.price_day, taken.zone)))
    return [store for store in absent if store.pk in lacking and not store.is_closed(taken.price_day)]

"""Whatever kept a store from being ready before this migration still does after it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Exists, Max, OuterRef, Q

SURFACES = ("shelf", "pos", "digital")


def keep(apps: Apps, schema_editor: object) -> None:
    Unread = apps.get_model("batches", "Unread")
    Unread.objects.bulk_create(Unread(**row) for row in (*_refusals(apps), *_unread_lines(apps)))


def _refusals(apps: Apps) -> Iterator[dict[str, Any]]:
    """Those of the last day, and a surface feed's. Nothing tells whether an older one was ever answered."""
    uploads = apps.get_model("batches", "Upload").objects
    if not (newest := uploads.aggregate(newest=Max("finished_at"))["newest"]):
        return
    counting = Q(finished_at__gt=newest - timedelta(hours=24)) | Q(feed__role__in=SURFACES)
    for upload in uploads.filter(counting, state="failed", dismissed_at=None):
        stores = list(upload.stores.values_list("pk", flat=True))
        is_stray = upload.feed and upload.feed.role in SURFACES and upload.feed.file_pattern and len(stores) > 1
        for file in upload.files.all():
            role = "batch" if file.role == "record" else file.role
            for store in [None] if is_stray or not stores else stores:
                yield {
                    "kind": "stray" if is_stray else "refused",
                    "file": file,
                    "store_id": store,
                    "role": role,
                    "reference": upload.batch_ref if role == "batch" else "",
                    "taken_at": (upload.taken_at or upload.received_at) if role in SURFACES else None,
                }


def _unread_lines(apps: Apps) -> Iterator[dict[str, Any]]:
    checks = apps.get_model("batches", "Check").objects
    revisions = checks.filter(
        store=OuterRef("store"), batch__reference=OuterRef("batch__reference"), revision__gt=OuterRef("revision")
    )
    unread = checks.filter(~Exists(revisions), batch__unread_rows__gt=0, batch__file__isnull=False, replaced_at=None)
    for file, store, reference in set(unread.values_list("batch__file", "store", "batch__reference")):
        yield {"kind": "rows", "file_id": file, "store_id": store, "role": "batch", "reference": reference}


class Migration(migrations.Migration):
    dependencies = [("batches", "0018_unread")]

    operations = [migrations.RunPython(keep, migrations.RunPython.noop)]

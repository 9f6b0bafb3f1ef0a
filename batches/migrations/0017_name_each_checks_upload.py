from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery


def name_uploads(apps: Apps, schema_editor: object) -> None:
    """The first upload of a batch or a record that is linked to the check, or to one that it re-checks."""
    Check, Upload = apps.get_model("batches", "Check"), apps.get_model("batches", "Upload")
    links = Upload.checks.through.objects.filter(
        check__store=OuterRef("store"), check__batch=OuterRef("batch"), upload__files__role__in=("batch", "record")
    )
    first = Subquery(links.order_by("upload_id").values("upload_id")[:1])
    Check.objects.filter(batch__file__isnull=False).update(sent_with=first)


class Migration(migrations.Migration):
    dependencies = [("batches", "0016_withdrawals")]

    operations = [migrations.RunPython(name_uploads, migrations.RunPython.noop)]

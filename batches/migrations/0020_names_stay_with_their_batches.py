"""Every store sees a product's name, so one that a batch gave is left to that batch's line."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Exists, OuterRef


def forget_names(apps: Apps, schema_editor: object) -> None:
    lines = apps.get_model("batches", "Item").objects.filter(batch__file__isnull=False)
    from_a_batch = lines.filter(product=OuterRef("pk"), description=OuterRef("description"))
    apps.get_model("batches", "Product").objects.filter(Exists(from_a_batch), listed=False).update(description="")


class Migration(migrations.Migration):
    dependencies = [("batches", "0019_keep_what_is_unread")]

    operations = [migrations.RunPython(forget_names, migrations.RunPython.noop)]

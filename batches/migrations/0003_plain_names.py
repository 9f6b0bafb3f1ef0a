from django.apps.registry import Apps
from django.db import migrations


def drop_wake_ups(apps: Apps, _: object) -> None:
    """They name a function that has moved. Jobs are rows of their own, for which a worker wakes itself."""
    apps.get_model("django_q", "OrmQ").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("batches", "0002_plan_states_for_any_store"), ("django_q", "0008_auto_20160224_1026")]

    operations = [
        migrations.RenameModel("Landing", "PendingFile"),
        migrations.RenameModel("ModelCall", "LlmCall"),
        migrations.RenameModel("ModelReading", "LlmReading"),
        migrations.RenameModel("ModelTerms", "LlmTerms"),
        migrations.RunPython(drop_wake_ups, migrations.RunPython.noop),
    ]

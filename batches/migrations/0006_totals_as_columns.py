from django.apps.registry import Apps
from django.db import migrations, models


def mark_stale(apps: Apps, _: object) -> None:
    for model in ("Tally", "Incident"):
        apps.get_model("batches", model).objects.update(stale=True)


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0005_save_feed_encodings"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="incident",
            name="whole",
        ),
        migrations.RemoveField(
            model_name="tally",
            name="fixes_since",
        ),
        migrations.RemoveField(
            model_name="tally",
            name="totals",
        ),
        migrations.AddField(
            model_name="incident",
            name="finding_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="incident",
            name="whole_first_store",
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name="incident",
            name="whole_store_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="accepted",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="advised_overcharges",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="advisories",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="claimed",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="counted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="tally",
            name="doubted",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="ended_unfixed",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="exceptions",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_in_12h",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_in_1h",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_in_24h",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_in_48h",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_in_4h",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="fixed_later",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="not_verified",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="overcharges",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="overdue",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="own_advisory",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="own_exception",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="own_record_to_open",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="tally",
            name="records",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(mark_stale, mark_stale),
    ]

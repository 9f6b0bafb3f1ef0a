from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def mark_stale(apps: Any, schema_editor: Any) -> None:
    Finding, DayTally, Tally = (apps.get_model("batches", name) for name in ("Finding", "DayTally", "Tally"))
    days = Finding._base_manager.exclude(store=None).order_by().values_list("store", "opened_on").distinct()
    DayTally._base_manager.bulk_create((DayTally(store_id=store, day=day) for store, day in days), 100)
    Tally._base_manager.update(stale=True)


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0026_sales_across_files"),
    ]

    operations = [
        migrations.CreateModel(
            name="DayTally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("stale", models.BooleanField(default=True)),
                ("wrong_prices", models.PositiveIntegerField(default=0)),
                ("overcharges", models.PositiveIntegerField(default=0)),
                ("undercharges", models.PositiveIntegerField(default=0)),
                ("repeats", models.PositiveIntegerField(default=0)),
                ("verified", models.PositiveIntegerField(default=0)),
                ("seconds_fixing", models.BigIntegerField(default=0)),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="batches.store",
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("store", "day"), name="one_tally_a_day")]},
        ),
        migrations.RemoveIndex(
            model_name="finding",
            name="live_findings_by_item",
        ),
        migrations.RemoveIndex(
            model_name="finding",
            name="live_findings_by_batch",
        ),
        migrations.RemoveIndex(
            model_name="finding",
            name="live_findings_by_incident",
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None), ("incident__isnull", False)),
                fields=["incident", "store", "state", "overcharging", "overcharge_minor", "kind", "closed_at"],
                name="live_findings_by_incident",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["product", "state", "kind", "incident", "closed_at"],
                name="live_findings_by_item",
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("closed_at", None)),
                fields=["batch", "state", "store", "closed_at"],
                name="live_findings_by_batch",
            ),
        ),
        migrations.RunPython(mark_stale, migrations.RunPython.noop),
    ]

import django.db.models.deletion
from django.db import migrations, models

import batches.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0025_what_a_pull_found"),
    ]

    operations = [
        migrations.CreateModel(
            name="ItemSales",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=300)),
                ("unit", models.TextField()),
                ("day", models.DateField()),
                ("first_at", models.TimeField()),
                ("last_at", models.TimeField()),
                ("quantity", models.BigIntegerField()),
                (
                    "sales_file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.salesfile",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="batches.store",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["store", "code"], name="sales_by_item")],
            },
        ),
        migrations.CreateModel(
            name="NegativeLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("item_ref", models.CharField(max_length=300)),
                ("day", models.DateField()),
                ("purchase", models.CharField(blank=True, max_length=100)),
                ("amount", batches.models.fields.MoneyField(editable=False)),
                (
                    "file",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="batches.sourcefile",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="batches.store",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["store", "day"], name="negative_lines_by_day")],
            },
        ),
    ]

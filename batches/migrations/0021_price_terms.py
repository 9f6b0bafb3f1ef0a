import django.db.models.deletion
from django.db import migrations, models

import batches.models.fields
import rulebooks.terms


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0020_names_stay_with_their_batches"),
    ]

    operations = [
        migrations.AddField(
            model_name="item",
            name="unit",
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name="product",
            name="tax_rate",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="promotion",
            name="audience",
            field=models.CharField(choices=rulebooks.terms.Audience.choices, default="all", max_length=8),
        ),
        migrations.AddField(
            model_name="promotion",
            name="paid_for",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="promotion",
            name="quantity",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="promotion",
            name="unit",
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name="result",
            name="terms",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="storerun",
            name="offers_unchecked",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="surfacestate",
            name="terms",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="surfacestate",
            name="unit_price_stayed",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="part_of",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="parts", to="batches.upload"
            ),
        ),
        migrations.AlterField(
            model_name="incident",
            name="kind",
            field=models.CharField(
                choices=[
                    ("missed", "A surface missed a batch"),
                    ("no_prices", "A surface's prices did not come"),
                    ("late", "A surface's file is late"),
                    ("suspect", "A surface's file is suspect"),
                    ("item", "An item fails across stores"),
                    ("flag", "Items have the same flag"),
                    ("unreadable", "A surface has unreadable prices"),
                    ("same_amount", "Items differ by the same amount"),
                    ("same_share", "Items differ by the same percentage"),
                    ("odd_one", "One surface alone differs"),
                    ("out_of_step", "A store is dearer than its zone"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("read_upload", "Read Upload"),
                    ("watch_hours", "Watch Hours"),
                    ("check_store", "Check Store"),
                    ("store_history", "Store History"),
                    ("chain_history", "Chain History"),
                    ("undo_import", "Undo Import"),
                    ("compare_zone", "Compare Zone"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="ZonePrice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100)),
                ("day", models.DateField()),
                ("till_price", batches.models.fields.MoneyField(editable=False)),
                ("usual_price", batches.models.fields.MoneyField(editable=False)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="batches.store"
                    ),
                ),
            ],
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0010_unpack_aligned_blocks"),
        ("rulebooks", "0002_publish_pir_1"),
    ]

    operations = [
        migrations.CreateModel(
            name="StoreRun",
            fields=[
                (
                    "store",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="run",
                        serialize=False,
                        to="batches.store",
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("items", models.PositiveIntegerField(default=0)),
                ("compared", models.PositiveIntegerField(default=0)),
                ("waiting", models.PositiveIntegerField(default=0)),
                ("till_unjoined", models.TextField(blank=True)),
                ("web_unjoined", models.TextField(blank=True)),
            ],
        ),
        migrations.DeleteModel(name="AlignedBlock"),
        migrations.RemoveIndex(
            model_name="result",
            name="waiting_results",
        ),
        migrations.RemoveIndex(
            model_name="result",
            name="replaced_results",
        ),
        migrations.RemoveField(
            model_name="check",
            name="counts",
        ),
        migrations.RemoveField(
            model_name="check",
            name="results_digest",
        ),
        migrations.AddField(
            model_name="batch",
            name="effective_time",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="check",
            name="overtaken_by",
            field=models.ManyToManyField(related_name="+", to="batches.check"),
        ),
        migrations.AddField(
            model_name="check",
            name="plain_items",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="check",
            name="plain_unconfirmed_tags",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="promotion",
            name="dropped_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.promotionlist"
            ),
        ),
        migrations.AddField(
            model_name="promotionlist",
            name="continues",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="continuation",
                to="batches.promotionlist",
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="description",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="tally",
            name="unmet_promotions",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="upload",
            name="effective_time",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AlterField(
            model_name="action",
            name="result",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.result"
            ),
        ),
        migrations.AlterField(
            model_name="affectedstore",
            name="result",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.result"),
        ),
        migrations.AlterField(
            model_name="finding",
            name="batch",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="findings", to="batches.batch"
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="product",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="findings", to="batches.product"
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="result",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.result"
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="store",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="findings",
                to="batches.store",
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
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="batch_check",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="results", to="batches.check"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="digital_capture",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.capture",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.item",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="observation",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.observation",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="pos_capture",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.capture",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="product",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.product"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="rulebook",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="rulebooks.rulebookversion",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="shelf_capture",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.capture",
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="store",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.store"
            ),
        ),
        migrations.AlterField(
            model_name="result",
            name="superseded_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="batches.check",
            ),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["store", "product"], name="results_of_an_item"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(
                condition=models.Q(("replaced_at", None), ("stage", "waiting")),
                fields=["store"],
                name="waiting_results",
            ),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(
                condition=models.Q(("batch_check", None), ("replaced_at", None)),
                fields=("store", "product"),
                name="one_current_result_per_product",
            ),
        ),
    ]

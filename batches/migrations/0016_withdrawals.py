import django.core.serializers.json
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import batches.lib.clock


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0015_llm_calls"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveField(
            model_name="job",
            name="checked_up_to",
        ),
        migrations.AddField(
            model_name="action",
            name="before",
            field=models.JSONField(editable=False, encoder=django.core.serializers.json.DjangoJSONEncoder, null=True),
        ),
        migrations.AddField(
            model_name="capture",
            name="withdrawn_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="check",
            name="sent_with",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="checks_begun", to="batches.upload"
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="void",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="result",
            name="void",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="withdrawn_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="action",
            name="kind",
            field=models.CharField(
                choices=[
                    ("resolve", "Marked resolved"),
                    ("retry", "Retry requested"),
                    ("accept", "Accepted"),
                    ("comment", "Comment"),
                    ("assign", "Owner changed"),
                    ("opened", "Opened"),
                    ("changed", "Fault changed"),
                    ("inconclusive", "Newer data, no proof"),
                    ("reopened", "Reopened"),
                    ("verified", "Verified"),
                    ("reclassified", "Reclassified"),
                    ("withdrawn", "Withdrawn"),
                    ("restored", "Put back"),
                ],
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="check",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("not_due", "Not yet due"),
                    ("waiting", "Waiting for files"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("superseded", "Superseded"),
                    ("withdrawn", "Withdrawn"),
                ],
                db_index=True,
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="feedevent",
            name="kind",
            field=models.CharField(
                choices=[
                    ("verdict", "Verdict"),
                    ("late", "Late"),
                    ("accepted", "New normal accepted"),
                    ("repair_proposed", "Repair Proposed"),
                    ("repair_approved", "Repair Approved"),
                    ("repair_declined", "Repair Declined"),
                    ("thresholds", "Thresholds changed"),
                    ("withdrawn", "File withdrawn"),
                ],
                max_length=16,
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
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField()),
                ("at", models.DateTimeField(default=batches.lib.clock.now)),
                ("note", models.TextField(blank=True)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="withdrawals",
                        to="batches.batch",
                    ),
                ),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "observation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="withdrawal",
                        to="batches.observation",
                    ),
                ),
                ("stores", models.ManyToManyField(related_name="withdrawals", to="batches.store")),
                (
                    "stores_to_correct",
                    models.ManyToManyField(related_name="withdrawals_to_correct", to="batches.store"),
                ),
                (
                    "upload",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="withdrawal",
                        to="batches.upload",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("batch", None), ("observation", None), ("upload", None), _negated=True),
                        name="a_withdrawal_is_of_something",
                    )
                ],
            },
        ),
    ]

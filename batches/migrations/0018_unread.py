import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import batches.lib.clock
import batches.readers.roles


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0017_name_each_checks_upload"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="feed",
            name="former_codes",
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AddField(
            model_name="upload",
            name="dismissal_note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="dismissed_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AlterField(
            model_name="action",
            name="kind",
            field=models.CharField(
                choices=[
                    ("resolve", "Marked resolved"),
                    ("retry", "Retry requested"),
                    ("accept", "Accepted"),
                    ("unaccept", "Acceptance withdrawn"),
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
            model_name="feedalert",
            name="kind",
            field=models.CharField(
                choices=[
                    ("suspect", "Suspect file"),
                    ("unreadable", "Unreadable file"),
                    ("cut_short", "File cut short"),
                    ("late", "Late"),
                    ("folder", "Files not taken"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="store",
            name="currency",
            field=models.CharField(help_text="An ISO 4217 code, such as EUR.", max_length=3),
        ),
        migrations.CreateModel(
            name="UnknownCode",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("code", models.CharField(max_length=100, unique=True)),
                ("foreign", models.BooleanField(default=False, verbose_name="none of ours")),
                ("files", models.ManyToManyField(related_name="unknown_codes", to="batches.sourcefile")),
            ],
            options={
                "ordering": ["code"],
            },
        ),
        migrations.CreateModel(
            name="CodeDecision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("foreign", models.BooleanField(verbose_name="none of ours")),
                ("note", models.TextField()),
                ("at", models.DateTimeField(default=batches.lib.clock.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "code",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="batches.unknowncode"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ReadList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(choices=batches.readers.roles.Role.choices, max_length=12)),
                ("reference", models.CharField(blank=True, max_length=120)),
                ("taken_at", models.DateTimeField(null=True)),
                ("full", models.BooleanField(default=True)),
                ("left_out", models.JSONField(default=list)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lists", to="batches.sourcefile"
                    ),
                ),
                ("stores", models.ManyToManyField(related_name="+", to="batches.store")),
            ],
            options={
                "indexes": [models.Index(fields=["role", "reference", "file"], name="lists_by_reference")],
            },
        ),
        migrations.CreateModel(
            name="Unread",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("refused", "Refused"),
                            ("stray", "For no known store"),
                            ("rows", "Rows left out"),
                            ("stray_rows", "Rows for no known store"),
                            ("cut_short", "Cut short"),
                        ],
                        max_length=10,
                    ),
                ),
                ("role", models.CharField(choices=batches.readers.roles.Role.choices, max_length=12)),
                ("reference", models.CharField(blank=True, max_length=120)),
                ("taken_at", models.DateTimeField(null=True)),
                ("answered", models.BooleanField(default=False)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="unread", to="batches.sourcefile"
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="batches.store"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("answered", False)), fields=["store"], name="still_unread")
                ],
            },
        ),
    ]

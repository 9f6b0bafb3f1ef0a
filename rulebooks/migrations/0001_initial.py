import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RulebookVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "rulebook_id",
                    models.CharField(
                        default="PIR-1",
                        help_text="The id that batch records name.",
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*\\Z", "Use letters and digits, joined by . _ or -"
                            )
                        ],
                        verbose_name="rulebook",
                    ),
                ),
                (
                    "version",
                    models.PositiveIntegerField(editable=False, help_text="Given when it is published.", null=True),
                ),
                ("definition", models.JSONField(editable=False)),
                ("note", models.TextField(blank=True, help_text="Why this version differs from the last.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("published_at", models.DateTimeField(editable=False, null=True)),
                (
                    "published_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("rulebook_id", "version"), name="one_row_per_rulebook_version")
                ],
            },
        ),
    ]

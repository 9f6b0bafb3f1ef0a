from django.db import migrations, models

import batches.models.stores


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0003_plain_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="store",
            name="active",
            field=models.BooleanField(
                default=True, help_text="An inactive store is closed for good, and takes no files."
            ),
        ),
        migrations.AddField(
            model_name="store",
            name="closed_on",
            field=models.CharField(
                blank=True,
                help_text="Weekdays and dates, such as Sun 2026-12-25. Nothing is late on them, and deadlines pause.",
                max_length=2000,
                validators=[batches.models.stores.validate_closed_days],
            ),
        ),
        migrations.AddField(
            model_name="store",
            name="price_zone",
            field=models.CharField(
                blank=True,
                help_text="The price zone, by which a batch or promotion can name it.",
                max_length=100,
                verbose_name="zone",
            ),
        ),
    ]

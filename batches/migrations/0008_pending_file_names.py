import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0007_drop_prepared_change"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="pendingfile",
            name="one_landing_per_feed_and_store",
        ),
        migrations.AlterField(
            model_name="pendingfile",
            name="feed",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="pending_files", to="batches.feed"
            ),
        ),
        migrations.AddConstraint(
            model_name="pendingfile",
            constraint=models.UniqueConstraint(fields=("feed", "store"), name="one_pending_file_per_feed_and_store"),
        ),
    ]

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("batches", "0014_reprint"),
    ]

    operations = [
        migrations.AlterField(
            model_name="llmcall",
            name="upload",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="llm_calls", to="batches.upload"
            ),
        ),
    ]

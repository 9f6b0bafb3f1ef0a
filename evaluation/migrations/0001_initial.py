import django.utils.timezone
from django.db import migrations, models

import evaluation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ran_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("reader", models.CharField(choices=evaluation.models.Contestant.choices, max_length=5)),
                ("corpus", models.CharField(max_length=300)),
                ("corpus_digest", models.CharField(max_length=64)),
                ("rulebook", models.CharField(max_length=60)),
                ("provider", models.CharField(blank=True, max_length=20)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("prompt_id", models.CharField(blank=True, max_length=12)),
                ("grades", models.JSONField()),
                ("bands", models.JSONField(default=dict)),
                ("breaches", models.JSONField(default=list)),
                ("seconds", models.FloatField()),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
    ]

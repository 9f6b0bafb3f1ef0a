from django.db import migrations, models

import batches.models.fields


def _key(to: str) -> models.ForeignKey:
    return models.ForeignKey(to, models.PROTECT, null=True, related_name="+", db_index=False)


class Migration(migrations.Migration):
    """The columns that the next one fills. PostgreSQL cannot alter a table in the transaction that writes to it."""

    dependencies = [("batches", "0008_pending_file_names")]

    operations = [
        migrations.RenameField("result", "reason", "coded_reason"),
        migrations.RenameField("finding", "awaiting", "coded_awaiting"),
        migrations.RemoveField("result", "fingerprint"),
        migrations.AddField("result", "store", _key("batches.store")),
        migrations.AddField("result", "product", _key("batches.product")),
        migrations.AddField("result", "rulebook", _key("rulebooks.rulebookversion")),
        migrations.AddField("finding", "above_promotion", models.BooleanField(default=False)),
        migrations.AddField("observation", "exported_price", batches.models.fields.MoneyField(null=True)),
        *(
            migrations.AddField("check", name, models.PositiveIntegerField(default=0))
            for name in ("aligned", "authorised", "rounded", "not_propagated")
        ),
    ]

from typing import Any

from django.db import migrations


def forget_stores(apps: Any, schema_editor: Any) -> None:
    """PostgreSQL takes a store that its last sample missed for one with no rows, and then reads through all of them.

    With no statistics for the column it expects many rows in every store, and goes to the wanted codes by the index.
    """
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("ALTER TABLE batches_surfacestate ALTER COLUMN store_id SET STATISTICS 0")


class Migration(migrations.Migration):
    dependencies = [("batches", "0001_initial")]
    operations = [migrations.RunPython(forget_stores, migrations.RunPython.noop)]

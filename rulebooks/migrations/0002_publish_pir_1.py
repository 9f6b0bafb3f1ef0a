from datetime import UTC, datetime
from typing import Any

from django.db import migrations

# Spelled out, so that no later change to the code's defaults can alter a published version.
PIR_1 = {
    "tolerance_minor": 1,
    "rounding": "half_up",
    "digital_scope": ["digital"],
    "in_store_scope": ["shelf", "pos"],
    "all_scope": ["shelf", "pos", "digital"],
    "decision_statuses": ["not_determinable", "diverged"],
    "advisories": ["overcharge", "promotion_not_live"],
    "hours_to_fix": 24,
}


def publish_pir_1(apps: Any, schema_editor: Any) -> None:
    apps.get_model("rulebooks", "RulebookVersion").objects.create(
        rulebook_id="PIR-1",
        version=1,
        definition=PIR_1,
        note="Illustrative. It is no law and no retailer's policy.",
        published_at=datetime.now(UTC),
    )


class Migration(migrations.Migration):
    dependencies = [("rulebooks", "0001_initial")]
    operations = [migrations.RunPython(publish_pir_1, migrations.RunPython.noop)]

from datetime import UTC, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db import migrations
from django.db.models import Exists, OuterRef, Subquery
from django.db.models.functions import Coalesce, TruncDate


def describe(apps: Any, schema_editor: Any) -> None:
    Finding, Action, Result, Store = (
        apps.get_model("batches", name) for name in ("Finding", "Action", "Result", "Store")
    )
    findings = Finding._base_manager
    findings.filter(store=None).update(opened_on=TruncDate("opened_at", tzinfo=UTC))
    for zone in set(Store._base_manager.values_list("time_zone", flat=True)):
        findings.filter(store__time_zone=zone).update(opened_on=TruncDate("opened_at", tzinfo=ZoneInfo(zone)))
    excess = Result._base_manager.filter(pk=OuterRef("result"), overcharge_minor__gt=0).values("overcharge_minor")
    findings.filter(overcharging=True).update(overcharge_minor=Coalesce(Subquery(excess), 1))
    own = findings.filter(store__isnull=False)
    for direction, sign in (("under", "lt"), ("over", "gt")):
        seen = Action._base_manager.filter(finding=OuterRef("pk"), **{f"result__overcharge_minor__{sign}": 0})
        own.filter(Exists(seen)).update(direction=direction)
    opened = OuterRef("opened_at")
    fixed = findings.filter(store=OuterRef("store"), product=OuterRef("product"), state="verified")
    own.filter(Exists(fixed.filter(pk__lt=OuterRef("pk"), closed_at__gt=opened - timedelta(days=30)))).update(
        is_repeat=True
    )


class Migration(migrations.Migration):
    dependencies = [("batches", "0023_audits_and_sales")]
    operations = [migrations.RunPython(describe, migrations.RunPython.noop)]

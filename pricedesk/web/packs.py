"""An evidence pack: one ZIP with a printable report and its tables."""

import tempfile
import zipfile
from pathlib import Path
from typing import Any, cast

from django.contrib.staticfiles import finders
from django.http import FileResponse, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.text import slugify

from batches.lib import clock
from batches.models import Audit, Store
from batches.selectors.evidence import Evidence
from batches.selectors.rows import finding_rows, with_parts
from batches.selectors.scorecards import Scorecard

from . import exports

# Of each list. The tables have every row.
IN_THE_REPORT = 200


def report_context(evidence: Evidence) -> dict[str, Any]:
    store, findings = evidence.store, evidence.findings()
    return {
        "evidence": evidence,
        "store": store,
        "made_at": clock.now(),
        "score": None if evidence.item else Scorecard([store], evidence.period).total,
        "prices": list(evidence.prices()) if evidence.item else (),
        "rows": finding_rows(with_parts(findings).prefetch_related("actions__actor")[:IN_THE_REPORT], [store]),
        "finding_count": findings.count(),
        "audits": Audit.objects.filter(pk__in=evidence.audited().values("audit")).reverse(),
        "files": evidence.files[-IN_THE_REPORT:] if not evidence.item else (),
    }


def pack(evidence: Evidence) -> FileResponse:
    store = evidence.store
    tables = {
        "prices": exports.export("", exports.stated_price_columns(store), evidence.prices(), "csv"),
        "findings": exports.export_findings(evidence.findings(), Store.objects.filter(pk=store.pk), (), "csv"),
        "actions": exports.export_rows("", exports.action_columns(store), evidence.actions(), "csv"),
        "audits": exports.export_rows("", exports.audit_columns(store), evidence.audited(), "csv"),
        "refunds": exports.export_rows("", exports.refund_columns(store), evidence.refunds(), "csv"),
    }
    styles = "".join(Path(str(finders.find(f"pricedesk/{name}.css"))).read_text() for name in ("base", "desk"))
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, timezone.override(store.zone):
        archive.writestr(
            "report.html", render_to_string("desk/report.html", report_context(evidence) | {"styles": styles})
        )
        for name, table in tables.items():
            with archive.open(f"{name}.csv", "w", force_zip64=True) as member:
                member.writelines(cast(StreamingHttpResponse, table))
    file.seek(0)
    subject = evidence.item.code if evidence.item else ""
    name = slugify(f"evidence {store.code} {subject} {evidence.period.first} {evidence.period.last}")
    return FileResponse(file, as_attachment=True, filename=f"{name}.zip")

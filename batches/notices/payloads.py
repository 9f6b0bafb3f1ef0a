"""What an event says: `data` for a program, and a headline with lines for a person."""

from dataclasses import dataclass, field
from typing import Any

from django.template.defaultfilters import pluralize

from batches.models import Action, Event, FeedAlert, Finding, Incident, Store, Upload
from batches.selectors.readiness import Readiness
from batches.selectors.rows import FindingRow, finding_rows, with_parts
from rulebooks.measures import per
from rulebooks.price_wording import terms_as_fields
from rulebooks.terms import SURFACES

from .links import link

Type = Event.Type
_HAPPENED: dict[str, str] = {Type.OPENED: "opened", Type.VERIFIED: "verified as fixed", Type.OVERDUE: "overdue"}
_SHOWN_INCIDENTS = 10


@dataclass
class Payload:
    headline: str
    url: str
    data: dict[str, Any]
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join([*self.lines, self.url])


def payload_of(event: Event) -> Payload:
    match event.type:
        case Type.READINESS:
            payload = _of_readiness(event)
        case Type.FEED_ALERT:
            payload = _of_alert(FeedAlert.objects.get(pk=event.facts["alert"]))
        case Type.UPLOAD_FAILED:
            payload = _of_upload(Upload.objects.get(pk=event.facts["upload"]))
        case _:
            payload = _of_findings(event)
    store = event.store
    payload.headline = f"Store {store}: {payload.headline}" if store else payload.headline
    payload.data = {"store": store and store.code, "count": 1, **payload.data, "url": payload.url}
    return payload


def finding_line(row: FindingRow) -> str:
    """Such as "Oat milk (1042): shelf tag 1.20, till 1.80, 0.60 too much"."""
    name = f"{row.description} ({row.item_ref})" if row.description else row.item_ref
    if any(cell.figure_is_right for cell in row.cells):
        return f"{name}: {row.fault}"
    cells = (cell for cell in row.cells if cell.compared or cell.at_fault)
    prices = [f"{cell.surface.label} {cell.price or 'none'}{per(cell.terms.unit)}" for cell in cells]
    if expected := row.expected:
        prices.insert(0, f"expected {expected}")
    if excess := row.finding.overcharge_minor:
        prices.append(f"{row.store.money.format(excess * row.store.money.minor_unit)} too much")
    return f"{name}: {', '.join(prices)}"


def _of_findings(event: Event) -> Payload:
    facts, store = event.facts, event.store
    findings = with_parts(Finding.objects.all()).in_bulk(facts["findings"])
    # A chain-wide finding shows the prices of the event's own store.
    rows = finding_rows([findings[pk] for pk in facts["findings"]], [store] if store else Store.objects.all())
    data = facts | {"findings": list(map(_finding_data, rows))}
    counted = f"{facts['count']:,} finding{pluralize(facts['count'])}"
    if event.type == Type.INCIDENT:
        incidents = Incident.objects.filter(pk__in=facts["incidents"][:_SHOWN_INCIDENTS]).order_by("pk")
        data["incidents"] = [
            {"id": each.pk, "kind": each.kind, "title": str(each), "url": link("incident", each.pk)}
            for each in incidents
        ]
        headline = f"{'; '.join(map(str, incidents))} ({counted})"
    elif facts.get("owner"):
        headline = f"{facts['actor']} assigned {counted} to {facts['owner']}"
    elif event.type == Type.ACTED_ON:
        headline = f"{Action.Kind(facts['action']).label} by {facts['actor']}, on {counted}"
    else:
        headline = f"{counted} {_HAPPENED[event.type]}"
    lines = [*filter(None, [facts.get("note")]), *(f"- {finding_line(row)}" for row in rows)]
    if more := facts["count"] - len(rows):
        lines.append(f"- and {more:,} more")
    return Payload(headline, link("store", store.code) if store else link("queue"), data, lines)


def _finding_data(row: FindingRow) -> dict[str, Any]:
    """Named as in the API."""
    finding = row.finding
    return {
        "id": finding.pk,
        "item_ref": row.item_ref,
        "description": row.description,
        "list": finding.kind,
        "status": finding.status,
        "state": finding.state,
        "surfaces": finding.surfaces,
        "chain_wide": finding.store_id is None,
        "currency": row.store.currency,
        **{f"{name}_price": row.price(f"{name}_price") for name in ("batch", *SURFACES)},
        **{f"{surface}_terms": terms_as_fields(row.terms_on(surface), row.store.money) for surface in SURFACES},
        "reason": row.result.reason,
        "overcharge_minor": row.result.overcharge_minor,
        "due_at": finding.due_at,
        "url": link("finding", finding.pk),
    }


def _of_readiness(event: Event) -> Payload:
    assert event.store
    lines = [f"- {reason}" for reason in event.facts["reasons"]]
    return Payload(Readiness(event.facts["readiness"]).label, link("store", event.store.code), event.facts, lines)


def _of_alert(alert: FeedAlert) -> Payload:
    data = {
        "id": alert.pk,
        "kind": alert.kind,
        "feed": alert.feed and alert.feed.code,
        "surface": alert.surface,
        "message": alert.message,
    }
    headline = f"{alert.feed}: {alert.get_kind_display()}" if alert.feed else alert.get_kind_display()
    return Payload(headline, link("feed-alerts"), data, [alert.message])


def _of_upload(upload: Upload) -> Payload:
    data = {
        "id": upload.pk,
        "feed": upload.feed and upload.feed.code,
        "stores": list(upload.stores.values_list("code", flat=True)),
        "files": list(upload.files.values_list("name", flat=True)),
        "error": upload.error,
    }
    return Payload("An upload failed", link("upload", upload.pk), data, [upload.error])

"""Filters and tags that every template has."""

from datetime import datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from batches.domain.watchers.terms import Health
from batches.domain.wording import percent
from batches.findings.faults import CHARGED
from batches.lib import clock
from batches.models import Batch, Store
from batches.selectors.rows import Cell, ItemRow
from pricedesk.web.exports import FORMATS
from rulebooks.measures import converted, in_words, kind_of, per
from rulebooks.money import Currency, Money, money
from rulebooks.price_wording import terms_in_words
from rulebooks.prices import PriceTerms
from rulebooks.terms import OFFER_FAULTS, Flag, Status, Surface
from rulebooks.wording import FLAG_LABELS

register = template.Library()

# Each tone has a mark of its own, so that no status rests on colour.
_MARKS = {"bad": "✕", "warn": "!", "wait": "…", "good": "✓", "plain": "–"}
_TONES = {
    "bad": "fail overcharge undercharge suspect not_ready late missing empty failed "
    "decide not_propagated diverged open",
    "warn": "retry not_determinable repeat",
    "wait": "incomplete proposed unknown unconfirmed awaited queued running waiting not_due resolved retry_requested",
    "good": "pass right ready fresh clear aligned authorised_channel_price "
    "rounding_difference verified answered ok approved",
}
_LACKING: dict[str, str] = {Flag.DEAL_DIFFERS: "no deal", Flag.MEMBER_PRICE_DIFFERS: "no members' price"}
_TONE_OF = {value: tone for tone, values in _TONES.items() for value in values.split()}


@register.simple_tag
def badge(value: Any, label: str = "", tone: str = "") -> str:
    tone = tone or _TONE_OF.get(value, "plain")
    text = label or getattr(value, "label", value)
    return format_html('<span class="badge {}"><span aria-hidden="true">{}</span> {}</span>', tone, _MARKS[tone], text)


@register.filter
def when(moment: datetime | None, store: Store | None = None) -> str:
    """A time in the store's zone, or else the viewer's."""
    if not moment:
        return ""
    local = timezone.localtime(moment, store.zone if store else None)
    text = dateformat.format(local, "j M, H:i" if local.year == clock.now().year else "j M Y, H:i")
    # One page can hold times of several zones.
    text += f" {local:%Z}" * (local.utcoffset() != timezone.localtime(moment).utcoffset())
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', local.isoformat(), f"{local:%A %d %B %Y, %H:%M %Z}", text
    )


@register.filter
def effective(batch: Batch) -> str:
    hour, offset = batch.effective_time[:5], batch.effective_time[8:]
    return " ".join(filter(None, [dateformat.format(batch.effective_on, "j M Y"), hour, offset and f"UTC{offset}"]))


@register.filter
def age(moment: datetime | None) -> str:
    """The distance from now, either way, in its largest useful unit."""
    if not moment:
        return ""
    minutes = int(abs(clock.now() - moment).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes}\xa0min"
    return f"{minutes // 60}\xa0h" if minutes < 48 * 60 else f"{minutes // (24 * 60)}\xa0d"


@register.filter
def price(row: ItemRow, name: str) -> str:
    return row.price(name) or "–"


@register.filter
def shown(cell: Cell) -> str:
    if not cell.compared and not cell.at_fault:
        return SafeString('<span class="muted">not here</span>')
    text = (
        cell.price and format_html('{}<span class="unit">{}</span>', cell.price, unit)
        if (unit := per(cell.terms.unit))
        else cell.price
    )
    return _marked(text or "none") if cell.at_fault and not cell.figure_is_right else text or "–"


def _marked(text: str) -> str:
    marks = '<span aria-hidden="true">✕</span><span class="unseen">At fault:</span>'
    return format_html('<span class="fault">' + marks + " {}</span>", text)


@register.filter
def offers(cell: Cell, store: Store) -> list[str]:
    """Its deal and members' price, and any other of its terms that is at fault."""
    return [text for name, text in _phrases(cell, store).items() if name in (*OFFER_FAULTS, *cell.faulty_terms)]


@register.filter
def all_terms(cell: Cell, store: Store) -> list[str]:
    return list(_phrases(cell, store).values())


def _phrases(cell: Cell, store: Store) -> dict[str, str]:
    lacking = {flag: text for flag, text in _LACKING.items() if flag in cell.faulty_terms}
    phrases = lacking | terms_in_words(cell.terms, store.money) | ({CHARGED: f"rang {cell.rang}"} if cell.rang else {})
    return {name: _marked(text) if name in cell.faulty_terms else text for name, text in phrases.items()}


@register.filter
def in_unit_of(cell: Cell, row: ItemRow) -> str:
    """What its price comes to in the till's unit, where that is another."""
    unit, wanted = cell.terms.unit, row.terms_on(Surface.POS).unit or row.batch_unit
    if not (cell.price and unit and wanted) or unit == wanted or kind_of(unit) != kind_of(wanted):
        return ""
    currency = row.store.money
    return currency.format(currency.round(converted(money(cell.price), unit, wanted))) + per(wanted)


@register.filter
def terms(stated: PriceTerms, store: Store) -> str:
    return ", ".join(terms_in_words(stated, store.money).values())


register.filter(per)
register.filter("unit_in_words", in_words)


@register.filter
def amount(value: Money | None, store: Store | None = None) -> str:
    return (store.money if store else Currency()).format(value) or "no price"


@register.filter
def minor(units: int | None, store: Store) -> str:
    return "–" if units is None else store.money.format(units * store.money.minor_unit)


@register.filter
def status(value: str) -> Status:
    return Status(value)


@register.filter
def surface_label(value: str) -> str:
    return Surface(value).label


@register.filter
def flag_label(flag: str) -> str:
    return FLAG_LABELS[flag]


@register.filter
def verdict(value: str) -> Health:
    return Health(value)


@register.filter
def measured(value: float | None, unit: str) -> str:
    return "–" if value is None else percent(value) if unit == "share" else f"{value:,.0f}"


@register.filter
def labels(terms: Any) -> str:
    return " and the ".join(term.label for term in terms)


@register.simple_tag(takes_context=True)
def nav_link(
    context: template.RequestContext, label: object, route: str, *args: object, also: str = "", count: int = 0
) -> str:
    """`also` names the other routes that belong under this link."""
    here = getattr(context.request.resolver_match, "url_name", "") in (route, *also.split())
    markup = '<a href="{}" aria-current="page">{}</a>' if here else '<a href="{}">{}</a>'
    text = format_html('{} <span class="count">{}</span>', label, f"{count:,}") if count else label
    return format_html(markup, reverse(route, args=args), text)


@register.simple_tag(takes_context=True)
def sorting(context: template.RequestContext, label: str, name: str) -> str:
    """A column's heading, as a link where the list can be sorted."""
    if not context.get("sortable"):
        return label
    query = context.request.GET.copy()
    query.pop("page", None)
    mark = {name: " ▾", f"-{name}": " ▴"}.get(query.get("sort", "overcharge"), "")
    query["sort"] = f"-{name}" if mark == " ▾" else name
    return format_html(
        '<a href="?{}" title="Sort">{}<span aria-hidden="true">{}</span></a>', query.urlencode(), label, mark
    )


@register.inclusion_tag("desk/parts/filter_select.html")
def filter_select(filters: Any, name: str, label: str, blank: str = "") -> dict[str, Any]:
    choices = [(value, text) for value, text in filters.form.fields[name].choices if value]
    return {"name": name, "label": label, "blank": blank, "choices": choices, "chosen": filters.data.get(name)}


@register.simple_tag(takes_context=True)
def export_links(context: template.RequestContext, route: str, *args: object, **instead: Any) -> str:
    """A button for each format, with the page's own filter but for what is given `instead`."""
    query = urlencode(dict(context.request.GET.lists()) | instead, doseq=True)
    links = ((reverse(route, args=[*args, name]), query, name.upper()) for name in FORMATS)
    return format_html_join(" ", '<a class="button" href="{}?{}">{}</a>', links)

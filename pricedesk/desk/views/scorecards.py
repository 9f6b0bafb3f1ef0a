from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from batches.models import Store
from batches.selectors.scorecards import GROUPINGS, Scorecard
from pricedesk.accounts.access import SignedInRequest
from pricedesk.web.exports import export_scorecard
from pricedesk.web.filters import StoreFilter
from pricedesk.web.packs import pack, report_context
from pricedesk.web.periods import EvidenceForm, ScorecardForm

from .common import page_of, visible_store


@require_safe
def scorecard(request: SignedInRequest, file_format: str = "") -> HttpResponseBase:
    mine = Store.objects.for_user(request.user)
    form, chosen = (
        ScorecardForm(request.GET, timezone.get_current_timezone()),
        StoreFilter(request.GET, mine, request=request),
    )
    if not (form.is_valid() and chosen.is_valid()):
        return render(request, "desk/bad_filter.html", {"errors": form.errors | chosen.errors}, status=400)
    card = Scorecard(chosen.qs, form.period, form.cleaned_data["by"])
    if file_format:
        return export_scorecard(card, file_format)
    trend, places = card.trend(), {name: request.GET[name] for name in ("region", "zone") if request.GET.get(name)}
    days = {"opened_from": str(card.period.first), "opened_to": str(card.period.last)}
    context = {
        "card": card,
        "page": page_of(request, card.rows),
        "trend": trend,
        "highest": max((each.score.wrong_per_thousand or 0 for each in trend), default=0) or 1,
        "groupings": GROUPINGS,
        "regions": sorted(set(mine.values_list("region", flat=True)) - {""}),
        "findings": f"{reverse('queue')}?{urlencode({'state': 'all', 'scored': 'true', **days, **places})}",
    }
    return render(request, "desk/scorecard.html", context)


@require_safe
def evidence(request: SignedInRequest, code: str, *, as_zip: bool = False) -> HttpResponseBase:
    store = visible_store(request, code)
    if not (form := EvidenceForm(request.GET, store)).is_valid():
        return render(request, "desk/evidence.html", {"store": store, "errors": form.errors}, status=400)
    if as_zip:
        return pack(form.evidence())
    return render(request, "desk/evidence.html", report_context(form.evidence()))

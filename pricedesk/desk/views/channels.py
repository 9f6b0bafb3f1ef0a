from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from batches.lib.sealing import unseal
from batches.models import Channel, Delivery, Event, Setup
from batches.notices import channels as service
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.desk.forms import DigestTimesForm
from pricedesk.web.setup_forms import ChannelForm

from .common import page_of

_USUAL_EVENTS = {
    Channel.Kind.WEBHOOK: Event.Type.values,
    Channel.Kind.CHAT: [Event.Type.INCIDENT, Event.Type.FEED_ALERT, Event.Type.OVERDUE],
}
_SECRET = "new_webhook_secret"


@head_office_only
def channels(request: SignedInRequest) -> HttpResponse:
    form = DigestTimesForm(request.POST or None, instance=Setup.current())
    if form.is_valid():
        Setup.change(**form.cleaned_data)
        messages.success(request, "The digests' times have been saved.")
        return redirect("channels")
    Channel.for_mail()
    found = Channel.objects.annotate(
        last_at=Max("deliveries__tried_at", filter=Q(deliveries__state=Delivery.State.DELIVERED)),
        pending=Count("deliveries", filter=Q(deliveries__state=Delivery.State.PENDING)),
    )
    context = {"channels": found.order_by("pk"), "form": form, "sends_mail": settings.SENDS_MAIL}
    return render(request, "desk/channels.html", context)


@never_cache
@head_office_only
def channel(request: SignedInRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Channel, pk=pk)
    log = found.deliveries.select_related("person")
    context = {
        "channel": found,
        "page": page_of(request, log),
        "failed": log.filter(state=Delivery.State.FAILED).count(),
        "sending": found.active and log.filter(state=Delivery.State.PENDING, attempts=0).exists(),
        "sends_mail": settings.SENDS_MAIL,
        "secret": unseal(found.sealed_secret) if request.session.pop(_SECRET, None) == pk else None,
    }
    return render(request, "desk/channel.html", context)


@head_office_only
def edit_channel(request: SignedInRequest, pk: int = 0, kind: str = "") -> HttpResponse:
    found = (
        get_object_or_404(Channel, pk=pk) if not kind else Channel(kind=kind, events=_USUAL_EVENTS[Channel.Kind(kind)])
    )
    title = f"Add a {found.kind}" + " channel" * (kind == Channel.Kind.CHAT) if kind else f"Edit {found}"
    form = ChannelForm(request.POST or None, instance=found)
    if form.is_valid():
        if form.store():
            request.session[_SECRET] = found.pk
        return redirect("channel", found.pk)
    return render(request, "form.html", {"form": form, "title": title, "button": "Save"})


@require_POST
@head_office_only
def act(request: SignedInRequest, pk: int) -> HttpResponse:
    found, asked = get_object_or_404(Channel, pk=pk), request.POST
    try:
        if "test" in asked:
            service.send_test(found, request.user)
        elif "again" in asked:
            one = get_object_or_404(found.deliveries, pk=asked["again"][:18]) if asked["again"].isdecimal() else None
            messages.success(request, f"To be sent again: {service.send_again(found, one):,}.")
        elif "new_secret" in asked and found.kind == Channel.Kind.WEBHOOK:
            service.renew_secret(found)
            found.save(update_fields=["sealed_secret"])
            request.session[_SECRET] = pk
        elif "delete" in asked and found.kind != Channel.Kind.MAIL:
            found.delete()
            messages.success(request, f"{found} and its log have been deleted.")
            return redirect("channels")
    except service.CannotSend as error:
        messages.error(request, str(error))
    return redirect("channel", pk)

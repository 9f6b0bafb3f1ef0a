from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from batches.models import Store
from batches.notices import digests
from batches.notices.audience import Mail, Recipient
from batches.selectors.readiness import store_statuses
from pricedesk.accounts.access import SignedInRequest
from pricedesk.accounts.models import User
from pricedesk.desk.forms import MailChoicesForm

from .common import query_text, visible_store


@require_safe
def digest(request: SignedInRequest) -> HttpResponse:
    """As it would read if it went now."""
    stores, code = list(Store.objects.for_user(request.user).active()), query_text(request, "store")
    has_estate = digests.gets_estate_digest(Recipient(request.user, request.user.roles))
    store = visible_store(request, code) if code else None if has_estate else next(iter(stores), None)
    if store:
        letter = digests.store_digest(store_statuses([store])[0])
    else:
        letter = digests.estate_digest(store_statuses(stores), timezone.get_current_timezone())
    context = {"digest": letter, "stores": stores, "store": store, "has_estate": has_estate}
    return render(request, "desk/digest.html", context | {"sends_mail": settings.SENDS_MAIL})


def mail_choices(request: SignedInRequest) -> HttpResponse:
    me = Recipient(request.user, request.user.roles)
    wanted = [kind for kind in Mail if me.wants_any(kind)]
    form = MailChoicesForm(request.POST if request.method == "POST" else None, initial={"kinds": wanted})
    if form.is_valid():
        chosen = form.cleaned_data["kinds"]
        changes = {kind: kind in chosen for kind in Mail if (kind in chosen) != (kind in wanted)}
        User.objects.filter(pk=request.user.pk).update(mail_choices=request.user.mail_choices | changes)
        messages.success(request, "Your choice of mail has been saved.")
        return redirect("mail-choices")
    return render(request, "accounts/mail.html", {"form": form, "sends_mail": settings.SENDS_MAIL})

from collections import defaultdict

from django.contrib import messages
from django.http import HttpRequest

from batches.findings.actions import Receipt
from batches.models import Action, Finding
from pricedesk.accounts.returning import keep_note

_DONE = {
    Action.Kind.RESOLVE: "Marked {} resolved. Newer data will confirm or reopen each.",
    Action.Kind.RETRY: "Recorded a retry request on {}. Nothing was sent. Newer data will confirm or reopen each.",
    Action.Kind.ACCEPT: "Accepted {}, until the prices change.",
    Action.Kind.UNACCEPT: "Withdrew the acceptance of {}. Each is open again.",
    Action.Kind.COMMENT: "Commented on {}.",
    Action.Kind.ASSIGN: "Changed the owner of {}.",
}


def tell(request: HttpRequest, kind: Action.Kind, receipt: Receipt) -> None:
    if receipt.done:
        messages.success(request, _DONE[kind].format(_findings(len(receipt.done))))
    stories = defaultdict(list)
    for pk, story in receipt.conflicts.items():
        stories[story].append(pk)
    for story, ids in stories.items():
        codes = Finding.objects.filter(pk__in=ids[:3]).values_list("product__code", flat=True)
        which = f"{_findings(len(ids))} ({', '.join(codes)}{', …' * bool(ids[3:])})"
        messages.warning(request, f"Nothing was recorded on {which}, because this came first: {story}.")
    if receipt.forbidden:
        messages.warning(request, f"Your role does not allow this on {_findings(len(receipt.forbidden))}.")
    if not (receipt.done or receipt.conflicts or receipt.forbidden):
        messages.warning(request, "No finding was selected.")
    if receipt.conflicts or not receipt.done:
        keep_note(request)


def _findings(count: int) -> str:
    return f"{count:,} finding{'s' * (count != 1)}"

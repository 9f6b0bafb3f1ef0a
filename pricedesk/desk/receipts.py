from collections import Counter

from django.contrib import messages
from django.http import HttpRequest

from batches.actions import Receipt
from batches.models import Action

_DONE = {
    Action.Kind.RESOLVE: "Marked {} resolved. Newer data will confirm or reopen each.",
    Action.Kind.RETRY: "Recorded a retry request on {}. Nothing was sent. Newer data will confirm or reopen each.",
    Action.Kind.ACCEPT: "Accepted {}, until the prices change.",
    Action.Kind.COMMENT: "Commented on {}.",
    Action.Kind.ASSIGN: "Changed the owner of {}.",
}


def tell(request: HttpRequest, kind: Action.Kind, receipt: Receipt) -> None:
    if receipt.done:
        messages.success(request, _DONE[kind].format(_findings(len(receipt.done))))
    for story, count in Counter(receipt.conflicts.values()).most_common():
        messages.warning(request, f"Nothing was recorded on {_findings(count)}, because this came first: {story}.")
    if receipt.forbidden:
        messages.warning(request, f"Your role does not allow this on {_findings(len(receipt.forbidden))}.")
    if not (receipt.done or receipt.conflicts or receipt.forbidden):
        messages.warning(request, "No finding was selected.")


def _findings(count: int) -> str:
    return f"{count:,} finding{'s' * (count != 1)}"

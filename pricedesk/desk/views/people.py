from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from batches.readers.source import Refusal
from pricedesk.accounts.access import SignedInRequest, head_office_only
from pricedesk.accounts.people import load_people
from pricedesk.desk.forms import PeopleForm
from pricedesk.web.submission import source_of


@head_office_only
def from_file(request: SignedInRequest) -> HttpResponse:
    form = PeopleForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            counts = load_people(source_of(form.cleaned_data["file"]), request.user)
        except Refusal as refusal:
            form.add_error("file", f"{refusal} Nobody was changed.")
        else:
            messages.success(request, f"People added: {counts['added']:,}. Updated: {counts['updated']:,}.")
            return redirect("people-from-file")
    return render(request, "desk/people.html", {"form": form})

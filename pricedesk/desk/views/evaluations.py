from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from evaluation.bands import FAULTS, Band, band_text, figure_text
from evaluation.graders import GRADERS, NO_ANSWER
from evaluation.models import Run
from pricedesk.accounts.access import SignedInRequest, head_office_only
from rulebooks.terms import GATES

from .common import page_of

_HEADLINES = ("cells", "status", "shelf_only_caught", "falsely_cleared")


@require_safe
@head_office_only
def evaluations(request: SignedInRequest) -> HttpResponse:
    """Runs are grouped with their like, so that no two neighbouring rows invite a comparison that does not hold."""
    page = page_of(request, Run.objects.all())
    groups: dict[tuple[str, ...], list[tuple[Run, list[str]]]] = {}
    for run in page:
        figures = [figure_text(run.grades, name) for name in _HEADLINES]
        groups.setdefault(tuple(getattr(run, name) for name in Run.LIKENESS), []).append((run, figures))
    titles = [(GRADERS | FAULTS)[name] for name in _HEADLINES]
    return render(request, "desk/evaluations.html", {"page": page, "groups": groups.values(), "titles": titles})


@require_safe
@head_office_only
def evaluation(request: SignedInRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    earlier, confusion = run.last_like(), run.grades["confusion"]
    figures = [
        {
            "title": title,
            "now": figure_text(run.grades, name),
            "before": earlier and figure_text(earlier.grades, name),
            "band": band_text(name, Band(**run.bands[name])) if name in run.bands else "",
        }
        for name, title in (GRADERS | FAULTS).items()
    ]
    context = {
        "run": run,
        "earlier": earlier,
        "figures": figures,
        "answers": [*(status.label for status in GATES), "No answer"],
        "confusion": confusion and [(s.label, [confusion[s][a] for a in (*GATES, NO_ANSWER)]) for s in GATES],
    }
    return render(request, "desk/evaluation.html", context)

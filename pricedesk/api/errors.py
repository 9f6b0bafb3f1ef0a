"""Every error is {"error": {"code", "message", "fields"}}."""

from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from batches.checks.observations import InvalidObservation
from batches.domain.tunables import InvalidThresholds
from batches.findings.actions import InvalidAction, NothingToWithdraw
from batches.intake.feeds import NothingToPull
from batches.intake.llm_reading import NothingToConfirm
from batches.intake.repairs import NothingToDecide
from batches.intake.submit import CannotStore, NotAccepted
from batches.jobs.checks import NothingToRecheck
from batches.notices.channels import CannotSend
from batches.readers.source import Refusal
from pricedesk.accounts.people import InvalidPerson
from pricedesk.accounts.tokens import InvalidToken
from rulebooks.models import Frozen
from rulebooks.services import DraftChanged


class Conflict(exceptions.APIException):
    status_code, default_code = 409, "conflict"


class Unavailable(exceptions.APIException):
    status_code, default_code = 503, "unavailable"


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    error = _translated(error)
    response = exception_handler(error, context)
    if response is None or not isinstance(error, exceptions.APIException):
        return response
    by_field = error.detail if isinstance(error.detail, dict) else {}
    fields = {str(name): _messages(detail) for name, detail in by_field.items()}
    sentences = [f"{name}: {' '.join(texts)}" for name, texts in fields.items()] or _messages(error.detail)
    response.data = error_body(error.default_code, " ".join(sentences).removeprefix("non_field_errors: "), fields)
    return response


def not_found(request: HttpRequest) -> HttpResponse:
    message = "There is no such route. Each ends with a slash: see /api/v1/docs/."
    return JsonResponse(error_body("not_found", message, {}), status=404)


def _translated(error: Exception) -> Exception:
    match error:
        case Http404():
            return exceptions.NotFound()
        case PermissionDenied():
            return exceptions.PermissionDenied(str(error) or None)
        case exceptions.NotAuthenticated():
            error.detail = exceptions.ErrorDetail('Send a token as "Authorization: Bearer TOKEN".')
        case TooManyFieldsSent() | TooManyFilesSent() | RequestDataTooBig():
            return exceptions.ParseError("The request has too many fields, or is too large. Send it in parts.")
        case CannotStore():
            return Unavailable(str(error))
        case InvalidObservation() | InvalidToken():
            return exceptions.ValidationError({error.field: [str(error)]})
        case InvalidThresholds():
            return exceptions.ValidationError(error.errors)
        case NotAccepted() | InvalidAction() | InvalidPerson() | Refusal():
            return exceptions.ValidationError(str(error))
        case (
            NothingToRecheck()
            | NothingToConfirm()
            | NothingToDecide()
            | NothingToWithdraw()
            | NothingToPull()
            | CannotSend()
            | Frozen()
            | DraftChanged()
        ):
            return Conflict(str(error))
    return error


def _messages(detail: Any) -> list[str]:
    if isinstance(detail, dict):
        detail = list(detail.values())
    return [text for part in detail for text in _messages(part)] if isinstance(detail, list) else [str(detail)]


def error_body(code: str, message: str, fields: dict[str, list[str]]) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, "fields": fields}}

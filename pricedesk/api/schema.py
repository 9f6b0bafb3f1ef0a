from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import inline_serializer
from rest_framework.serializers import CharField, DictField, ListField

_DETAIL: dict[str, Any] = {
    "code": CharField(),
    "message": CharField(),
    "fields": DictField(child=ListField(child=CharField())),
}
_ERROR = inline_serializer("Error", {"error": inline_serializer("ErrorDetail", _DETAIL)})


class Schema(AutoSchema):
    """Adds the one error shape to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            body = {"application/json": {"schema": self.resolve_serializer(_ERROR, "response").ref}}
            operation["responses"]["default"] = {"content": body, "description": "An error."}
        return operation

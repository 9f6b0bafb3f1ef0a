from typing import Any

from drf_spectacular.openapi import AutoSchema

from .errors import ErrorSerializer


class Schema(AutoSchema):
    """Adds the one error shape to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if operation := super().get_operation(*args, **kwargs):
            body = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer, "response").ref}}
            operation["responses"]["default"] = {"content": body, "description": "An error."}
        return operation

from typing import Any

from drf_spectacular.openapi import AutoSchema

from .errors import ErrorSerializer


class Schema(AutoSchema):
    """Adds the one error shape to every operation."""

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        error = self._get_response_for_code(ErrorSerializer, "400", ["application/json"])
        return super()._get_response_bodies(direction) | {"default": error | {"description": "An error."}}

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.views import APIView

from pricedesk.ops.metrics import exposition

from .base import AlwaysJson, IsHeadOffice


class MetricsView(APIView):
    permission_classes = [IsHeadOffice]
    content_negotiation_class = AlwaysJson

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Any) -> HttpResponse:
        """For Prometheus, with a service's token to read."""
        return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")

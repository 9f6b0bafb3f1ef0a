from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.models import Rise
from batches.rises.alerts import acknowledge
from pricedesk.web.exports import RISES, export_rows
from pricedesk.web.filters import RiseFilter

from .base import EXPORT_PATH, ScopedViewSet, exports_a_file
from .items import AmountField


class RiseSerializer(serializers.ModelSerializer):
    """The names are those of `pricedesk rises`."""

    store = serializers.CharField(source="store.code")
    currency = serializers.CharField(source="store.currency")
    date = serializers.DateField(source="day")
    baseline = AmountField(read_only=True)
    price = AmountField(read_only=True)
    rise_pct = serializers.FloatField()
    batch_ref = serializers.CharField(
        source="batch.reference", allow_null=True, help_text="The batch that explains it."
    )
    acknowledged_by = serializers.CharField(source="acknowledged_by.username", allow_null=True)

    class Meta:
        model = Rise
        fields = [
            "id", "store", "item_ref", "description", "unit", "currency", "date", "baseline", "price", "rise_pct",
            "severity", "cycling", "batch", "batch_ref", "raised_at", "withdrawn_at", "acknowledged_at",
            "acknowledged_by", "note",
        ]  # fmt: skip


class AcknowledgementSerializer(serializers.Serializer):
    note = serializers.CharField(default="", allow_blank=True)


class BulkAcknowledgementSerializer(AcknowledgementSerializer):
    ids = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=10_000)


class AcknowledgedSerializer(serializers.Serializer):
    acknowledged = serializers.IntegerField(help_text="How many had not been before.")


class RiseViewSet(ScopedViewSet):
    """Rises of regular prices, in every state unless filtered."""

    queryset = Rise.objects.select_related("store", "batch", "acknowledged_by")
    serializer_class = RiseSerializer
    filterset_class = RiseFilter

    @extend_schema(request=AcknowledgementSerializer)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, **_: Any) -> Response:
        """The first acknowledgement stands."""
        rise = Rise.objects.filter(pk=self.get_object().pk)
        acknowledge(self.user, rise, self.validated(AcknowledgementSerializer)["note"])
        return self.shown(self.get_object())

    @extend_schema(
        request=BulkAcknowledgementSerializer,
        responses=AcknowledgedSerializer,
        operation_id="rises_acknowledge_in_bulk",
    )
    @action(detail=False, methods=["post"], url_path="acknowledge", url_name="bulk-acknowledge")
    def acknowledge_in_bulk(self, request: Request) -> Response:
        asked = self.validated(BulkAcknowledgementSerializer)
        rises = self.visible().filter(pk__in=asked["ids"])
        if missing := set(asked["ids"]) - set(rises.values_list("pk", flat=True)):
            raise serializers.ValidationError({"ids": f"There is no rise {min(missing)}."})
        return Response({"acknowledged": acknowledge(self.user, rises, asked["note"])})

    @exports_a_file
    @action(detail=False, url_path=EXPORT_PATH)
    def export(self, request: Request, file_format: str) -> HttpResponseBase:
        rises = self.filter_queryset(self.get_queryset()).order_by("pk")
        return export_rows("price rises", RISES, rises, file_format)

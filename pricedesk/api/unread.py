from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.intake.unread import decide
from batches.models import CodeDecision, UnknownCode, Unread
from batches.selectors.unread import way_out
from pricedesk.web.filters import ByStoreFilter

from .base import HeadOfficeViewSet, ScopedViewSet


class UnreadSerializer(serializers.ModelSerializer):
    upload = serializers.IntegerField(source="file.upload_id")
    file = serializers.CharField(source="file.name")
    received_at = serializers.DateTimeField(source="file.upload.received_at")
    store = serializers.CharField(source="store.code", allow_null=True, help_text="Null if it holds no store back.")
    way_out = serializers.SerializerMethodField()

    class Meta:
        model = Unread
        fields = ["id", "kind", "store", "upload", "file", "received_at", "role", "reference", "way_out"]

    def get_way_out(self, unread: Unread) -> str:
        return way_out(unread.kind, unread.role, unread.reference)


class DismissalSerializer(serializers.Serializer):
    note = serializers.CharField(default="", allow_blank=True, help_text="Why.")


class CodeDecisionSerializer(serializers.ModelSerializer):
    foreign = serializers.BooleanField(help_text="True for none of ours.")
    by = serializers.CharField(source="by.username", read_only=True)

    class Meta:
        model = CodeDecision
        fields = ["foreign", "note", "by", "at"]
        read_only_fields = ["at"]


class UnknownCodeSerializer(serializers.ModelSerializer):
    decisions = CodeDecisionSerializer(many=True)

    class Meta:
        model = UnknownCode
        fields = ["id", "code", "foreign", "decisions"]


class UnreadViewSet(ScopedViewSet):
    """Refused files and left-out rows that still count, once for each store that they hold back."""

    queryset = Unread.objects.select_related("store", "file__upload")
    serializer_class = UnreadSerializer
    filterset_class = ByStoreFilter

    def visible(self) -> Any:
        return self.queryset.for_user(self.user).standing()


class UnknownCodeViewSet(HeadOfficeViewSet):
    """Stores, zones and regions that files have named and that none of our stores has. Head office only."""

    queryset = UnknownCode.objects.prefetch_related("decisions__by")
    serializer_class = UnknownCodeSerializer
    filterset_fields = ["code", "foreign"]

    @extend_schema(request=CodeDecisionSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, **_: Any) -> Response:
        """Say that it is none of ours, so that its rows hold no store back. Or take that back."""
        said = self.validated(CodeDecisionSerializer)
        decide([self.get_object()], self.user, said["note"], foreign=said["foreign"])
        return self.shown(self.get_object())

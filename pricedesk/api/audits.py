from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.audits.drawing import replace_absent
from batches.audits.entries import enter
from batches.models import Audit, AuditItem
from batches.selectors.audits import items_in_walk_order
from pricedesk.web import exports
from pricedesk.web.filters import ByStoreFilter
from rulebooks.definition import MAX_AUDIT_SIZE

from .base import EXPORT_PATH, ScopedViewSet, exports_a_file
from .items import AmountField
from .prices import SentSerializer
from .through_forms import Strict


class AuditItemSerializer(serializers.ModelSerializer):
    item_ref = serializers.CharField(source="code")
    outcome = serializers.CharField(
        source="shown_outcome",
        help_text="`to_check`, `not_on_shelf`, `entered`, and at the end `right`, `overcharge` or `undercharge`.",
    )
    replaces = serializers.CharField(source="replaces.code", allow_null=True)
    observation = serializers.IntegerField(source="look_id", allow_null=True)
    tag_price = AmountField(allow_null=True)
    till_price = AmountField(source="shown_till_price", allow_null=True)

    class Meta:
        model = AuditItem
        fields = [
            "item_ref",
            "description",
            "aisle",
            "promoted",
            "outcome",
            "replaces",
            "observation",
            "tag_price",
            "till_price",
            "times_entered",
            "withdrawn",
        ]


class AuditSerializer(serializers.ModelSerializer):
    store = serializers.CharField(source="store.code")
    started_by = serializers.CharField(source="started_by.username")
    accuracy = serializers.FloatField(allow_null=True, help_text="In percent.")
    confidence_interval = serializers.ListField(child=serializers.FloatField(), source="interval", allow_null=True)
    pass_mark = serializers.FloatField(source="rulebook.rules.audit_pass_percent")

    class Meta:
        model = Audit
        fields = [
            "id", "store", "seed", "size", "promoted_percent", "range_size", "checked", "overcharges", "undercharges",
            "accuracy", "confidence_interval", "pass_mark", "result", "counts", "started_by", "started_at",
            "finished_at",
        ]  # fmt: skip


class AuditDetailSerializer(AuditSerializer):
    items = serializers.SerializerMethodField()

    class Meta(AuditSerializer.Meta):
        fields = [*AuditSerializer.Meta.fields, "items"]

    @extend_schema_field(AuditItemSerializer(many=True))
    def get_items(self, audit: Audit) -> Any:
        return AuditItemSerializer(items_in_walk_order(audit), many=True, context={"store": audit.store}).data


class NewAuditSerializer(Strict):
    size = serializers.IntegerField(min_value=1, max_value=MAX_AUDIT_SIZE, required=False)
    promoted_percent = serializers.IntegerField(min_value=0, max_value=100, default=0)


class AbsenceSerializer(Strict):
    code = serializers.CharField(max_length=200, help_text="As the audit lists it.")


class EntrySerializer(Strict, SentSerializer):
    code = serializers.CharField(max_length=200, help_text="Any of the item's codes.")
    tag_price = serializers.CharField(max_length=60)
    till_price = serializers.CharField(max_length=60, default="", allow_blank=True, help_text="What really rang.")


@extend_schema_view(list=extend_schema(responses=AuditSerializer))
class AuditViewSet(ScopedViewSet):
    """Random audits. One is started with POST `stores/CODE/audits/`."""

    queryset = Audit.objects.select_related("store", "rulebook", "started_by")
    serializer_class = AuditDetailSerializer
    filterset_class = ByStoreFilter

    def get_serializer_class(self) -> type[serializers.BaseSerializer]:
        return AuditDetailSerializer if self.detail else AuditSerializer

    @extend_schema(request=EntrySerializer, responses={201: AuditItemSerializer})
    @action(detail=True, methods=["post"])
    def entries(self, request: Request, pk: str) -> Response:
        """Record what a tag shows. It is a look at the tag like any other, so a wrong one makes a finding."""
        audit = self.get_object()
        item = enter(self.user, audit, **self.validated(EntrySerializer))
        return Response(AuditItemSerializer(item, context={"store": audit.store}).data, 201)

    @extend_schema(request=AbsenceSerializer)
    @action(detail=True, methods=["post"], url_path="not-on-shelf")
    def absent(self, request: Request, pk: str) -> Response:
        """The next item drawn takes its place."""
        replace_absent(self.user, self.get_object(), self.validated(AbsenceSerializer)["code"])
        return self.shown(self.get_object())

    @exports_a_file
    @action(detail=True, url_path=EXPORT_PATH)
    def export(self, request: Request, pk: str, file_format: str) -> HttpResponseBase:
        audit = self.get_object()
        return exports.export(str(audit), exports.audit_columns(audit.store), items_in_walk_order(audit), file_format)

import re
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.domain.lifecycle import State
from batches.findings import actions
from batches.models import Action, Finding, Incident, Overcharge
from batches.selectors.incidents import IncidentSummary, whole_incidents
from batches.selectors.rows import FindingRow, finding_rows
from pricedesk.accounts.models import User
from pricedesk.web.exports import export_findings
from pricedesk.web.filters import FindingFilter, visible_incidents
from rulebooks.terms import Status, Surface

from .base import EXPORT_PATH, ScopedViewSet, exports_a_file, refuse_unknown
from .checks import CaptureSerializer
from .errors import Conflict
from .items import AmountField, ItemSerializer, TermField, terms


class FindingSerializer(ItemSerializer):
    """`status` and `surfaces` are the fault as last seen. `divergence` and the prices are the newest verdict."""

    id = serializers.IntegerField(source="finding.pk")
    chain_wide = serializers.SerializerMethodField()
    stores = serializers.ListField(child=serializers.CharField(), source="store_codes")
    list = serializers.ChoiceField(Finding.Kind.choices, source="finding.kind")
    status = serializers.ChoiceField(Status.choices(), source="finding.status")
    surfaces = terms(Surface.choices(), source="finding.surfaces")
    state = serializers.ChoiceField(State.choices(), source="finding.state")
    awaiting = serializers.CharField(
        source="finding.awaiting", help_text="Why newer data has neither verified nor reopened it."
    )
    version = serializers.IntegerField(source="finding.version")
    times_reopened = serializers.IntegerField(source="finding.times_reopened")
    owner = serializers.CharField(source="finding.owner.username", allow_null=True)
    incident = serializers.IntegerField(source="finding.incident_id", allow_null=True)
    direction = TermField(Finding.Direction.choices, source="finding.direction", allow_null=True)
    repeat = serializers.BooleanField(source="finding.is_repeat")
    overcharged_total_minor = serializers.IntegerField(
        source="overcharged.total_minor", allow_null=True, help_text="What its sales lines paid above the tag."
    )
    estimated_daily_cost_minor = serializers.IntegerField(source="daily_cost_minor", allow_null=True)
    overdue = serializers.BooleanField(source="finding.overdue")
    opened_at = serializers.DateTimeField(source="finding.opened_at")
    due_at = serializers.DateTimeField(source="finding.due_at")
    closed_at = serializers.DateTimeField(source="finding.closed_at", allow_null=True)
    updated_at = serializers.DateTimeField(source="finding.updated_at")

    def get_chain_wide(self, row: FindingRow) -> bool:
        return row.finding.store_id is None


class PrintedSerializer(serializers.Serializer):
    line = serializers.IntegerField()
    printed = serializers.CharField()

    def to_representation(self, instance: tuple[int, str]) -> dict[str, Any]:
        return dict(zip(self.fields, instance, strict=True))


class EvidenceSerializer(serializers.Serializer):
    surface = serializers.ChoiceField(Surface.choices(), source="cell.surface")
    price = serializers.CharField(source="cell.price", allow_null=True)
    capture = CaptureSerializer(allow_null=True)
    lines = PrintedSerializer(many=True)
    seen_by = serializers.CharField(source="observation.seen_by.username", allow_null=True)
    seen_at = serializers.DateTimeField(source="observation.seen_at", allow_null=True)


class FindingDetailSerializer(FindingSerializer):
    rulebook_id = serializers.CharField(source="result.rulebook.rulebook_id")
    rulebook_version = serializers.IntegerField(source="result.rulebook.version")
    evidence = EvidenceSerializer(many=True)


class ActionSerializer(serializers.ModelSerializer):
    actor = serializers.CharField(source="actor.username", allow_null=True, help_text="Null for a check.")
    note = serializers.CharField(source="text", required=False, allow_blank=True)

    class Meta:
        model = Action
        fields = ["id", "kind", "actor", "note", "at"]


class DeedSerializer(serializers.Serializer):
    kind = serializers.ChoiceField([(kind.value, kind.label) for kind in actions.PEOPLES_ACTIONS])
    note = serializers.CharField(default="", allow_blank=True, help_text="Why. Needed for all but `assign`.")
    owner = serializers.CharField(default=None, allow_null=True, help_text="For `assign`: a username, or null.")

    def validate_owner(self, username: str | None) -> User | None:
        owner = actions.possible_owners(self.context["view"].stores).filter(username=username).first()
        if username and owner is None:
            raise serializers.ValidationError("Nobody of that name works your stores.")
        return owner

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        refuse_unknown(self.initial_data, self.fields, "An action has no such field.")
        return attrs


class SingleDeedSerializer(DeedSerializer):
    version = serializers.IntegerField(required=False, help_text="The version that you saw. Another gives 409.")


class BulkDeedSerializer(DeedSerializer):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=10_000, required=False
    )
    whole_filter = serializers.BooleanField(default=False, help_text="Act on all that the query's filters match.")
    versions = serializers.DictField(
        child=serializers.IntegerField(), default=dict, help_text="By id, the version that you saw."
    )

    def validate_versions(self, versions: dict[str, int]) -> dict[int, int]:
        if not all(re.fullmatch(r"[0-9]{1,18}", pk) for pk in versions):
            raise serializers.ValidationError("Each key is a finding's id.")
        return {int(pk): version for pk, version in versions.items()}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("ids" in attrs) == attrs["whole_filter"]:
            raise serializers.ValidationError("Give either ids, or whole_filter.")
        return super().validate(attrs)


class ReceiptSerializer(serializers.Serializer):
    done = serializers.ListField(child=serializers.IntegerField())
    conflicts = serializers.DictField(child=serializers.CharField(), help_text="By id, what happened to it first.")
    forbidden = serializers.ListField(child=serializers.IntegerField())


class IncidentSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="incident.pk")
    title = serializers.CharField(source="__str__")
    kind = serializers.ChoiceField(Incident.Kind.choices, source="incident.kind")
    batch_ref = serializers.CharField(source="incident.batch_ref")
    subject = serializers.CharField(
        source="incident.subject", help_text="A surface, an item's code, a flag, or two surfaces and their difference."
    )
    stores = serializers.IntegerField()
    findings = serializers.IntegerField()
    unsettled = serializers.IntegerField()
    overcharges = serializers.IntegerField()
    amounts = serializers.DictField(child=serializers.CharField(), help_text="By currency, for one of each item.")


class RefundSerializer(serializers.ModelSerializer):
    item_ref = serializers.CharField(source="code")
    quantity = serializers.CharField(source="quantity_text")
    paid = AmountField()
    tag_price = AmountField()
    overcharged_minor = serializers.IntegerField(source="excess_minor")
    file = serializers.CharField(source="file.name")

    class Meta:
        model = Overcharge
        fields = [
            "id",
            "item_ref",
            "sold_on",
            "sold_at",
            "receipt",
            "quantity",
            "paid",
            "tag_price",
            "overcharged_minor",
            "file",
            "line",
        ]


@extend_schema_view(list=extend_schema(responses=FindingSerializer))
class FindingViewSet(ScopedViewSet):
    """The queue's rows, in every state unless filtered."""

    queryset = Finding.objects.select_related("owner").defer("memory", "claimed_at")
    serializer_class = FindingDetailSerializer
    filterset_class = FindingFilter

    def get_serializer_class(self) -> type[serializers.Serializer]:
        return FindingDetailSerializer if self.detail else FindingSerializer

    def shaped(self, objects: list[Finding]) -> list[FindingRow]:
        return finding_rows(objects, self.stores if self.detail else self.filters.stores)

    @property
    def filters(self) -> FindingFilter:
        return FindingFilter(self.request.query_params, Finding.objects.none(), request=self.request)

    @extend_schema(responses=ActionSerializer(many=True), filters=False)
    @action(detail=True, url_path="actions", url_name="actions")
    def history(self, request: Request, pk: str) -> Response:
        """The finding's history, oldest first."""
        return self.paged(self.get_object().actions.select_related("actor"), ActionSerializer)

    @extend_schema(responses=RefundSerializer(many=True), filters=False)
    @action(detail=True)
    def refunds(self, request: Request, pk: str) -> Response:
        """The sales lines that were charged above the tag."""
        return self.paged(self.get_object().overcharges.paid().select_related("file", "store"), RefundSerializer)

    @extend_schema(request=SingleDeedSerializer, responses={201: FindingDetailSerializer})
    @history.mapping.post
    def act(self, request: Request, pk: str) -> Response:
        """Record an action. `retry` records that someone asked for a re-run elsewhere; nothing is sent."""
        finding, deed = self.get_object(), self.validated(SingleDeedSerializer)
        versions = {finding.pk: deed.pop("version")} if "version" in deed else None
        receipt = actions.act(self.user, Finding.objects.filter(pk=finding.pk), **deed, versions=versions)
        if receipt.conflicts:
            raise Conflict(f"Nothing was recorded, because this came first: {receipt.conflicts[finding.pk]}.")
        return self.shown(self.get_object(), 201)

    @extend_schema(
        request=BulkDeedSerializer, responses=ReceiptSerializer, filters=True, operation_id="findings_act_in_bulk"
    )
    @action(detail=False, methods=["post"], url_path="actions", url_name="bulk-actions")
    def act_in_bulk(self, request: Request) -> Response:
        """Record one action on many findings."""
        deed, findings = self.validated(BulkDeedSerializer), self.filter_queryset(self.get_queryset())
        if "ids" in deed:
            findings = findings.filter(pk__in=deed["ids"])
            if missing := set(deed["ids"]) - set(findings.values_list("pk", flat=True)):
                raise serializers.ValidationError({"ids": f"There is no finding {min(missing)}."})
        receipt = actions.act(
            self.user, findings, deed["kind"], deed["note"], owner=deed["owner"], versions=deed["versions"]
        )
        return Response(ReceiptSerializer(receipt).data)

    @exports_a_file
    @action(detail=False, url_path=EXPORT_PATH)
    def export(self, request: Request, file_format: str) -> HttpResponseBase:
        findings, chosen = self.filter_queryset(self.get_queryset()).order_by("pk"), self.filters
        return export_findings(findings, chosen.stores, chosen.waiting_rows(), file_format)


class IncidentViewSet(ScopedViewSet):
    """Common causes. List or act on their items with `/findings/?incident=`."""

    queryset = Incident.objects.none()
    serializer_class = IncidentSerializer

    def visible(self) -> QuerySet[Incident]:
        return visible_incidents(self.request)

    def shaped(self, objects: list[Incident]) -> list[IncidentSummary]:
        return whole_incidents(objects, self.user)

from typing import Any

from django.db.models import BigIntegerField, ExpressionWrapper, F, Prefetch
from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.intake.withdrawing import Mistake
from batches.jobs.checks import recheck, recheck_batch
from batches.models import Batch, Capture, Check, Finding, Result
from batches.selectors import rows
from batches.selectors.batches import BatchSummary, batch_summaries
from batches.selectors.check_items import CheckItems
from pricedesk.web.exports import export_batches, export_items
from pricedesk.web.filters import BatchFilter, CheckFilter
from rulebooks.terms import Route, Surface

from .base import EXPORT_PATH, IsHeadOffice, ScopedViewSet, exports_a_file
from .items import ItemSerializer, terms
from .paging import ByStoreAndItem
from .withdrawals import BatchReasonSerializer, WithdrawalSerializer, withdrawn


class CaptureSerializer(serializers.ModelSerializer):
    file = serializers.CharField(source="file.name")

    class Meta:
        model = Capture
        fields = [
            "id", "surface", "file", "full", "taken_at", "taken_from", "received_at", "withdrawn_at", "health", "items",
        ]  # fmt: skip


class CheckSerializer(serializers.ModelSerializer):
    store = serializers.CharField(source="store.code")
    batch_ref = serializers.CharField(source="batch.reference")
    effective_from = serializers.DateField(source="batch.effective_on")
    effective_time = serializers.CharField(source="batch.effective_time", help_text="Blank is the start of the day.")
    rulebook_id = serializers.CharField(source="rulebook.rulebook_id")
    rulebook_version = serializers.IntegerField(source="rulebook.version")
    route = serializers.ChoiceField(Route.choices())
    needs_price_decision = serializers.BooleanField(allow_null=True)
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Items by status, as of `checked_at`.")
    exceptions = serializers.IntegerField()
    records_to_open = serializers.IntegerField()
    unread_rows = serializers.IntegerField(source="batch.unread_rows")
    model_read = serializers.BooleanField(source="batch.model_read")
    waiting_for = terms(Surface.choices())
    late = terms(Surface.choices())
    captures = CaptureSerializer(many=True)

    class Meta:
        model = Check
        fields = [
            "id", "store", "batch", "batch_ref", "revision", "effective_from", "effective_time",
            "rulebook_id", "rulebook_version",
            "state", "error", "route", "needs_price_decision", "counts", "exceptions", "records_to_open", "advisories",
            "superseded_items", "unread_rows", "unconfirmed_tags", "cleared_on_unconfirmed_tags", "waiting_for", "late",
            "model_read", "captures", "received_at", "checked_at", "replaces", "replaced_at",
        ]  # fmt: skip


class OutcomeSerializer(serializers.Serializer):
    route = serializers.ChoiceField(Route.choices(), help_text="`unknown` while any store's check is not done.")
    needs_price_decision = serializers.BooleanField(allow_null=True)
    states = serializers.DictField(child=serializers.IntegerField(), help_text="Your stores' checks by state.")
    exceptions = serializers.IntegerField()
    records_to_open = serializers.IntegerField()
    cleared_on_unconfirmed_tags = serializers.IntegerField()


class BatchSerializer(OutcomeSerializer):
    id = serializers.IntegerField(source="batch.pk")
    batch_ref = serializers.CharField(source="batch.reference")
    kind = serializers.ChoiceField(Batch.Kind.choices, source="batch.kind")
    effective_from = serializers.DateField(source="batch.effective_on")
    effective_time = serializers.CharField(source="batch.effective_time", help_text="Blank is the start of the day.")
    batch_note = serializers.CharField(source="batch.note")
    model_read = serializers.BooleanField(source="batch.model_read")
    items = serializers.IntegerField(source="batch.item_count")
    unsettled_findings = serializers.IntegerField()
    received_at = serializers.DateTimeField(source="batch.received_at")


class ExceptionListSerializer(OutcomeSerializer):
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = ItemSerializer(many=True)


class ListQuery(serializers.Serializer):
    list = serializers.ChoiceField(Finding.Kind.choices, default=Finding.Kind.EXCEPTION.value)
    cursor = serializers.CharField(required=False)
    page_size = serializers.IntegerField(required=False, min_value=1)


class StoreListQuery(ListQuery):
    store = serializers.CharField(required=False, help_text="A store's code.")


def _exception_list(view: ScopedViewSet, summary: BatchSummary, which: Finding.Kind) -> Response:
    """The route goes with every page, so that an empty list from an unfinished check cannot pass for a clean one."""
    # Unless it is declared big, Django takes a cursor above 2**31 to match nothing.
    position = ExpressionWrapper(F("store_id") * 2**40 + F("item_id"), BigIntegerField())
    listed = Result.objects.current().filter(
        rows.ON_LIST[which], batch_check__in=summary.checks.exclude(state=Check.State.WITHDRAWN)
    )
    results = rows.with_item_parts(listed).annotate(position=position)
    response = view.paged(results, ItemSerializer, rows.result_rows, ByStoreAndItem)
    response.data = {**OutcomeSerializer(summary).data, **response.data}
    return response


class BatchViewSet(ScopedViewSet):
    """Batches, with totals over your stores."""

    queryset = Batch.objects.all()
    serializer_class = BatchSerializer
    filterset_class = BatchFilter

    def shaped(self, objects: list[Batch]) -> list[BatchSummary]:
        return batch_summaries(objects, self.stores)

    @extend_schema(parameters=[StoreListQuery], responses=ExceptionListSerializer)
    @action(detail=True)
    def exceptions(self, request: Request, pk: str) -> Response:
        """The batch's exception list as it stands, in all of your stores or in one."""
        batch, query = self.get_object(), self.validated(StoreListQuery, request.query_params)
        [summary] = batch_summaries(
            [batch], self.stores.filter(code=query["store"]) if "store" in query else self.stores
        )
        if not summary.stores:
            raise Http404
        return _exception_list(self, summary, query["list"])

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], permission_classes=[IsHeadOffice])
    def recheck(self, request: Request, pk: str) -> Response:
        """Re-check it under the current rulebook version in every store."""
        recheck_batch(self.get_object(), self.user)
        return self.shown(self.get_object())

    @extend_schema(request=BatchReasonSerializer, responses=WithdrawalSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take it back. Its items have the expected prices that they would have had without it."""
        batch, asked = self.get_object(), self.validated(BatchReasonSerializer)
        return withdrawn(Mistake.of_batch(batch, self.user, asked.get("stores", ())), asked["note"])

    @exports_a_file
    @action(detail=False, url_path=EXPORT_PATH, url_name="export")
    def export(self, request: Request, file_format: str) -> HttpResponseBase:
        return export_batches(self.filter_queryset(self.get_queryset()), self.stores, file_format)


class CheckViewSet(ScopedViewSet):
    """One batch in one store."""

    queryset = Check.objects.select_related("store", "batch", "rulebook").prefetch_related(
        Prefetch("captures", Capture.with_withdrawn.select_related("file"))
    )
    serializer_class = CheckSerializer
    filterset_class = CheckFilter

    @extend_schema(parameters=[ListQuery], responses=ExceptionListSerializer)
    @action(detail=True)
    def exceptions(self, request: Request, pk: str) -> Response:
        """The check's exception list, or its records to open, or its advisories."""
        check = self.get_object()
        return _exception_list(
            self, BatchSummary.of_check(check), self.validated(ListQuery, request.query_params)["list"]
        )

    @extend_schema(responses=ItemSerializer(many=True), filters=False)
    @action(detail=True)
    def items(self, request: Request, pk: str) -> Response:
        """Every item, in the batch's order."""
        items = CheckItems(self.get_object())
        return self.paged(items.all, ItemSerializer, items.rows)

    @exports_a_file
    @action(detail=True, url_path=EXPORT_PATH)
    def export(self, request: Request, pk: str, file_format: str) -> HttpResponseBase:
        items = CheckItems(self.get_object())
        return export_items(items, items.all, file_format)

    @extend_schema(request=None, responses={201: CheckSerializer})
    @action(detail=True, methods=["post"])
    def recheck(self, request: Request, **_: Any) -> Response:
        """Begin a new check under the current rulebook version. Head office only."""
        return self.shown(recheck(self.get_object(), self.user), 201)

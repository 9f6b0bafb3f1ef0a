from typing import Any

from django.db.models import Count, Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.intake import llm_reading
from batches.intake.submit import submit
from batches.intake.unread import dismiss
from batches.intake.withdrawing import Mistake
from batches.models import Check, FileProblem, LlmReading, SourceFile, Upload
from batches.models.jobs import any_worker_alive
from batches.readers.records.record import Reader
from batches.readers.roles import CHECK_ROLES, Role
from pricedesk.web.submission import SubmissionForm

from .base import ScopedViewSet, refuse_unknown
from .readings import ConfirmationSerializer, ReadingSerializer
from .unread import DismissalSerializer
from .withdrawals import ReasonSerializer, WithdrawalSerializer, withdrawn


class FileSerializer(serializers.ModelSerializer):
    problems = serializers.IntegerField(source="problem_count")

    class Meta:
        model = SourceFile
        fields = ["role", "name", "size", "sha256", "problems"]


class UploadSerializer(serializers.ModelSerializer):
    """When `state` is `done` the files are stored. Each of `checks` then has a state of its own."""

    stores: Any = serializers.SlugRelatedField("code", many=True, read_only=True)
    feed = serializers.CharField(source="feed.code", allow_null=True)
    sent_by = serializers.CharField(source="sent_by.username", allow_null=True)
    dismissed_by = serializers.CharField(source="dismissed_by.username", allow_null=True)
    outcome = serializers.ListField(child=serializers.CharField(), source="outcome_sentences")
    files = FileSerializer(many=True)
    worker_alive = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = [
            "id", "state", "progress", "error", "outcome", "reader", "stores", "feed", "sent_by", "files", "checks",
            "parts",
            "received_at", "finished_at", "dismissed_at", "dismissed_by", "dismissal_note", "withdrawn_at",
            "worker_alive",
        ]  # fmt: skip

    def get_worker_alive(self, upload: Upload) -> bool:
        context: Any = self.context
        if "worker_alive" not in context:
            context["worker_alive"] = any_worker_alive()
        return bool(context["worker_alive"])


class SubmissionSerializer(serializers.Serializer):
    """Describes SubmissionForm, which does the validating, for the schema."""

    store = serializers.ListField(child=serializers.CharField(), required=False, help_text="A code; repeat for more.")
    region = serializers.CharField(required=False)
    all_stores = serializers.BooleanField(required=False)
    feed = serializers.CharField(required=False, help_text="A feed's code. Send its file as `file`.")
    file = serializers.FileField(required=False)
    record = serializers.FileField(required=False)
    reader = serializers.ChoiceField(Reader.choices(), required=False, help_text="For a record.")
    stores = serializers.FileField(required=False, help_text="A table of stores to load.")
    taken_at = serializers.DateTimeField(required=False, help_text="With no offset, in the stores' time zone.")
    partial_files = serializers.BooleanField(required=False)
    batch_ref = serializers.CharField(required=False)
    effective_from = serializers.DateField(required=False, help_text="It may have a time, such as 2026-03-07T18:00.")

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for role in (*CHECK_ROLES, Role.HISTORY):
            fields[role.value] = serializers.FileField(required=False)
            fields[f"{role}_profile"] = serializers.CharField(required=False, help_text="A saved profile or a preset.")
        return fields


class ProblemSerializer(serializers.ModelSerializer):
    file = serializers.CharField(source="file.name")

    class Meta:
        model = FileProblem
        fields = ["file", "line", "message"]


class UploadViewSet(ScopedViewSet):
    """Files that came in together."""

    queryset = Upload.objects.none()
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]
    filterset_fields = ["state"]

    def visible(self) -> QuerySet[Upload]:
        files = Prefetch("files", SourceFile.objects.annotate(problem_count=Count("problems")))
        checks = Prefetch("checks", Check.objects.for_user(self.user).only("pk"))
        feed = getattr(self.request.auth, "feed", None)
        return (
            Upload.objects.for_user(self.user)
            .filter(**{"feed": feed} if feed else {})
            .select_related("feed", "sent_by", "dismissed_by")
            .prefetch_related("stores", "parts", files, checks)
        )

    @extend_schema(request=SubmissionSerializer, responses={202: UploadSerializer, 200: UploadSerializer})
    def create(self, request: Request) -> Response:
        """Queue files for reading: 202, or 200 with the earlier upload if these very files are already in."""
        form = SubmissionForm(self.user, request.POST, request.FILES)
        refuse_unknown([*request.POST, *request.FILES], form.fields, "An upload has no such field.")
        if not form.is_valid():
            raise serializers.ValidationError(
                {name.replace("__all__", "non_field_errors"): e for name, e in form.errors.items()}
            )
        upload, is_new = submit(form.submission(), self.user)
        return self.shown(self.visible().get(pk=upload.pk), 202 if is_new else 200)

    @extend_schema(responses=ProblemSerializer(many=True), filters=False)
    @action(detail=True)
    def problems(self, request: Request, pk: str) -> Response:
        """What could not be used, with its file and line."""
        return self.paged(
            FileProblem.objects.filter(file__upload=self.get_object()).select_related("file"), ProblemSerializer
        )

    @extend_schema(request=DismissalSerializer)
    @action(
        detail=True, methods=["post"], parser_classes=[parsers.JSONParser, parsers.FormParser, parsers.MultiPartParser]
    )
    def dismiss(self, request: Request, pk: str) -> Response:
        """Mark a rejected upload, or the rows that one left out, as dealt with."""
        dismiss(self.get_object(), self.user, self.validated(DismissalSerializer)["note"])
        return self.shown(self.get_object())

    @extend_schema(request=ReasonSerializer, responses=WithdrawalSerializer)
    @action(detail=True, methods=["post"], parser_classes=[parsers.JSONParser, parsers.MultiPartParser])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take it back. Findings, readiness and price history become those of never having got it."""
        return withdrawn(Mistake.of_upload(self.get_object(), self.user), self.validated(ReasonSerializer)["note"])

    @extend_schema(responses=ReadingSerializer)
    @action(detail=True)
    def reading(self, request: Request, pk: str) -> Response:
        """What a model copied out of the record, and where each value is printed."""
        return Response(ReadingSerializer(get_object_or_404(LlmReading, file__upload=self.get_object())).data)

    @extend_schema(request=ConfirmationSerializer)
    @action(detail=True, methods=["post"], parser_classes=[parsers.JSONParser, parsers.MultiPartParser])
    def confirm(self, request: Request, pk: str) -> Response:
        """Say that you have held an `unconfirmed` reading against its text. It is then stored and checked."""
        upload = self.get_object()
        llm_reading.confirm(upload, self.user, self.validated(ConfirmationSerializer)["misread"])
        return self.shown(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Throw an `unconfirmed` reading away."""
        llm_reading.reject(self.get_object(), self.user)
        return self.shown(self.get_object())

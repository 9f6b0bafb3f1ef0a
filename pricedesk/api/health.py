from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from batches.domain.watchers.terms import Signal
from batches.feeds import normals
from batches.feeds.thresholds import set_for_rises, set_for_watchers
from batches.intake import repairs
from batches.models import Capture, FeedAlert, FeedEvent, Repair, Setup
from pricedesk.web.filters import AlertFilter, CaptureFilter

from .base import HeadOfficeViewSet, IsHeadOffice, ScopedViewSet, refuse_unknown
from .checks import CaptureSerializer
from .items import terms


class MeasureSerializer(serializers.Serializer):
    signal = serializers.ChoiceField(Signal.choices())
    fired = serializers.BooleanField()
    value = serializers.FloatField(allow_null=True, help_text="Null where it was not measured.")
    baseline = serializers.FloatField(allow_null=True)
    limit = serializers.FloatField(allow_null=True)
    unit = serializers.CharField(help_text="`count`, or `share` from 0 to 1.")
    sentence = serializers.CharField()


class OfAFeed(serializers.ModelSerializer):
    feed = serializers.CharField(source="feed.code", allow_null=True)
    store = serializers.CharField(source="store.code", allow_null=True, help_text="Null for a whole feed.")


class JudgedCaptureSerializer(OfAFeed, CaptureSerializer):
    signals = terms(Signal.choices())
    measures = MeasureSerializer(source="judged_measures", many=True)

    class Meta:
        model = Capture
        fields = [*CaptureSerializer.Meta.fields, "feed", "store", "accepted", "signals", "measures"]


class AlertSerializer(OfAFeed):
    message = serializers.CharField()

    class Meta:
        model = FeedAlert
        fields = ["id", "kind", "feed", "store", "surface", "message", "capture", "opened_at", "closed_at"]


class EventSerializer(serializers.ModelSerializer):
    store = serializers.CharField(source="store.code", allow_null=True)
    actor = serializers.CharField(source="actor.username", allow_null=True, help_text="Null for the watchers.")
    note = serializers.CharField(required=False, allow_blank=True)

    class Meta:
        model = FeedEvent
        fields = ["id", "kind", "store", "capture", "verdict", "note", "actor", "at"]


class RepairSerializer(serializers.ModelSerializer):
    feed = serializers.CharField(source="feed.code")
    file = serializers.CharField(source="file.name")
    healthy_capture = serializers.IntegerField(source="healthy_id")
    profile = serializers.JSONField(source="proposal.profile")
    columns = serializers.JSONField(source="proposal.columns", help_text="Each field's `old` and `new` column.")
    agreement = serializers.JSONField(source="proposal.agreement", help_text="With the last healthy capture.")
    decided_by = serializers.CharField(source="decided_by.username", allow_null=True)

    class Meta:
        model = Repair
        fields = [
            "id", "feed", "state", "file", "healthy_capture", "profile", "columns", "agreement",
            "proposed_at", "decided_by", "decided_at",
        ]  # fmt: skip


class NewNormalSerializer(serializers.Serializer):
    note = serializers.CharField(help_text="Why.")


class ThresholdValues(serializers.Serializer):
    thresholds = serializers.DictField(help_text="By name.")


class ThresholdsSerializer(serializers.Serializer):
    watchers = serializers.DictField(required=False)
    rises = serializers.DictField(required=False)


class CaptureViewSet(ScopedViewSet):
    """What each file said about one surface, with the watchers' verdict and figures."""

    queryset = Capture.with_withdrawn.select_related("file", "feed", "store")
    serializer_class = JudgedCaptureSerializer
    filterset_class = CaptureFilter

    @extend_schema(request=NewNormalSerializer)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, **_: Any) -> Response:
        """Take a suspect capture as the new normal. For a manager of its store, or head office."""
        normals.accept([self.get_object()], self.user, self.validated(NewNormalSerializer)["note"])
        return self.shown(self.get_object())


class AlertViewSet(ScopedViewSet):
    """Suspect, unreadable and late files, open and closed unless filtered."""

    queryset = FeedAlert.objects.select_related("feed", "store")
    serializer_class = AlertSerializer
    filterset_class = AlertFilter


class RepairViewSet(HeadOfficeViewSet):
    """Mappings proposed for feeds whose columns changed. Head office only."""

    queryset = Repair.objects.select_related("feed", "file", "decided_by")
    serializer_class = RepairSerializer
    filterset_fields = ["state"]

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, **_: Any) -> Response:
        """Apply it, and read the feed's broken files again."""
        repairs.approve(self.get_object(), self.user)
        return self.shown(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def decline(self, request: Request, **_: Any) -> Response:
        repairs.decline(self.get_object(), self.user)
        return self.shown(self.get_object())


class ThresholdsView(APIView):
    permission_classes = [IsHeadOffice]

    @extend_schema(responses=ThresholdsSerializer)
    def get(self, request: Any) -> Response:
        """The chain's thresholds. Head office only."""
        setup = Setup.current()
        return Response({"watchers": setup.for_watchers.to_json(), "rises": setup.for_rises.to_json()})

    @extend_schema(request=ThresholdsSerializer, responses=ThresholdsSerializer)
    def patch(self, request: Any) -> Response:
        """Change those that are named."""
        asked = ThresholdsSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        refuse_unknown(request.data, asked.fields, "Thresholds go under watchers or rises.")
        with transaction.atomic():
            setup = Setup.current()
            set_for_watchers(setup.watcher_thresholds | asked.validated_data.get("watchers", {}), request.user)
            set_for_rises(setup.rise_thresholds | asked.validated_data.get("rises", {}), request.user)
        return self.get(request)

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.feeds.thresholds import set_for_watchers
from batches.intake.feeds import request_pull
from batches.models import Feed, SavedProfile, Store
from pricedesk.web.setup_forms import FeedForm

from .base import HeadOfficeViewSet
from .health import EventSerializer, ThresholdValues
from .through_forms import Strict, codes_of, valid_form

_FIELDS = [
    "code", "name", "role", "stores", "chain_wide", "file_pattern", "profile", "preset", "expected_by", "reader",
    "partial", "exports_tomorrow", "confirms_tags", "active",
    "source_url", "source_pattern", "source_schedule", "source_host_key",
]  # fmt: skip


def _of_source(name: str, help_text: str = "") -> serializers.Field:
    return serializers.CharField(source=f"source.{name}", allow_null=True, help_text=help_text)


def _text(help_text: str = "") -> serializers.Field:
    return serializers.CharField(required=False, allow_blank=True, allow_null=True, help_text=help_text)


class FeedSerializer(serializers.ModelSerializer):
    stores: Any = serializers.SlugRelatedField("code", many=True, read_only=True)
    profile = serializers.CharField(source="profile.name", allow_null=True)
    source_url = _of_source("shown_url", "Less its password, and the query of a web address.")
    source_pattern = _of_source("pattern")
    source_schedule = _of_source("schedule")
    source_host_key = _of_source("host_key")
    pulled_at = serializers.DateTimeField(source="source.pulled_at", allow_null=True)
    files_matched = serializers.IntegerField(source="source.matched", allow_null=True, help_text="At the last pull.")
    pull_error = _of_source("error", "Why the last pull failed.")

    class Meta:
        model = Feed
        fields = [*_FIELDS, "pulled_at", "files_matched", "pull_error"]


class FeedSettingsSerializer(Strict, serializers.ModelSerializer):
    stores: Any = codes_of(Store.objects.all())
    profile: Any = serializers.SlugRelatedField(
        "name", queryset=SavedProfile.objects.all(), required=False, allow_null=True
    )
    source_url = _text("HTTP(S), SFTP or S3. Null ends the pulling.")
    source_secret = _text("A password, token or private key. It is never given back.")
    source_pattern = _text("Such as `till_*.csv`.")
    source_schedule = _text("Such as `10m`, `2h` or `04:30 05:30`. Blank is only when asked.")
    source_host_key = _text("For SFTP: `SHA256:…`.")

    class Meta:
        model = Feed
        fields = [*_FIELDS, "source_secret"]


class ProfileSerializer(Strict, serializers.ModelSerializer):
    class Meta:
        model = SavedProfile
        fields = ["name", "settings"]


class FeedViewSet(HeadOfficeViewSet):
    """Feeds. Head office only. One that is no longer wanted is made inactive."""

    queryset = Feed.objects.select_related("profile", "source").prefetch_related("stores")
    serializer_class = FeedSerializer
    lookup_field, lookup_value_regex = "code", r"[-\w]+"

    @extend_schema(request=FeedSettingsSerializer, responses={201: FeedSerializer})
    def create(self, request: Request) -> Response:
        return self._stored(Feed(), self.validated(FeedSettingsSerializer, partial=True), 201)

    @extend_schema(request=FeedSettingsSerializer)
    def partial_update(self, request: Request, code: str) -> Response:
        feed = self.get_object()
        return self._stored(feed, self.validated(FeedSettingsSerializer, instance=feed, partial=True), 200)

    def _stored(self, feed: Feed, given: dict[str, Any], status: int) -> Response:
        valid_form(FeedForm, feed, given).store()
        return self.shown(self.visible().get(pk=feed.pk), status)

    @extend_schema(request=None, responses={202: FeedSerializer})
    @action(detail=True, methods=["post"])
    def pull(self, request: Request, code: str) -> Response:
        """Fetch its new files now. `pulled_at` moves on once that is done, and `pull_error` says if it failed."""
        request_pull(self.get_object())
        return self.shown(self.get_object(), 202)

    @extend_schema(responses=EventSerializer(many=True), filters=False)
    @action(detail=True)
    def ledger(self, request: Request, code: str) -> Response:
        """Every verdict, lateness, acceptance and repair, oldest first."""
        return self.paged(self.get_object().events.select_related("store", "actor"), EventSerializer)

    @extend_schema(request=ThresholdValues, responses=ThresholdValues)
    @action(detail=True, methods=["get", "put"])
    def thresholds(self, request: Request, code: str) -> Response:
        """Those of the watchers' thresholds that differ from the chain's. PUT replaces them all."""
        feed = self.get_object()
        if request.method == "PUT":
            set_for_watchers(self.validated(ThresholdValues)["thresholds"], self.user, feed)
        return Response({"thresholds": feed.thresholds})


class ProfileViewSet(HeadOfficeViewSet):
    """Saved profiles. `settings` is a profile file's content, as JSON. Head office only."""

    queryset = SavedProfile.objects.all()
    serializer_class = ProfileSerializer
    lookup_field, lookup_value_regex = "name", r"[-\w]+"

    def create(self, request: Request) -> Response:
        return self.shown(SavedProfile.objects.create(**self.validated(ProfileSerializer)), 201)

    def partial_update(self, request: Request, name: str) -> Response:
        """`settings` is replaced whole."""
        profile = self.get_object()
        given = self.validated(ProfileSerializer, instance=profile, partial=True)
        return self.shown(ProfileSerializer().update(profile, given))

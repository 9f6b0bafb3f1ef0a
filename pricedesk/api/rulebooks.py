from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.jobs.checks import publish_rulebook
from batches.selectors.dry_run import dry_run
from rulebooks.definition import PIR_1
from rulebooks.forms import RulebookForm
from rulebooks.models import RulebookVersion
from rulebooks.terms import Route, Status

from .base import IsHeadOffice, ScopedViewSet, refuse_unknown
from .items import ItemSerializer


class RulebookSerializer(serializers.ModelSerializer):
    definition = serializers.DictField(source="rules.to_json")

    class Meta:
        model = RulebookVersion
        fields = ["id", "rulebook_id", "version", "note", "definition", "published_at"]


class DraftSerializer(serializers.Serializer):
    rulebook_id = serializers.CharField(required=False)
    note = serializers.CharField(required=False, allow_blank=True)
    definition = serializers.DictField(default=dict, help_text="The settings that differ from the current version.")


class PublicationSerializer(serializers.Serializer):
    replaces = serializers.IntegerField(required=False, help_text="The current version's id. Another gives 409.")


class StatusChangeSerializer(serializers.Serializer):
    item = ItemSerializer(source="row")
    divergence = serializers.ChoiceField(Status.choices(), source="verdict.status")
    advisory = serializers.BooleanField(source="verdict.advisory")
    reason = serializers.CharField(source="verdict.reason")


class RouteChangeSerializer(serializers.Serializer):
    check = serializers.IntegerField(source="check.pk")
    route = serializers.ChoiceField(Route.choices())


class DryRunSerializer(serializers.Serializer):
    recent_checks = serializers.IntegerField()
    checks = serializers.IntegerField(help_text="How many of the recent checks were tried.")
    all_stores = serializers.IntegerField()
    stores = serializers.IntegerField(help_text="How many stores' items outside open batches were tried.")
    items = serializers.IntegerField()
    changes = StatusChangeSerializer(many=True)
    routes = RouteChangeSerializer(many=True)


class RulebookViewSet(ScopedViewSet):
    """Rulebook versions. Anyone may read the published ones; the rest is for head office."""

    queryset = RulebookVersion.objects.all()
    serializer_class = RulebookSerializer

    def get_permissions(self) -> Any:
        return super().get_permissions() if self.action in ("list", "retrieve") else [IsHeadOffice()]

    @extend_schema(request=DraftSerializer, responses={201: RulebookSerializer})
    def create(self, request: Request) -> Response:
        """Make a draft."""
        return self.shown(self._save(None), 201)

    @extend_schema(request=DraftSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Edit a draft."""
        return self.shown(self._save(self.get_object()))

    def destroy(self, request: Request, pk: str) -> Response:
        """Discard a draft."""
        self.get_object().delete()
        return Response(status=204)

    def _save(self, draft: RulebookVersion | None) -> RulebookVersion:
        changes = dict(self.validated(DraftSerializer))
        settings = changes.pop("definition")
        refuse_unknown(settings, PIR_1.to_json().keys() - {"advisories_off"}, "A rulebook has no such setting.")
        form = RulebookForm({**RulebookForm(instance=draft).initial, **changes, **settings}, instance=draft)
        if not form.is_valid():
            raise serializers.ValidationError(dict(form.errors))
        return form.save()

    @extend_schema(responses=DryRunSerializer)
    @action(detail=True, url_path="dry-run")
    def dry_run(self, request: Request, pk: str) -> Response:
        """The recent items and routes that this version would judge differently."""
        return Response(DryRunSerializer(dry_run(self.get_object().rules)).data)

    @extend_schema(request=PublicationSerializer)
    @action(detail=True, methods=["post"])
    def publish(self, request: Request, pk: str) -> Response:
        """Freeze a draft and make it current."""
        return self.shown(publish_rulebook(self.get_object(), self.user, **self.validated(PublicationSerializer)))

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.models import Channel, Delivery, Event, Store
from batches.notices import channels
from pricedesk.web.setup_forms import ChannelForm

from .base import HeadOfficeViewSet
from .through_forms import Strict, codes_of, valid_form


class ChannelSerializer(Strict, serializers.ModelSerializer):
    url = serializers.CharField(source="shown_url", help_text="It is given back less whatever may be secret.")
    events = serializers.ListField(child=serializers.ChoiceField(Event.Type.choices))
    stores: Any = codes_of(Store.objects.all())

    class Meta:
        model = Channel
        fields = ["id", "name", "url", "events", "stores", "active", "failing", "created_at"]
        read_only_fields = ["failing", "created_at"]


class WebhookWithSecretSerializer(ChannelSerializer):
    secret = serializers.SerializerMethodField(help_text="It is shown this once.")

    class Meta(ChannelSerializer.Meta):
        fields = [*ChannelSerializer.Meta.fields, "secret"]

    def get_secret(self, channel: Channel) -> str:
        return str(self.context["secret"])


class DeliverySerializer(serializers.ModelSerializer):
    class Meta:
        model = Delivery
        fields = ["id", "type", "subject", "body", "state", "attempts", "error", "created_at", "tried_at", "due_at"]


class ChannelViewSet(HeadOfficeViewSet):
    """Chat channels, by any address that apprise knows. Head office only."""

    kind: str = Channel.Kind.CHAT
    queryset = Channel.objects.filter(kind=kind).prefetch_related("stores")
    serializer_class = ChannelSerializer

    @extend_schema(responses={201: ChannelSerializer})
    def create(self, request: Request) -> Response:
        channel = Channel(kind=self.kind)
        secret = self._form(channel).store()
        return self._with_secret(channel, secret, 201) if secret else self.shown(channel, 201)

    def partial_update(self, request: Request, pk: str) -> Response:
        self._form(self.get_object()).store()
        return self.shown(self.get_object())

    def destroy(self, request: Request, pk: str) -> Response:
        self.get_object().delete()
        return Response(status=204)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Send a message of the type `test`. Its outcome shows among the deliveries."""
        return Response(DeliverySerializer(channels.send_test(self.get_object(), self.user)).data, 202)

    @extend_schema(responses=DeliverySerializer(many=True), filters=False)
    @action(detail=True)
    def deliveries(self, request: Request, pk: str) -> Response:
        return self.paged(self.get_object().deliveries.all(), DeliverySerializer)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"], url_path=r"deliveries/(?P<delivery>[0-9]{1,18})/resend")
    def resend(self, request: Request, pk: str, delivery: int) -> Response:
        """Send it again, under the same id."""
        channel = self.get_object()
        channels.send_again(channel, get_object_or_404(channel.deliveries, pk=delivery))
        return Response(DeliverySerializer(channel.deliveries.get(pk=delivery)).data, 202)

    def _form(self, channel: Channel) -> ChannelForm:
        given = self.validated(ChannelSerializer, partial=True)
        return valid_form(ChannelForm, channel, {name.removeprefix("shown_"): value for name, value in given.items()})

    def _with_secret(self, channel: Channel, secret: str, status: int) -> Response:
        return Response(WebhookWithSecretSerializer(channel, context={"secret": secret}).data, status)


@extend_schema_view(create=extend_schema(responses={201: WebhookWithSecretSerializer}))
class WebhookViewSet(ChannelViewSet):
    """Webhooks, signed as Standard Webhooks. Head office only."""

    kind = Channel.Kind.WEBHOOK
    queryset = Channel.objects.filter(kind=kind).prefetch_related("stores")

    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, pk: str) -> Response:
        """Replace its secret, from the next try on."""
        channel = self.get_object()
        secret = channels.renew_secret(channel)
        channel.save(update_fields=["sealed_secret"])
        return self._with_secret(channel, secret, 200)

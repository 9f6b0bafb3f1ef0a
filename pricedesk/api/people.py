import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import parsers, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batches.models import Feed
from batches.readers.tables.people import HEAD_OFFICE, ROLES, Grant
from pricedesk.accounts.models import ApiToken, User
from pricedesk.accounts.people import grants_of, load_people, save_person
from pricedesk.accounts.tokens import new_service_token
from pricedesk.web.submission import source_of

from .base import HeadOfficeViewSet
from .paging import ByTokenKey
from .through_forms import Strict


class RoleSerializer(Strict):
    role = serializers.ChoiceField(ROLES)
    store = serializers.CharField(required=False, allow_blank=True, help_text="A code.")
    region = serializers.CharField(required=False, allow_blank=True)

    def validate(self, attrs: dict[str, str]) -> Grant:
        if "role" not in attrs:
            raise serializers.ValidationError("Each has a role.")
        return Grant(**attrs)


class PersonSettingsSerializer(Strict, serializers.ModelSerializer):
    active = serializers.BooleanField(source="is_active", required=False)
    service = serializers.BooleanField(source="is_service", required=False, help_text="A program, not a person.")
    roles = RoleSerializer(many=True, required=False, help_text="They replace all that the person has.")

    class Meta:
        model = User
        fields = ["username", "name", "email", "active", "service", "roles"]

    def validate_username(self, username: str) -> str:
        if User.objects.filter(username__iexact=username).exclude(pk=getattr(self.instance, "pk", 0)).exists():
            raise serializers.ValidationError("This username is taken.")
        return username

    def validate_service(self, is_service: bool) -> bool:
        if isinstance(self.instance, User) and is_service != self.instance.is_service:
            raise serializers.ValidationError("A person never becomes a service, nor a service a person.")
        return is_service


class PersonSerializer(PersonSettingsSerializer):
    roles: Any = serializers.SerializerMethodField()

    class Meta(PersonSettingsSerializer.Meta):
        fields = [*PersonSettingsSerializer.Meta.fields, "last_login"]

    @extend_schema_field(RoleSerializer(many=True))
    def get_roles(self, person: User) -> Any:
        grants = [Grant(HEAD_OFFICE)] * person.is_head_office + grants_of(person)
        return [{name: value for name, value in vars(grant).items() if value} for grant in grants]


class PeopleFileSerializer(Strict):
    file = serializers.FileField(allow_empty_file=True)


class LoadedSerializer(serializers.Serializer):
    added = serializers.IntegerField(default=0)
    updated = serializers.IntegerField(default=0)


class PersonViewSet(HeadOfficeViewSet):
    """People and services, with their roles. Head office only. Someone who has left is made inactive."""

    queryset = User.objects.prefetch_related("memberships__store", "region_roles")
    serializer_class = PersonSerializer
    lookup_field, lookup_value_regex = "username", r"[\w.@+-]+"

    @extend_schema(request=PersonSettingsSerializer, responses={201: PersonSerializer})
    def create(self, request: Request) -> Response:
        """They have no password yet: they sign in through the OpenID provider, or ask for a link by mail."""
        return self._stored(User(), self.validated(PersonSettingsSerializer), 201)

    @extend_schema(request=PersonSettingsSerializer)
    def partial_update(self, request: Request, username: str) -> Response:
        person = self.get_object()
        return self._stored(person, self.validated(PersonSettingsSerializer, instance=person, partial=True), 200)

    def _stored(self, person: User, given: dict[str, Any], status: int) -> Response:
        grants = given.pop("roles", None)
        for name, value in given.items():
            setattr(person, name, value)
        if person.is_service and not person.pk:
            person.set_unusable_password()
        save_person(person, grants, self.user)
        return self.shown(self.visible().get(pk=person.pk), status)

    @extend_schema(request=PeopleFileSerializer, responses=LoadedSerializer)
    @action(detail=False, methods=["post"], url_path="file/load", parser_classes=[parsers.MultiPartParser])
    def load(self, request: Request) -> Response:
        """Add and update people from a table, whole or not at all."""
        counts = load_people(source_of(self.validated(PeopleFileSerializer)["file"]), self.user)
        return Response(LoadedSerializer(counts).data)


class TokenSerializer(serializers.ModelSerializer):
    id = serializers.CharField(source="token_key", help_text="Its first characters.")
    service = serializers.CharField(source="user.username")
    feed = serializers.CharField(source="feed.code", allow_null=True)
    created_at = serializers.DateTimeField(source="created")
    expires_at = serializers.DateTimeField(source="expiry")

    class Meta:
        model = ApiToken
        fields = ["id", "service", "name", "scope", "feed", "created_at", "expires_at"]


class TokenWithSecretSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="It is shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]

    def get_token(self, token: ApiToken) -> str:
        return str(self.context["secret"])


class NewTokenSerializer(Strict):
    service = serializers.CharField(max_length=150, help_text="A service that is new reaches every store.")
    name = serializers.CharField(max_length=100, required=False, help_text="By default, its scope and the day.")
    scope = serializers.ChoiceField(ApiToken.Scope.choices)
    feed = serializers.SlugRelatedField("code", queryset=Feed.objects.all(), default=None, allow_null=True)
    expires_at = serializers.DateTimeField(required=False, help_text="By default, in a year.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        now = timezone.now()
        lasts = attrs.pop("expires_at", now + timedelta(days=365)) - now
        if not timedelta() < lasts <= timedelta(days=3650):
            raise serializers.ValidationError({"expires_at": "Give a time within the next ten years."})
        return {"name": f"{attrs['scope']}, {now:%F} {secrets.token_hex(2)}", "lasts": lasts} | attrs


class TokenViewSet(HeadOfficeViewSet):
    """Services' tokens. Head office only."""

    queryset = ApiToken.objects.filter(user__is_service=True).select_related("user", "feed")
    serializer_class = TokenSerializer
    pagination_class = ByTokenKey
    lookup_field, lookup_value_regex = "token_key", r"\w+"

    @extend_schema(request=NewTokenSerializer, responses={201: TokenWithSecretSerializer})
    def create(self, request: Request) -> Response:
        token, secret = new_service_token(**self.validated(NewTokenSerializer))
        return Response(TokenWithSecretSerializer(token, context={"secret": secret}).data, 201)

    def destroy(self, request: Request, token_key: str) -> Response:
        self.get_object().delete()
        return Response(status=204)

from collections.abc import Callable, Iterable
from typing import Any, cast

from django.db.models import QuerySet
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers, viewsets
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response

from batches.models import Store
from pricedesk.accounts.models import User

from .paging import ById

EXPORT_PATH = r"export\.(?P<file_format>csv|xlsx)"
exports_a_file = extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY}, filters=True)


def refuse_unknown(names: Iterable[str], known: Iterable[str], message: str) -> None:
    if stray := sorted(set(names) - set(known)):
        raise serializers.ValidationError(dict.fromkeys(stray, message))


class IsHeadOffice(permissions.IsAuthenticated):
    message = "This is for head office."

    def has_permission(self, request: Request, view: Any) -> bool:
        return super().has_permission(request, view) and cast(User, request.user).is_head_office


class AlwaysJson(DefaultContentNegotiation):
    """A client that accepts only text/csv still gets its export, and its errors as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class ScopedViewSet(viewsets.ReadOnlyModelViewSet):
    """Lists and shows what the user may see of `queryset`. `shaped` makes a page of it fit the serializer."""

    queryset: Any
    content_negotiation_class = AlwaysJson
    lookup_value_regex = r"[0-9]{1,18}"

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def stores(self) -> QuerySet[Store]:
        return Store.objects.for_user(self.user)

    def visible(self) -> QuerySet[Any]:
        return self.queryset.for_user(self.user)

    def shaped(self, objects: list[Any]) -> list[Any]:
        return objects

    def get_queryset(self) -> QuerySet[Any]:
        return self.queryset.none() if getattr(self, "swagger_fake_view", False) else self.visible()

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        # A detail route's parameters are its own, and must not make its object vanish.
        if self.detail:
            return queryset
        filter_set = DjangoFilterBackend().get_filterset_class(self, queryset)
        known = {"cursor", "page_size", *(filter_set.base_filters if filter_set else ())}
        refuse_unknown(self.request.query_params, known, "There is no such filter.")
        return super().filter_queryset(queryset)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        rows = self.filter_queryset(self.get_queryset())
        return self.paged(rows, self.get_serializer_class(), self.shaped, self.pagination_class or ById)

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.shown(self.get_object())

    def shown(self, instance: Any, status: int = 200) -> Response:
        serializer: Any = self.serializer_class
        return Response(serializer(self.shaped([instance])[0], context=self.get_serializer_context()).data, status)

    def paged(
        self,
        queryset: QuerySet[Any],
        serializer: type[serializers.BaseSerializer],
        shape: Callable[[Any], Any] = lambda page: page,
        paging: type[BasePagination] = ById,
    ) -> Response:
        paginator = paging()
        page = shape(paginator.paginate_queryset(queryset, self.request))
        return paginator.get_paginated_response(serializer(page, many=True, context=self.get_serializer_context()).data)

    def validated(self, serializer: type[serializers.Serializer], data: Any = None, **options: Any) -> Any:
        data = self.request.data if data is None else data
        bound = serializer(data=data, context=self.get_serializer_context(), **options)
        bound.is_valid(raise_exception=True)
        return bound.validated_data


class HeadOfficeViewSet(ScopedViewSet):
    permission_classes = [IsHeadOffice]

    def visible(self) -> QuerySet[Any]:
        return self.queryset.all()

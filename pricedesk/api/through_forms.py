"""Take JSON through the same form as the page, so that both refuse the same things."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms
from rest_framework import serializers

from .base import refuse_unknown

Form = TypeVar("Form", bound=forms.ModelForm)


def valid_form(
    kind: type[Form], instance: Any, given: Mapping[str, Any], names: Mapping[str, str] | None = None
) -> Form:
    """What is not given stays as it is. `names` has the form's name for each field that the API names otherwise."""
    names = names or {}
    blank = kind(instance=instance)
    data = {field.name: field.value() for field in blank}
    for name, value in given.items():
        field = blank[names.get(name, name)]
        data[field.name] = field.field.prepare_value(value)
        if field.field.disabled and data[field.name] != field.value():
            raise serializers.ValidationError({name: "This cannot be changed now."})
    form = kind(data, instance=instance)
    if not form.is_valid():
        shown = {inner: outer for outer, inner in names.items()} | {"__all__": "non_field_errors"}
        raise serializers.ValidationError({shown.get(name, name): errors for name, errors in form.errors.items()})
    return form


class Strict(serializers.Serializer):
    """A field that is mistyped would otherwise be dropped in silence."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            refuse_unknown(data, self.fields, "There is no such field.")
        return super().to_internal_value(data)


def codes_of(queryset: Any, slug: str = "code") -> serializers.Field:
    return serializers.SlugRelatedField(slug, queryset=queryset, many=True, required=False)

from typing import Any, NoReturn

from django import forms
from django.db import models

from rulebooks.terms import SURFACES, Surface


class MoneyField(models.BigIntegerField):
    """Millionths of the major unit, as in rulebooks.money. A DecimalField is inexact on SQLite."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # No form or serializer may ever offer a stored price for editing.
        kwargs["editable"] = False
        super().__init__(*args, **kwargs)


def busy_key(to: Any, related_name: str = "+", *, indexed: bool = False, null: bool = False) -> Any:
    """A foreign key on a table that takes rows by the hundred thousand.

    PostgreSQL checks a key row by row, which takes longer than the write. Only the services write these tables, and
    only retention deletes what they point to.
    """
    return models.ForeignKey(
        to, models.DO_NOTHING, related_name=related_name, db_constraint=False, db_index=indexed, null=null
    )


def lasting_key(to: Any, *, null: bool = False) -> Any:
    """A foreign key to rows that are never deleted, and by which nothing is looked up. It needs no index."""
    return models.ForeignKey(to, models.PROTECT, related_name="+", db_index=False, null=null)


class FlagsField(models.Field):
    """A few words: a tuple in Python, with spaces between in the database."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("default", ())
        super().__init__(*args, **kwargs)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> tuple[Any, ...]:
        return self.to_python(value)

    def to_python(self, value: Any) -> tuple[Any, ...]:
        return tuple(self.get_prep_value(value).split())

    def get_prep_value(self, value: Any) -> str:
        return value if isinstance(value, str) else " ".join(value or ())

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(getattr(obj, self.attname))


class SurfacesField(FlagsField):
    def to_python(self, value: Any) -> tuple[Surface, ...]:
        named = super().to_python(value)
        return tuple(surface for surface in SURFACES if surface in named)

    def formfield(self, *_: Any, **kwargs: Any) -> forms.Field | None:
        widget, choices = forms.CheckboxSelectMultiple, Surface.choices()
        return forms.MultipleChoiceField(
            choices=choices, widget=widget, required=not self.blank, initial=self.default, help_text=self.help_text
        )


class AppendOnlyError(Exception):
    pass


class AppendOnlyQuerySet(models.QuerySet):
    def update(self, **_: Any) -> NoReturn:
        raise AppendOnlyError(f"{self.model.__name__} rows are never changed.")

    def delete(self) -> NoReturn:
        raise AppendOnlyError(f"{self.model.__name__} rows are never deleted.")


class AppendOnly(models.Model):
    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError(f"{type(self).__name__} rows are never changed.")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError(f"{type(self).__name__} rows are never deleted.")

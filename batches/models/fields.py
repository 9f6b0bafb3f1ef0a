from functools import cache
from typing import Any, NoReturn

from django import forms
from django.db import models

from rulebooks.terms import Surface, Term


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


class TermsField(models.Field):
    """A few terms: a tuple in Python, words with spaces between in the database."""

    terms: type[Term]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("default", ())
        super().__init__(*args, **kwargs)

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> tuple[Term, ...]:
        return _terms_in(self.terms, value or "")

    def to_python(self, value: Any) -> tuple[Term, ...]:
        return _terms_in(self.terms, self.get_prep_value(value))

    def get_prep_value(self, value: Any) -> str:
        return value if isinstance(value, str) else " ".join(value or ())

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(getattr(obj, self.attname))

    def formfield(self, *_: Any, **kwargs: Any) -> forms.Field | None:
        widget = forms.CheckboxSelectMultiple
        choices = self.terms.choices()
        return forms.MultipleChoiceField(
            choices=choices, widget=widget, required=not self.blank, initial=self.default, help_text=self.help_text
        )


class SurfacesField(TermsField):
    terms = Surface


class FlagsField(TermsField):
    """Plain words, since each advisory adds a flag of its own."""

    def from_db_value(self, value: str | None, *_: Any) -> tuple[Any, ...]:
        return tuple((value or "").split())

    def to_python(self, value: Any) -> tuple[Any, ...]:
        return tuple(self.get_prep_value(value).split())


@cache
def _terms_in(terms: type[Term], words: str) -> tuple[Term, ...]:
    return tuple(term for term in terms if term in words.split())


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

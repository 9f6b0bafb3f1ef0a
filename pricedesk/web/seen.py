"""Keep a form that was drawn before someone's change from undoing that change in silence."""

import hashlib
import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html


class SeenForm(forms.BaseForm):
    """It carries a digest of the values that it was drawn with. Its template must show `seen_input`."""

    @property
    def seen_input(self) -> str:
        return format_html('<input type="hidden" name="{}" value="{}">', self.add_prefix("seen"), self._digest())

    def full_clean(self) -> None:
        super().full_clean()
        if self.data.get(self.add_prefix("seen")) in (None, self._digest()) or not self.changed_data:
            return
        standing = "; ".join(f"{self[name].label}: {_in_words(self[name])}" for name in self.changed_data)
        message = f"Someone changed this after you opened it, so nothing was saved. Saving again replaces {standing}."
        self.add_error(None, ValidationError(message))

    def _digest(self) -> str:
        stored = {bound.name: _stored(bound) for bound in self if not bound.field.disabled}
        return hashlib.sha256(json.dumps(stored).encode()).hexdigest()


def _stored(bound: forms.BoundField) -> list[str]:
    value = bound.field.prepare_value(bound.initial)
    values = value if isinstance(value, list | tuple) else [value]
    return sorted(str(each) for each in values if each not in (None, ""))


def _in_words(bound: forms.BoundField) -> str:
    choices: Any = getattr(bound.field, "choices", ())
    labels = {"True": "yes", "False": "no"} | {str(value): str(label) for value, label in choices}
    return ", ".join(labels.get(each, each) for each in _stored(bound)) or "blank"

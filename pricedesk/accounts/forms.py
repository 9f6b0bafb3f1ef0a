from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from .models import User


class FirstAccountForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username", "name", "email"]
        help_texts = {"email": "Where a link goes if you forget your password."}


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What it is for")
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(90, "90 days"), (365, "A year"), (0, "Never")],
        coerce=int,
        initial=365,
    )

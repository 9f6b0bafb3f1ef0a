from typing import Any

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from batches.models import Feed

from .models import ApiToken, User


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
    scope = forms.ChoiceField(
        label="It may",
        choices=[each for each in reversed(ApiToken.Scope.choices) if each[0] != ApiToken.Scope.UPLOAD],
        required=False,
    )


class ServiceTokenForm(forms.Form):
    service = forms.CharField(
        max_length=150,
        help_text="The program's name, such as till-export. A new one reaches every store: narrow that under People.",
    )
    name = forms.CharField(max_length=100, label="What it is for")
    scope = forms.ChoiceField(label="It may", choices=ApiToken.Scope.choices)
    feed = forms.ModelChoiceField(Feed.objects.all(), required=False, help_text="For a token to upload.")
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=3650, initial=365)


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40, widget=forms.TextInput({"autocomplete": "one-time-code", "autocapitalize": "off"})
    )


class CodeWithPasswordForm(CodeForm):
    password = forms.CharField(label="Your password", strip=False, widget=forms.PasswordInput)

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")

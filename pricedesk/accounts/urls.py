from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from . import recovery, views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="login"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="logout"),
    path("reset/", recovery.AskForReset.as_view(), name="reset-password"),
    path("reset/<uidb64>/<token>/", recovery.ChooseNewPassword.as_view(), name="choose-password"),
    path("first-account/<slug:key>/", views.first_account, name="first-account"),
    path("account/", views.account, name="account"),
    path("account/password/", views.ChangePassword.as_view(), name="change-password"),
    path("account/tokens/<slug:key>/revoke/", views.revoke_token, name="revoke-token"),
]

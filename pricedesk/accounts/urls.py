from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from . import openid_views, recovery, second_factor_views, views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="login"),
    path("sign-in/code/", second_factor_views.enter_code, name="sign-in-code"),
    path("sign-in/openid/", openid_views.start, name="openid"),
    path("sign-in/openid/return/", openid_views.finish, name="openid-return"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="logout"),
    path("reset/", recovery.AskForReset.as_view(), name="reset-password"),
    path("reset/<uidb64>/<token>/", recovery.ChooseNewPassword.as_view(), name="choose-password"),
    path("first-account/<slug:key>/", views.first_account, name="first-account"),
    path("account/", views.account, name="account"),
    path("account/password/", views.ChangePassword.as_view(), name="change-password"),
    path("account/second-factor/", second_factor_views.manage, name="second-factor"),
    path("connections/tokens/", views.service_tokens, name="service-tokens"),
    path("account/tokens/<slug:key>/revoke/", views.revoke_token, name="revoke-token"),
]

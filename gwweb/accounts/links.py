"""Links that sign one member in, once, within the hour."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.contrib.messages import error
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from gwweb.accounts.models import User


class SignInTokens(PasswordResetTokenGenerator):
    key_salt = "gwweb.accounts.links"

    def _make_hash_value(self, user: AbstractBaseUser, timestamp: int) -> str:
        # Signing in changes `last_login`, which spends the token.
        return f"{user.pk} {user.password} {user.last_login} {timestamp}"


def sign_in_path(user: User) -> str:
    return reverse("sign_in_by_link", args=[user.pk, SignInTokens().make_token(user)])


@login_not_required
@never_cache
@require_GET
@transaction.atomic
def sign_in_by_link(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update().filter(pk=pk, is_active=True).first()
    if user and SignInTokens().check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        error(request, "That sign-in link was used or has expired. `gwweb link` prints a new one.")
        return redirect(settings.LOGIN_URL)
    return redirect(settings.LOGIN_REDIRECT_URL)

import stat
from datetime import datetime, timedelta

from django.contrib.auth import get_user
from django.test import Client

from gwweb.accounts.links import SignInTokens, sign_in_path
from gwweb.home import stored_secret_key


def visitor_after(path):
    client = Client()
    client.get(path)
    return get_user(client)


def test_a_link_signs_in_once(member):
    path = sign_in_path(member)
    assert visitor_after(path) == member
    assert visitor_after(path).is_anonymous


def test_a_link_serves_only_its_own_active_member_within_the_hour(member, other_member, monkeypatch):
    path = sign_in_path(member)
    assert visitor_after(path.replace(f"/{member.pk}/", f"/{other_member.pk}/")).is_anonymous
    other_member.is_active = False
    other_member.save()
    assert visitor_after(sign_in_path(other_member)).is_anonymous
    monkeypatch.setattr(SignInTokens, "_now", lambda _: datetime.now() + timedelta(minutes=61))
    assert visitor_after(path).is_anonymous


def test_strangers_can_only_sign_in(client, member):
    assert client.get("/").url.startswith("/accounts/login/")
    assert client.get("/accounts/signup/").status_code == 404
    for path in ("/api/v1/", "/api/v1/schema/", "/api/v1/docs/", "/api/v1/campaigns/"):
        assert client.get(path).status_code in (401, 403)
    member.set_password("a long passphrase")
    member.save()
    client.post("/accounts/login/", {"login": "member", "password": "a long passphrase"})
    assert client.get("/").status_code == 200


def test_each_installation_draws_and_keeps_a_private_secret_key(tmp_path_factory):
    one, another = tmp_path_factory.mktemp("one"), tmp_path_factory.mktemp("another")
    assert stored_secret_key(one) == stored_secret_key(one) != stored_secret_key(another)
    assert stat.S_IMODE((one / "secret_key").stat().st_mode) == 0o600

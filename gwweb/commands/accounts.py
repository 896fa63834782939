"""Making members and letting them in. There is no other way to get an account."""

import sys
from typing import TYPE_CHECKING

import click

from gwweb.commands.startup import member, start
from workers.errors import InputError

if TYPE_CHECKING:
    from gwweb.accounts.models import User

DEFAULT_PORT = 8000

member_argument = click.argument("name", required=False)
link_port_option = click.option(
    "--port", type=click.IntRange(1, 65535), default=DEFAULT_PORT, show_default=True, help="The site's port."
)


def sign_in_link(user: "User", port: int) -> str:
    from django.conf import settings

    from gwweb.accounts.links import sign_in_path

    return f"{settings.GWWEB_URL or f'http://127.0.0.1:{port}'}{sign_in_path(user)}"


@click.command()
@click.argument("name")
@click.option("--email", default="")
@click.option("--admin", is_flag=True, help="May cancel and resume everyone's campaigns.")
@click.option("--password", is_flag=True, help="Ask for a password, or read it from standard input.")
@link_port_option
def adduser(name: str, email: str, admin: bool, password: bool, port: int) -> None:
    """Make an account, and print a link that signs it in once."""
    start()
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from gwweb.accounts.models import User

    if User.objects.filter(username__iexact=name).exists():
        raise InputError(f"there is already a member {name}")
    user = User(username=name, email=email, is_superuser=admin)
    user.set_unusable_password()
    try:
        user.full_clean()
        if password:
            secret = _read_password()
            validate_password(secret, user)
            user.set_password(secret)
    except ValidationError as error:
        raise InputError(error.messages[0]) from error
    user.save()
    click.echo(sign_in_link(user, port))


def _read_password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")


@click.command()
@member_argument
@link_port_option
def link(name: str | None, port: int) -> None:
    """Print a link that signs you, or the named member, in once within the hour."""
    start()
    click.echo(sign_in_link(member(name), port))


@click.command()
@member_argument
@click.option("--revoke", is_flag=True, help="End all of the member's tokens instead.")
def token(name: str | None, revoke: bool) -> None:
    """Print a new API token for you or the named member."""
    start()
    from knox.models import AuthToken

    user = member(name)
    if revoke:
        click.echo(f"Revoked {AuthToken.objects.filter(user=user).delete()[0]} tokens.")
    else:
        click.echo(AuthToken.objects.create(user)[1])


COMMANDS = [adduser, link, token]

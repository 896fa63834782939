"""What a command does before its own work: start Django, bring the database up to date, find the member."""

import fcntl
import getpass
import os
from typing import TYPE_CHECKING

import click

from workers.errors import InputError

if TYPE_CHECKING:
    from gwweb.accounts.models import User
    from searches.models import Campaign

user_option = click.option(
    "--user", metavar="NAME", help="The member to act as; by default the one with your login name."
)
campaign_argument = click.argument("number", metavar="CAMPAIGN", type=click.IntRange(1, 2**62))


def load_django() -> None:
    import django

    # Not a default: another project's settings in the environment must not be migrated.
    os.environ["DJANGO_SETTINGS_MODULE"] = "gwweb.settings"
    django.setup()


def start() -> None:
    load_django()
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with (settings.GWWEB_HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # commands that start together take turns
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def member(name: str | None) -> "User":
    """The named member, or the administrator who stands for this login, made on first use."""
    from django.contrib.auth.hashers import make_password

    from gwweb.accounts.models import User

    user = User.objects.filter(username__iexact=name or getpass.getuser()).first()
    if user is None and name:
        raise InputError(f"there is no member {name}; `gwweb adduser` makes one")
    defaults = {"is_superuser": True, "password": make_password(None)}
    user = user or User.objects.get_or_create(username=getpass.getuser(), defaults=defaults)[0]
    if not user.is_active:
        raise InputError(f"the account of {user} is switched off")
    return user


def find_campaign(number: int) -> "Campaign":
    from searches.models import Campaign

    if campaign := Campaign.objects.filter(pk=number).first():
        return campaign
    raise InputError(f"there is no campaign {number}; `gwweb campaigns` lists them")


def django_command(name: str) -> click.Command | None:
    load_django()
    from django.core.management import execute_from_command_line, get_commands

    if name not in get_commands():
        return None

    @click.command(name, context_settings={"ignore_unknown_options": True}, add_help_option=False)
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def command(arguments: tuple[str, ...]) -> None:
        if name in ("changepassword", "createsuperuser"):
            start()
        execute_from_command_line(["gwweb", name, *arguments])

    return command

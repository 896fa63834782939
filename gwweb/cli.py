"""The `gwweb` command. Each subcommand checks its input before it imports anything heavy."""

import atexit
import gc
import sys
from typing import NoReturn

import click

from gwweb.commands import accounts, campaigns, inject, models, search, site
from gwweb.commands.startup import django_command
from workers.errors import InputError


class Commands(click.Group):
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return super().get_command(ctx, name) or django_command(name)


@click.group(
    cls=Commands,
    commands=[
        *search.COMMANDS,
        *inject.COMMANDS,
        *campaigns.COMMANDS,
        *models.COMMANDS,
        *site.COMMANDS,
        *accounts.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Django's own commands, such as check, migrate and changepassword, work too.",
)
@click.version_option(package_name="gwweb")
def gwweb() -> None:
    """Search LIGO and Virgo data for gravitational waves that nobody has a model for."""


def main() -> NoReturn:
    # Importing TensorFlow makes a million objects that never die. Collecting among them, on the way in
    # and at exit, would take a third of a short search.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(gwweb.main(prog_name="gwweb", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        if message := _explanation(error):
            _fail(message, 1)
        raise


def _explanation(error: Exception) -> str:
    """One line for a fault of the input or the installation; nothing for a fault of the program."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    from django.core.exceptions import ImproperlyConfigured, PermissionDenied
    from django.db import OperationalError

    if isinstance(error, OperationalError):
        return f"the database cannot be used: {error}"
    return str(error) if isinstance(error, PermissionDenied | ImproperlyConfigured) else ""


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"gwweb: {' '.join(message.split())}", err=True)
    sys.exit(status)

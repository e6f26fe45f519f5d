"""`cluereel settings`."""

from typing import Any

import click

from .common import Invocation, as_typed, common_options, models_option, table


@click.command("settings")
@click.option(
    "--reset",
    multiple=True,
    metavar="NAME",
    help="Go back to the default of a setting or section. Repeatable.",
)
@models_option
@common_options
def command(call: Invocation, reset: tuple[str, ...]) -> None:
    """Show the settings that the workspace remembers, and change them with --set or --reset.

    Later commands inherit them. A change applies to new videos, and `run --redo` applies it to finished ones.
    """
    from .. import api

    remembered = api.settings(call.workspace, call.settings, reset=reset)
    call.show(remembered, lambda: _describe(remembered))


def _describe(remembered: dict[str, Any]) -> str:
    if not remembered:
        return "The workspace remembers no setting, so all have their defaults."
    rows = [[name, as_typed(value)] for name, value in sorted(remembered.items())]
    return f"The workspace remembers:\n{table(rows)}\nAll other settings have their defaults."

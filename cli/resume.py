"""`cluereel resume`."""

import click

from .common import Invocation, budget_option, common_options, models_option


@click.command("resume")
@click.argument("ids", nargs=-1)
@click.option("--cause", "causes", multiple=True, help="Only videos that stopped for this cause. Repeatable.")
@models_option
@budget_option
@common_options
def command(call: Invocation, ids: tuple[str, ...], causes: tuple[str, ...]) -> int:
    """Finish the videos that are pending, paused or failed: all of them, or those with these ids.

    Each goes on from where it stopped, with the settings it was begun with.
    """
    from .. import api
    from .progress import finish, progress_bar

    with progress_bar() as on_progress:
        summary = api.resume(call.workspace, call.settings, ids=ids, causes=causes, on_progress=on_progress)
    return finish(call, summary)

"""`cluereel recheck`."""

import click

from .common import Invocation, budget_option, common_options, models_option


@click.command("recheck")
@click.argument("ids", nargs=-1)
@models_option
@budget_option
@common_options
def command(call: Invocation, ids: tuple[str, ...]) -> int:
    """Put the stored questions of finished videos through today's gate: all, or those with these ids.

    Only the judge is paid. A question that fails stays in the workspace and leaves later exports.
    """
    from .. import api
    from .progress import finish, progress_bar

    with progress_bar() as on_progress:
        summary = api.recheck(call.workspace, call.settings, ids=ids, on_progress=on_progress)
    return finish(call, summary, "run the same command again.")

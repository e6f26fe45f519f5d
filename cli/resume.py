"""`cluereel resume`."""

import click

from .common import Invocation, budget_option, common_options, models_option, workspace_flag


@click.command("resume")
@click.argument("ids", nargs=-1)
@click.option("--cause", "causes", multiple=True, help="Only videos that stopped for this cause. Repeatable.")
@models_option
@budget_option
@common_options
def command(call: Invocation, ids: tuple[str, ...], causes: tuple[str, ...]) -> int:
    """Finish the videos that are pending, paused or failed: all of them, or those with these ids.

    Each goes on from where it stopped, with the settings it was begun with. One that has failed
    three resumes is only reported, unless its id or cause is named.
    """
    from .. import api
    from .progress import finish, progress_bar

    with progress_bar() as on_progress:
        summary = api.resume(call.workspace, call.settings, ids=ids, causes=causes, on_progress=on_progress)
    # After three rounds, a failed video is tried again only when it is named.
    left = dict.fromkeys(video.cause for video in summary.videos if video.state != "pending" and video.cause)
    named = "".join(f" --cause {cause}" for cause in left) * (not summary.counts()["pending"])
    return finish(call, summary, f"cluereel resume{workspace_flag(call.workspace)}{named}")

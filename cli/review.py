"""`cluereel review`."""

from contextlib import suppress

import click

from .common import Invocation, common_options, models_option, setting_option


@click.command()
@setting_option(
    "--host",
    setting="review.host",
    metavar="ADDRESS",
    help="Default: 127.0.0.1. Any but loopback needs a token in CLUEREEL_REVIEW_TOKEN.",
)
@setting_option("--port", setting="review.port", metavar="N", help="Default: 8765. With 0, any free one.")
@click.option("--open", "in_browser", is_flag=True, help="Also open it in a browser.")
@models_option
@setting_option(
    "--budget",
    setting="spend.budget_usd",
    metavar="USD",
    help="The most that checking edited and new items may cost until the app stops. Default: 10.",
)
@common_options
def command(call: Invocation, in_browser: bool) -> None:
    """Browse a workspace, and accept, reject, edit or write its questions, in a browser."""
    from ..review.server import listening
    from ..store.workspace import Workspace

    workspace = Workspace.open(call.workspace)
    with listening(workspace, call.settings) as app, suppress(KeyboardInterrupt):
        where = {"url": app.url, "workspace": workspace.location}
        call.show(where, lambda: f"Review {workspace.location} at {app.url}\nCtrl-C stops it.")
        if in_browser:
            click.launch(app.url)
        app.run()

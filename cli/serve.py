"""`cluereel serve`."""

import zoneinfo
from pathlib import Path

import click

from .common import Invocation, budget_option, common_options, models_option, setting_option


@click.command("serve")
@click.option("--cron", default="0 2 * * *", show_default=True, help="When to collect, or `none`.")
@click.option("--timezone", help="Of the schedule, such as Europe/Paris. Default: this machine's.")
@setting_option("--target", setting="collect.target", metavar="N", help="Videos a night. Default: 100.")
@click.option("--port", type=click.IntRange(1, 65535), default=4200, show_default=True, help="On loopback.")
@click.option("--name", default="nightly", show_default=True, help="Of the deployments.")
@click.option("--pool", metavar="NAME", help="Hand the deployments to this work pool, and exit.")
@models_option
@budget_option
@common_options
def command(
    call: Invocation, cron: str, timezone: str | None, port: int, name: str, pool: str | None
) -> None:
    """Run the Prefect server, its UI and the nightly collection, until Ctrl-C.

    The UI also has forms to resume videos and to run on given sources. With PREFECT_API_URL set, that
    server is used and none is started.
    """
    from ..deployments.nightly import Plan, has_server, is_switched_off, register
    from ..deployments.serving import serve
    from ..flows.engine.server import prefect_api
    from ..schemas.errors import UsageError
    from ..tasks.setup.start import prepare_run
    from .progress import announce_models

    announce_models(call)
    zone = _zone(timezone)
    workspace, settings = prepare_run(call.workspace, call.settings)
    plan = Plan(workspace.location, call.settings, None if cron.lower() == "none" else cron, zone, name)
    when = f"at '{cron}' ({zone})" if plan.cron else "on demand"
    headline = f"Collecting {when} into {plan.workspace}, for at most ${settings.spend.budget_usd:g} a run."

    def show(document: dict[str, object], last_line: str) -> None:
        off = is_switched_off(plan)
        warning = ["The schedule was switched off in the UI, and stays off until you switch it on there."]
        call.show(document | {"switched_off": off}, lambda: "\n".join([headline, *warning * off, last_line]))

    def on_ready(url: str, password_file: Path | None) -> None:
        login = f" (log in with the line in {password_file})" if password_file else ""
        show({"url": url, "password_file": password_file}, f"UI: {url}{login}")

    if not pool:
        serve(plan, port, on_ready)
        return
    if not has_server():
        raise UsageError("--pool needs PREFECT_API_URL, the server that the pool's workers use.")
    with prefect_api():
        register(plan, pool)
        show({"pool": pool, "name": name}, f"Start a worker with: prefect worker start --pool {pool}")


def _zone(given: str | None) -> str:
    import tzlocal

    from ..schemas.errors import UsageError

    if given is None:
        return tzlocal.get_localzone_name() or "UTC"
    known = {name.lower(): name for name in zoneinfo.available_timezones()}
    if given.lower() not in known:
        raise UsageError(f"There is no time zone {given!r}. Name one like Europe/Paris or UTC.")
    return known[given.lower()]

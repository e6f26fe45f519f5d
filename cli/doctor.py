"""`cluereel doctor`."""

import click

from .common import Invocation, budget_option, common_options, models_option, table


@click.command("doctor")
@click.option("--live", is_flag=True, help="Also send one tiny video through every role, for a few cents.")
@models_option
@budget_option
@common_options
def command(call: Invocation, live: bool) -> int:
    """Check ffmpeg, storage, the models and their key, and the OCR weights."""
    from .. import api

    found = api.doctor(call.workspace, call.settings, live=live)
    rows = [["ok" if v.outcome == "pass" else "PROBLEM", v.check, v.reason] for v in found.checks]
    closing = (
        f"Spent ${found.cost_usd:.4f}." if live else "No model was asked. --live tries the key and each role."
    )
    call.show(found, lambda: f"{table(rows, '')}\n{closing}")
    return found.exit_status

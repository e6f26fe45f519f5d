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
    import asyncio

    from ..store.workspace import Workspace
    from ..tasks.doctor.offline import check_setup
    from ..tasks.setup.start import with_models

    verdicts, cost_usd = check_setup(call.workspace, call.settings), 0.0
    if live and all(verdict.outcome == "pass" for verdict in verdicts if verdict.check != "ocr"):
        from ..tasks.doctor.live import check_roles

        roles, cost_usd = asyncio.run(check_roles(with_models(Workspace(call.workspace), call.settings)))
        verdicts += roles
    rows = [["ok" if v.outcome == "pass" else "PROBLEM", v.check, v.reason] for v in verdicts]
    closing = f"Spent ${cost_usd:.4f}." if live else "No model was asked. --live tries the key and each role."
    call.show({"checks": verdicts, "cost_usd": cost_usd}, lambda: f"{table(rows, '')}\n{closing}")
    return 0 if all(verdict.outcome == "pass" for verdict in verdicts) else 2

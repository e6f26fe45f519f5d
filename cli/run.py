"""`cluereel run`."""

import click

from .common import (
    Invocation,
    budget_option,
    common_options,
    filter_option,
    models_option,
    redo_option,
    until_option,
)


@click.command("run")
@click.argument("sources", nargs=-1, required=True)
@models_option
@until_option
@filter_option
@redo_option
@budget_option
@common_options
def command(call: Invocation, sources: tuple[str, ...], redo: bool) -> int:
    """Turn videos into scripts and checked questions.

    A source is a file, folder, URL, playlist, s3:// prefix or list file (txt, csv, jsonl).
    The workspace remembers the settings. A finished video is made anew only for a setting that you change,
    or with --redo.
    """
    from .. import api
    from .progress import announce, announce_models, finish, progress_bar

    announce_models(call)
    with progress_bar() as on_progress:
        summary = api.run(
            sources, call.workspace, call.settings, redo=redo, on_progress=on_progress, on_change=announce
        )
    return finish(call, summary)

"""Options and printing that all commands share. Imports nothing heavy until a command runs."""

import functools
import json
import os
import shlex
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import click

from ..schemas.extensions import BACKENDS

if TYPE_CHECKING:
    from ..schemas.settings import Settings

Command = Callable[..., Any]


@dataclass
class Invocation:
    workspace: str
    settings: "Settings"
    as_json: bool
    _stdout: TextIO

    def show(self, document: Any, text: Callable[[], str]) -> None:
        """Print the result: one JSON document with `--json`, else the text."""
        from pydantic_core import to_jsonable_python

        shown = json.dumps(to_jsonable_python(document)) if self.as_json else printable(text())
        click.echo(shown, file=self._stdout)


def printable(text: str) -> str:
    """Titles and replies are untrusted, and a terminal obeys control characters."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def workspace_flag(workspace: str) -> str:
    return "" if workspace == "./workspace" else f" -w {shlex.quote(workspace)}"


def as_typed(value: Any) -> str:
    """A setting's value as `--set` takes it."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def table(rows: list[list[Any]], indent: str = "  ") -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def setting_option(*flags: str, setting: str, **attributes: Any) -> Callable[[Command], Command]:
    """A flag that is short for `--set setting=value`."""

    def note(context: click.Context, _: click.Parameter, value: Any) -> None:
        if value not in (None, ()):
            context.meta.setdefault("flags", {})[setting] = list(value) if isinstance(value, tuple) else value

    return click.option(*flags, default=None, expose_value=False, callback=note, **attributes)


models_option = setting_option(
    "--models",
    setting="models.preset",
    type=click.Choice(BACKENDS.names(), case_sensitive=False),
    help="Default: the workspace's choice, else gemini if there is a key, else local.",
)
budget_option = setting_option(
    "--budget", setting="spend.budget_usd", metavar="USD", help="The most this run may spend. Default: 10."
)
until_option = setting_option(
    "--until",
    setting="until",
    type=click.Choice(["filter", "script", "qa"], case_sensitive=False),
    help="Stop after this stage.",
)
redo_option = click.option(
    "--redo",
    is_flag=True,
    help="Also redo finished videos, as after an upgrade. Changed requests are paid for.",
)
filter_option = setting_option(
    "--filter/--no-filter",
    setting="filter.enabled",
    help="Default: filter downloads, but not your own files.",
)


def common_options(function: Command) -> Command:
    """Gives the command an Invocation as first argument. What it returns is the exit status."""

    @click.option(
        "-w",
        "--workspace",
        default="./workspace",
        envvar="CLUEREEL_WORKSPACE",
        help="A folder or s3:// prefix.",
    )
    @click.option("--config", metavar="FILE", help="Settings in TOML.")
    @click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="One setting. Repeatable.")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
    @functools.wraps(function)
    def wrapper(
        workspace: str, config: str | None, pairs: tuple[str, ...], as_json: bool, **own: Any
    ) -> None:
        from ..schemas.errors import CluereelError, Paused, Stopped, UsageError
        from ..schemas.settings.load import load_settings

        context = click.get_current_context()
        try:
            if wrong := [pair for pair in pairs if "=" not in pair]:
                raise UsageError(f"--set takes KEY=VALUE, not {wrong[0]!r}.")
            overrides = dict(pair.split("=", 1) for pair in pairs) | context.meta.get("flags", {})
            call = Invocation(workspace, load_settings(config, overrides), as_json, sys.stdout)
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                status = function(call, **own)
        except Stopped as stopped:
            _exit_stopped(context, workspace, stopped.exit_status)
        except (CluereelError, OSError) as error:
            click.echo(printable(f"Error: {error}"), err=True)
            status = 2 if isinstance(error, UsageError) else 3 if isinstance(error, Paused) else 1
        context.exit(status or 0)

    return wrapper


def _exit_stopped(context: click.Context, workspace: str, status: int) -> NoReturn:
    """After Ctrl-C or SIGTERM. `resume` knows only of the main job's unfinished videos."""
    import psutil

    name, given = context.info_name, context.params
    resumable = name in ("collect", "resume") or (
        name in ("run", "stream") and given["sources"] and not given["redo"]
    )
    advice = f"cluereel resume{workspace_flag(workspace)}" if resumable else "run the same command again."
    click.echo(f"\nStopped. What was finished is kept. To go on: {advice}", err=True)
    sys.stdout.flush()
    # An ordinary exit would wait for the decodes and local models at work, whose results nobody wants.
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(status)

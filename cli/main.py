"""The `cluereel` command. Each subcommand is imported only when it runs, so that `--help` is instant."""

import atexit
import gc
import io
import sys
from importlib import import_module

import click

GC_AFTER_OBJECTS = 20_000

# Name: (module with a click command called `command`, one line of help).
COMMANDS = {
    "run": ("run", "Turn videos into scripts and checked questions."),
    "collect": ("collect", "Search by keywords, filter, then run."),
    "resume": ("resume", "Finish what is pending, paused or failed."),
    "recheck": ("recheck", "Put stored questions through today's gate."),
    "status": ("status", "Show the funnel, failures and cost."),
    "settings": ("settings", "Show or change what the workspace remembers."),
    "estimate": ("estimate", "Predict requests, tokens, dollars and hours."),
    "probe": ("probe", "Measure and judge video files without a model."),
    "pilot": ("pilot", "Compare settings on a small sample."),
    "doctor": ("doctor", "Check the set-up."),
    "stream": ("stream", "Make streaming questions and dialogues."),
    "import": ("imports", "Import outside annotations or scripts."),
    "audit": ("audit", "Report the shortcuts in a multiple-choice file."),
    "eval": ("evaluate", "Score a model on a question set."),
    "review": ("review", "Open the review app."),
    "export": ("export", "Write the dataset in a trainer's format."),
    "stats": ("stats", "Describe the dataset, with plots."),
    "release": ("release", "Freeze a version of the dataset, or compare two."),
    "remove": ("remove", "Purge videos for good."),
    "serve": ("serve", "Run the Prefect server, UI and nightly schedule."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f".{COMMANDS[cmd_name][0]}", __package__).command if cmd_name in COMMANDS else None
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cluereel")
def main() -> None:
    """Turn videos into scripts, and questions shown to need both sound and picture.

    Exit status: 0 every video is done or rejected, 1 some failed, 2 wrong usage or settings,
    3 paused by budget or quota and resumable.
    """
    # Imports and large workspaces make many objects and few cycles, so looking for those is mostly wasted.
    gc.set_threshold(GC_AFTER_OBJECTS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A title must not crash a terminal that cannot show it.

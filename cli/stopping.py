"""What a command says and does when Ctrl-C or SIGTERM has stopped its flow."""

import os
import sys
from contextlib import suppress
from typing import NoReturn

import click
import psutil

from .progress import workspace_flag

RESUMABLE = {"run", "collect", "resume", "stream"}


def exit_stopped(command: str | None, workspace: str, status: int) -> NoReturn:
    resume = f"cluereel resume{workspace_flag(workspace)}" if command in RESUMABLE else "run it again"
    click.echo(f"\nStopped. What was finished is kept. To go on: {resume}", err=True)
    sys.stdout.flush()
    # An ordinary exit would wait for the decodes and local models at work, whose results nobody wants.
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(status)

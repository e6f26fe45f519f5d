"""`cluereel probe`: measure and judge video files, with no model, server or workspace."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .common import Invocation, common_options

if TYPE_CHECKING:
    from ..tasks.filter.report import Report


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--frames",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save the frames that prove burned-in subtitles in this folder.",
)
@common_options
def command(call: Invocation, files: tuple[str, ...], frames: Path | None) -> int:
    """Measure video files, and say which filters would reject them.

    Language and word density need a transcript, so they are not judged here. Exit status 1 means that a
    file could not be read or judged; a rejection is not a failure.
    """
    from .. import api

    reports = api.probe(files, call.settings, frames=frames)
    call.show(reports, lambda: "\n\n".join(map(_describe, reports)))
    return int(any(report.error for report in reports))


def _describe(report: "Report") -> str:
    from ..schemas.times import clock

    lines = [report.source]
    if report.duration_s is not None:
        sound = "silent track" if report.silent else "sound" if report.has_audio else "no sound"
        subtitles = {True: "burned-in subtitles", False: "no subtitles", None: "subtitles not checked"}
        scenes = f"{report.scenes} scene{'s' * (report.scenes != 1)}"
        facts = [clock(report.duration_s, 1), f"{report.width}x{report.height}", sound, scenes]
        lines.append(", ".join([*facts, f"motion {report.motion:.2f}", subtitles[report.hard_subtitles]]))
    for verdict in report.verdicts:
        if verdict.outcome == "reject":
            frame = f", see {verdict.proof['frame']}" if "frame" in verdict.proof else ""
            lines.append(f"rejected for {verdict.describe()}{frame}")
    if report.error:
        lines.append(f"error: {report.error}")
    elif not report.reasons:
        lines.append("passes")
    return "\n  ".join(lines)

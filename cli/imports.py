"""`cluereel import`."""

from typing import Any

import click

from .common import Invocation, common_options

MAX_FAULTS_SHOWN = 20


@click.command("import")
@click.argument("format")
@click.argument("path")
@click.option("--videos", metavar="DIR", help="A folder with the video files, which are found by name.")
@click.option(
    "--kind",
    type=click.Choice(["step", "action", "caption", "narration", "speech", "sound"], case_sensitive=False),
    help="What the labels are. Default: steps for csv, speech for srt and vtt.",
)
@click.option(
    "--split",
    type=click.Choice(["train", "test"], case_sensitive=False),
    help="Default: the data set's own, with validation videos on the test side.",
)
@common_options
def command(call: Invocation, format: str, path: str, videos: str | None, kind: Any, split: Any) -> int:
    """Import outside annotations from a file or a folder, for `cluereel stream`.

    \b
    FORMAT is one of
      coin, ego4d-narrations, ego4d-goalstep, thumos14, activitynet   timed labels
      qaego4d, openeqa, star, perception-test                         questions
      csv (video, start, end, text), srt, vtt                         your own labels
      omnivideo (script.jsonl)                                        whole scripts

    A bad record is reported with its position and the rest are kept; the exit status is then 1.
    """
    from .. import api

    summary = api.import_annotations(format, path, call.workspace, videos=videos, kind=kind, split=split)
    counts = {"videos": len(summary.videos), "with_video_file": len(summary.with_video_file)}

    def text() -> str:
        found = f"{summary.events:,} events, {summary.questions:,} questions"
        lines = [f"Imported {counts['videos']:,} videos: {found}."]
        if videos:
            lines.append(f"Found the files of {counts['with_video_file']:,} of them in {videos}.")
        if summary.faults:
            lines.append(f"Left out {len(summary.faults):,} bad records:")
            lines += [f"  {fault}" for fault in summary.faults[:MAX_FAULTS_SHOWN]]
        if len(summary.faults) > MAX_FAULTS_SHOWN:
            lines.append("  … and more; --json lists them all.")
        also = "`cluereel resume` writes the ten tasks, and " if summary.format == "omnivideo" else ""
        return "\n".join([*lines, f"Next: {also}`cluereel stream` makes streaming questions."])

    call.show({**vars(summary), **counts}, text)
    return 1 if summary.faults else 0

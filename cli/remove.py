"""`cluereel remove`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from .common import Invocation, common_options

if TYPE_CHECKING:
    from ..tasks.removal import RemovalSummary


@click.command("remove")
@click.argument("videos", nargs=-1, required=True, metavar="ID|SOURCE...")
@common_options
def command(call: Invocation, videos: tuple[str, ...]) -> None:
    """Purge videos, and all that was made from them, for good. Releases lose them too.

    Name each by its id, file or URL, or name a folder or list file. Your own files are left alone, and no
    later run takes the videos up again.
    """
    from .. import api

    summary = api.remove(videos, call.workspace)
    call.show(summary, lambda: "\n".join(_describe(summary)))


def _describe(summary: "RemovalSummary") -> Iterator[str]:
    from .progress import MOST_LISTED

    ids = [video.id for video in summary.videos]
    more = f" and {len(ids) - MOST_LISTED:,} more" * (len(ids) > MOST_LISTED)
    yield f"Removed for good: {', '.join(ids[:MOST_LISTED])}{more}"
    yield f"The ${summary.cost_usd:.2f} that was spent stays in the ledger."
    if summary.releases:
        yield f"Also taken out of these releases: {', '.join(summary.releases)}"
    yield "Folders that you exported earlier are not changed. Export again to replace them."

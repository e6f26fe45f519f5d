"""`cluereel release`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from .common import Invocation, as_typed, common_options, table, workspace_flag
from .export import choosing_options, describe_contents

if TYPE_CHECKING:
    from ..schemas.release import Comparison, ReleaseSummary


@click.command("release")
@click.argument("name", required=False)
@click.option("--compare", nargs=2, metavar="OLD NEW", help="Show how two releases differ.")
@choosing_options
@common_options
def command(call: Invocation, name: str | None, compare: tuple[str, str] | None) -> None:
    """Freeze the dataset, as `export` would write it now, under NAME. Without NAME, list the releases.

    `export --release NAME` and `eval --release NAME` then use it, however the workspace changes.
    """
    from .. import api
    from ..schemas.errors import UsageError

    if name and compare:
        raise UsageError("Give a NAME to freeze, or --compare OLD NEW, but not both.")
    if compare:
        comparison = api.compare_releases(*compare, call.workspace)
        call.show(comparison, lambda: "\n".join(_differences(comparison)))
    elif name is not None:
        made = api.release(name, call.workspace, call.settings)
        call.show(made, lambda: "\n".join(_made(made, call.workspace)))
    else:
        found = api.releases(call.workspace)
        call.show(found, lambda: _listed(found))


def _made(release: "ReleaseSummary", workspace: str) -> Iterator[str]:
    yield f"Released {release.name}, with the checksum {release.checksum}"
    yield from describe_contents(release.contents)
    yield f"Next: cluereel export --release {release.name} --out dataset{workspace_flag(workspace)}"


def _listed(releases: "list[ReleaseSummary]") -> str:
    if not releases:
        return "There is no release yet. `cluereel release NAME` makes one."
    rows = [["Release", "Made", "Videos", "Questions", "Streaming", "Checksum", ""]]
    for each in releases:
        counts = each.contents.videos, each.contents.questions, each.contents.streaming_questions
        removed = f"{len(each.removed):,} of its videos were removed since" if each.removed else ""
        rows.append(
            [each.name, f"{each.created:%Y-%m-%d}", *map("{:,}".format, counts), each.checksum[:16], removed]
        )
    return table(rows)


def _differences(found: "Comparison") -> Iterator[str]:
    yield f"From {found.old} to {found.new}:"
    rows = [["", "added", "removed", "changed", "in the other split", "unchanged"]]
    for title, changes in (("Videos", found.videos), ("Questions", found.items)):
        counts = (
            *map(len, (changes.added, changes.removed, changes.changed, changes.moved)),
            changes.unchanged,
        )
        rows.append([title, *map("{:,}".format, counts)])
    yield table(rows)
    for title, pairs in (("Settings", found.settings), ("Model versions", found.model_versions)):
        if pairs:
            yield f"{title}:"
            yield table(
                [
                    [name, as_typed(old) or "none", "->", as_typed(new) or "none"]
                    for name, (old, new) in pairs.items()
                ]
            )
    yield "--json lists the ids."

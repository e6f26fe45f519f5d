"""Chooses the videos that `resume` takes up, and the settings that each was begun with."""

from collections import defaultdict
from collections.abc import Sequence

from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit
from ...schemas.video import Source, VideoRecord
from ...store.setups import read_setup
from ...store.workspace import Workspace
from .start import with_models

# Trying again cannot mend these.
FINAL_CAUSES = {"gone", "bad_source"}
# A nightly resume would otherwise pay for the same hopeless video for ever.
MOST_UNASKED_RETRIES = 3


def has_failures(record: VideoRecord) -> bool:
    unchecked = record.state == "done" and record.funnel.errors + record.streaming_funnel.errors > 0
    return record.state == "failed" or unchecked


def unfinished(
    workspace: Workspace, settings: Settings, ids: Sequence[str] = (), causes: Sequence[str] = ()
) -> list[tuple[Settings, list[Source]]]:
    """Videos grouped by their settings, over which those given now win. Named ones are always retried."""
    groups: dict[str, list[Source]] = defaultdict(list)
    unseen = set(ids)
    causes = [cause.lower() for cause in causes]
    for record in workspace.records():
        unseen.discard(record.id)
        if (ids and record.id not in ids) or (causes and record.cause not in causes):
            continue
        worth_retrying = record.cause not in FINAL_CAUSES and record.retries < MOST_UNASKED_RETRIES
        if record.state == "pending" or (has_failures(record) and (ids or causes or worth_retrying)):
            groups[record.fingerprint].append(record.source)
    if unseen:
        raise UsageError(
            f"The workspace has no video {min(unseen)!r}. `cluereel status --json` lists the ids."
        )
    return [(settings_of(workspace, name, settings), sources) for name, sources in groups.items()]


def settings_of(workspace: Workspace, fingerprint: str, given: Settings) -> Settings:
    setup = read_setup(workspace, fingerprint)
    begun = setup.settings if setup else {}
    if given.models.preset not in (None, begun.get("models.preset")):
        begun = {name: value for name, value in begun.items() if not name.startswith("models.")}
    return with_models(workspace, changed(given, begun | explicit(given)))

"""Chooses the videos that `resume` and `recheck` take up, and the settings that each was begun with."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, stored_settings
from ...schemas.video import VideoRecord
from ...store.setups import read_setup
from ...store.workspace import Workspace
from .fingerprints import fingerprints
from .start import require_usable, with_models
from .work import PipelineWork, StoredWork

# Trying again cannot mend these.
FINAL_CAUSES = {"gone", "bad_source"}
# A nightly resume would otherwise pay for the same hopeless video for ever.
MOST_UNASKED_RETRIES = 3
# The gate needs the writer and the judge, and no recipe.
FOR_THE_GATE = {"until": "qa", "stream.recipes": []}
# A script may name these on a night when no video has them. Any other must be some video's.
USUAL_CAUSES = """bad_source batch batch_failed blocked budget cluster credentials credit damaged_file
download empty_clip extension forbidden gone interrupted invalid_reply live media_refused missing_file
model_unavailable no_audio no_video paused playlist quota refused storage throttled timeout too_large
too_long truncated unchecked unexpected unfinished unreadable""".split()


def unfinished(
    workspace: Workspace,
    settings: Settings,
    ids: Sequence[str] = (),
    causes: Sequence[str] = (),
    flow_run: str = "",
) -> list[PipelineWork]:
    """Each video with the settings that it was begun with, over which those given now win.

    Named ones are always retried, and so are those that an earlier attempt of `flow_run` left unfinished.
    Raises UsageError for an id or cause that cannot be meant.
    """
    wanted_ids, wanted_causes = _words(ids), {cause.lower().replace("-", "_") for cause in _words(causes)}
    groups: dict[str, list[VideoRecord]] = defaultdict(list)
    seen_ids, seen_causes = set(), set()
    for record in workspace.records():
        seen_ids.add(record.id)
        if not (cause := record.open_cause):
            continue
        seen_causes.add(cause)
        if wanted_causes:
            chosen = cause in wanted_causes or (flow_run and record.flow_run == flow_run)
        else:
            chosen = wanted_ids or cause not in FINAL_CAUSES
        if chosen and (not wanted_ids or record.id in wanted_ids):
            groups[record.fingerprint].append(record)
    _require_known(wanted_ids, seen_ids)
    if unknown := wanted_causes - seen_causes - {*USUAL_CAUSES}:
        close = difflib.get_close_matches(min(unknown), [*seen_causes, *USUAL_CAUSES], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        present = ", ".join(sorted(seen_causes)) or "none"
        raise UsageError(f"There is no cause {min(unknown)!r}.{hint} The workspace's videos have: {present}.")
    work = []
    for fingerprint, records in groups.items():
        begun_with = settings_of(workspace, fingerprint, settings)
        names = fingerprints(workspace, begun_with, register=True)
        for record in records:
            hopeless = record.retries >= MOST_UNASKED_RETRIES and not (wanted_ids or wanted_causes)
            work.append(
                PipelineWork(
                    record.source, begun_with, names, flow_run, new_round=True, keep_failure=hopeless
                )
            )
    return work


def to_recheck(workspace: Workspace, settings: Settings, ids: Sequence[str]) -> list[StoredWork]:
    """The finished videos that have items, each with its own settings and the gate switched on."""

    @cache
    def made_with(fingerprint: str) -> Settings:
        own = changed(settings_of(workspace, fingerprint, settings), FOR_THE_GATE | {"checks.enabled": True})
        require_usable(own)
        return own

    wanted, records = _words(ids), list(workspace.records())
    _require_known(wanted, {record.id for record in records})
    return [
        StoredWork(record.source, made_with(record.fingerprint), "recheck")
        for record in records
        if record.state == "done" and (record.funnel.drafts or record.streaming_funnel.drafts)
        if not wanted or record.id in wanted
    ]


def settings_of(workspace: Workspace, fingerprint: str, given: Settings) -> Settings:
    setup = read_setup(workspace, fingerprint)
    begun = explicit(stored_settings(setup.settings)) if setup else {}
    if given.models.preset not in (None, begun.get("models.preset")):
        begun = {name: value for name, value in begun.items() if not name.startswith("models.")}
    return with_models(workspace, changed(given, begun | explicit(given)))


def _require_known(wanted: set[str], ids: set[str]) -> None:
    if unknown := wanted - ids:
        raise UsageError(
            f"The workspace has no video {min(unknown)!r}. `cluereel status --json` lists the ids."
        )


def _words(typed: Sequence[str]) -> set[str]:
    """A form's field may hold several, and spaces or quotes that were pasted with them."""
    return {word for text in typed for word in re.split(r"[\s,;\"'`]+", text) if word}

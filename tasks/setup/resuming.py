"""Chooses the videos that `resume` and `recheck` take up, and the settings that each was begun with."""

import difflib
import re
from collections.abc import Sequence
from functools import cache

from ...corpus.dataset.splits import Sides, moved_sides
from ...schemas.errors import UsageError
from ...schemas.settings import Settings
from ...schemas.settings.load import changed, explicit, stored_settings
from ...store.remembered import overlaid
from ...store.results import LOST
from ...store.setups import read_setup
from ...store.videos import Videos
from ...store.workspace import Workspace
from ..removal import finish_removals
from .planning import Planner, with_guards
from .start import require_usable, resolved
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
    finish_removals(workspace)
    videos, seen_causes, due = Videos(workspace), set(), []
    records, lost = videos.unfinished(wanted_ids)
    for record in records:
        cause = record.open_cause or LOST
        seen_causes.add(cause)
        if wanted_causes:
            chosen = cause in wanted_causes or (flow_run and record.flow_run == flow_run)
        else:
            chosen = wanted_ids or cause not in FINAL_CAUSES
        if chosen and (not wanted_ids or record.id in wanted_ids):
            due.append(record)
    if wanted_ids:
        _require_known(wanted_ids, {*videos.records(wanted_ids)})
    if unknown := wanted_causes - seen_causes - {*USUAL_CAUSES}:
        close = difflib.get_close_matches(min(unknown), [*seen_causes, *USUAL_CAUSES], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        present = ", ".join(sorted(seen_causes)) or "none"
        raise UsageError(f"There is no cause {min(unknown)!r}.{hint} The workspace's videos have: {present}.")
    planner, work = Planner(workspace, settings, resuming=True), []
    for record in due:
        hopeless = record.retries >= MOST_UNASKED_RETRIES and not (wanted_ids or wanted_causes)
        steps = [*planner.plan(workspace, record, parse_all=record.id in lost).steps.values()]
        own = steps[-1].settings if steps else planner.settings
        options = {"new_round": True, "keep_failure": hopeless, "parse_all": record.id in lost}
        work.append(PipelineWork(record.source, own, planner, flow_run, **options))
    return work


def to_recheck(workspace: Workspace, settings: Settings, ids: Sequence[str]) -> list[StoredWork]:
    """The finished videos that have items, each with its own settings and the gate switched on."""

    @cache
    def made_with(fingerprint: str) -> Settings:
        own = changed(settings_of(workspace, fingerprint, settings), FOR_THE_GATE | {"checks.enabled": True})
        require_usable(own)
        return own

    wanted = _words(ids)
    records = Videos(workspace).records(wanted or None)
    _require_known(wanted, {*records})
    return [
        StoredWork(record.source, made_with(record.fingerprint), "recheck")
        for record in records.values()
        if record.state == "done" and (record.funnel.drafts or record.streaming_funnel.drafts)
    ]


def to_test_gate(workspace: Workspace, settings: Settings, sides: Sides | None = None) -> list[StoredWork]:
    """The finished videos whose items have become test items."""
    due = (sides or moved_sides(workspace, resolved(workspace, settings))).awaiting_gate()
    return to_recheck(workspace, settings, sorted(due)) if due else []


def settings_of(workspace: Workspace, fingerprint: str, given: Settings) -> Settings:
    """Those of the setup, or else the workspace's, under the ones that are given."""
    shared = resolved(workspace, given)
    if (setup := read_setup(workspace, fingerprint)) is None:
        return shared
    return with_guards(overlaid(explicit(stored_settings(setup.settings)), given), shared)


def _require_known(wanted: set[str], ids: set[str]) -> None:
    if unknown := wanted - ids:
        raise UsageError(
            f"The workspace has no video {min(unknown)!r}. `cluereel status --json` lists the ids."
        )


def _words(typed: Sequence[str]) -> set[str]:
    """A form's field may hold several, and spaces or quotes that were pasted with them."""
    return {word for text in typed for word in re.split(r"[\s,;\"'`]+", text) if word}

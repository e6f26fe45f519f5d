"""Decides which parts of a video's results are due, and the settings that each is made with.

A part is the filters' verdict, the script, the questions or one streaming recipe. A finished part keeps the
settings that made it, and is due only if what the user gives now changes them. Any other part takes the
workspace's settings.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ...schemas.errors import UsageError
from ...schemas.extensions import stage_extensions
from ...schemas.settings import Settings
from ...schemas.settings.load import all_values, changed, explicit, stored_settings
from ...schemas.video import Update, VideoRecord
from ...store import paths
from ...store.remembered import overlaid
from ...store.results import lost_files, made_with, parts_until
from ...store.setups import Setup, Setups, read_setups, save_setup
from ...store.workspace import DamagedFile, Workspace
from ..stream.definitions import has_writer
from .fingerprints import PARTS, can_redo, differences, fingerprint, task_names, tasks_of
from .start import resolved

# Stands for the setup of a recipe that release 0.1.0 made in a `stream` pass, which noted none.
UNKNOWN = "unknown"
# Of a video's questions, for tasks that are added. With less, one failed family would leave none.
LEAST_SHARE = 0.4


@dataclass(frozen=True)
class Step:
    """How one part is made."""

    settings: Settings
    setup: str  # The name of the settings, as they are stored.
    changes: Sequence[str] = ()  # What differs from the finished part, by name.
    narrowed: dict[str, Any] = field(default_factory=dict)  # Over `settings`, to write only some tasks.

    @property
    def in_force(self) -> Settings:
        return changed(self.settings, self.narrowed) if self.narrowed else self.settings


@dataclass
class Plan:
    steps: dict[str, Step]  # Every part that the command covers, in order.
    due: list[str]  # Any other is made again only if what it rests on turns out to change.
    made: dict[str, str]  # The setup of each part that is finished.
    whole: Step | None = None  # For a video without results, which goes through the pipeline in one piece.
    redo: bool = False
    lost: Sequence[str] = ()  # Result files.
    unchecked_of_old: bool = False  # It has unchecked questions that today's prompts would pay for again.

    @property
    def changes(self) -> list[str]:
        """What has the command replace results that are finished."""
        return [name for part in self.due for name in self.steps[part].changes]

    def update(self, earlier: Update | None) -> Update | None:
        """What is left to do, with what an earlier command left of parts that this one does not cover."""
        earlier = earlier or Update()
        due = [*(part for part in earlier.due if part not in self.steps), *self.due]
        setups = earlier.setups | {part: step.setup for part, step in self.steps.items()}
        narrowed = self.steps["qa"].narrowed if "qa" in self.steps else earlier.narrowed
        return (
            earlier.model_copy(update={"due": due, "setups": setups, "narrowed": narrowed}) if due else None
        )


class Planner:
    """Plans one command. It keeps what it has worked out, and no workspace, so it can go to a Ray worker."""

    def __init__(
        self,
        workspace: Workspace,
        given: Settings,
        *,
        redo: bool = False,
        resuming: bool = False,
        register: bool = True,
    ) -> None:
        """With `resuming`, each video goes as far as it was meant to. `register` stores the setups."""
        self.given, self.redo = given, redo
        self.settings = resolved(workspace, given)
        self._resuming, self._register = resuming, register
        self._setups: dict[str, Setup | None] = {}
        self._steps: dict[tuple[Any, ...], Step] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Other threads may add to what it keeps while it is being sent."""
        return vars(self) | {"_setups": self._setups.copy(), "_steps": self._steps.copy()}

    def plan(self, workspace: Workspace, record: VideoRecord, *, parse_all: bool = False) -> Plan:
        setups = Setups(workspace, self._setups)
        made, begun = made_with(record, setups), record.state in ("pending", "failed")
        if not _has_results(workspace, record, made):
            return self._from_the_start(setups, record, made)
        lost = lost_files(workspace, record, setups, parse_all=parse_all)
        repairs = [p for p in made if _file_of(p) in lost] + ["qa"] * (paths.QUESTIONS in lost)
        unchecked = [p for p in made if made[p] and _unchecked(record, p)]
        if self._resuming and not begun:
            covered = {*(record.update.setups if record.update else ()), *repairs, *unchecked}
            parts = [*(part for part in PARTS if part in covered), *sorted(covered - {*PARTS})]
        else:
            reach = self._begun_with(setups, record.fingerprint if begun else "")
            recipes = reach.stream.recipes if begun else self.given.stream.recipes
            parts = parts_until(reach.until, recipes)
            if not begun and reach.until == "qa" and not recipes:  # They follow a new script.
                parts += _recipes_of(setups.get(made.get("qa", "")))
        plan = self.plan_parts(workspace, record, parts, begun=record.fingerprint if begun else "")
        plan.lost = lost
        for part, step in plan.steps.items():
            # Under another release's prompts none of its replies would be found.
            replays = step.setup == made.get(part) or self._is_current(setups, made.get(part, ""))
            plan.unchecked_of_old |= part in unchecked and not replays
            if part not in plan.due and (part in repairs or (part in unchecked and replays)):
                plan.due.append(part)
        if record.state == "rejected" and "filter" not in plan.due:
            plan.due = []
        return plan

    def plan_parts(
        self, workspace: Workspace, record: VideoRecord, parts: Sequence[str], begun: str = ""
    ) -> Plan:
        """`begun` is the setup of a run that has not finished the video."""
        setups, update = Setups(workspace, self._setups), record.update or Update()
        made = {} if begun else made_with(record, setups)
        if unnoted := [part for part in parts if part not in PARTS and part not in made and not begun]:
            made = dict.fromkeys(_written_recipes(workspace, record).intersection(unnoted), UNKNOWN) | made
        plan = Plan({}, [], made, redo=self.redo)
        for part in parts:
            finished, asked = made.get(part, ""), update.setups.get(part, "") if part in update.due else ""
            if finished and part not in PARTS and self._gains_writer(setups, finished):
                finished = ""
            step = self._step(setups, part, "" if self.redo else asked or finished or begun, finished)
            # Settings that bring a part back to how it was made call off an update that is under way.
            goes_on = bool(asked) and not self._step(setups, part, asked, asked).changes
            if goes_on and part == "qa" and not self.redo:
                step = Step(step.settings, step.setup, step.changes, update.narrowed)
            plan.steps[part] = step
            if self.redo or not finished or step.changes or goes_on:
                plan.due.append(part)
        return plan

    def may_change_results(self, workspace: Workspace) -> bool:
        """Whether any finished part of any video could be due, which takes no video's record to tell."""
        given = {name: value for name, value in explicit(self.given).items() if can_redo(name)}
        for _, setup in read_setups(workspace):
            values = all_values(stored_settings(setup.settings)) if given else {}
            differs = any(values.get(name) != value for name, value in given.items())
            if (
                self.redo
                or differs
                or setup.settings.get("prompts.dir")
                or setup.extensions != stage_extensions()
            ):
                return True
        return False

    def _from_the_start(self, setups: Setups, record: VideoRecord, made: dict[str, str]) -> Plan:
        begun = record.fingerprint if record.state in ("pending", "failed") and not self.redo else ""
        judged = made.get("filter", "") if not (begun or self.redo) else ""
        if (key := ("whole", begun, judged)) not in self._steps:
            settings, changes = self._begun_with(setups, begun), ()
            if judged:
                screen = self._step(setups, "filter", judged, judged)
                own = {k: v for k, v in explicit(screen.settings).items() if k.startswith("filter.")}
                rest = {k: v for k, v in explicit(settings).items() if not k.startswith("filter.")}
                settings, changes = changed(Settings(), rest | own), screen.changes
            self._steps[key] = Step(settings, self._stored(setups, settings)[0], changes)
        whole = self._steps[key]
        parts = parts_until(whole.settings.until, whole.settings.stream.recipes)
        # A blocklist that is named anew may no longer hold the video.
        freed = "blocklist" in record.reasons and "blocklist" in self.given.filter.model_fields_set
        stays = (
            judged and not (whole.changes or freed) and (record.state == "rejected" or parts == ["filter"])
        )
        return Plan(dict.fromkeys(parts, whole), [] if stays else parts, {}, whole, self.redo)

    def _step(self, setups: Setups, part: str, basis: str, finished: str) -> Step:
        """The part with the settings of the setup `basis`, set against those that it was `finished` with."""
        if (key := (part, basis, finished)) in self._steps:
            return self._steps[key]
        settings, before = _scoped(part, self._begun_with(setups, basis)), setups.get(finished)
        if before is None:
            step = Step(settings, self._stored(setups, settings)[0])
        elif _is_gone(settings.prompts.dir) and "dir" not in self.given.prompts.model_fields_set:
            step = Step(settings, finished)  # The workspace has moved, which changes nothing.
        else:
            step = self._compared(setups, part, settings, before)
        self._steps[key] = step
        return step

    def _compared(self, setups: Setups, part: str, settings: Settings, before: Setup) -> Step:
        earlier, now = _scoped(part, stored_settings(before.settings)), fingerprint(settings)[1]
        try:
            changes = differences(part, (earlier, before), (settings, now))
        except UsageError:  # Such as a back end that is no longer installed.
            changes = ["models"]
        narrowed: dict[str, Any] = {}
        if part == "qa":
            written, known = tasks_of(earlier, before), task_names(now.prompts)
            named = set(self.given.qa.tasks)
            everything = "tasks" in self.given.qa.model_fields_set and not named
            # A task that comes with an upgrade is not added unasked.
            wanted = set(settings.qa.tasks) or (known if everything else task_names(now.own_prompts or ()))
            added = wanted - written
            if named and (changes or self.redo):
                narrowed = {"qa.tasks": sorted(named)}
            elif added and not (changes or self.redo):
                narrowed = _share(settings, added, len(named or written | added))
            changes += [f"the task {task}" for task in sorted(added)]
            if named:
                all_tasks = (written | named) & known
                settings = changed(settings, {"qa.tasks": [] if all_tasks == known else sorted(all_tasks)})
        elif part not in PARTS and has_writer(earlier) and not has_writer(settings):
            changes = []  # Work on labels alone leaves what a model wrote.
        return Step(settings, self._stored(setups, settings)[0], changes, narrowed)

    def _begun_with(self, setups: Setups, name: str) -> Settings:
        """The settings of that setup, or else the workspace's, under those that are given."""
        if (setup := setups.get(name)) is None:
            return self.settings
        if (key := ("begun", name)) not in self._steps:
            own = explicit(stored_settings(setup.settings))
            if not self._resuming:
                own = {k: v for k, v in own.items() if k not in ("until", "stream.labels_only")}
            self._steps[key] = Step(with_guards(overlaid(own, self.given), self.settings), name)
        return self._steps[key].settings

    def _gains_writer(self, setups: Setups, name: str) -> bool:
        """Whether a recipe was made from labels alone, and a model can now write for it."""
        if self._resuming or (setup := setups.get(name)) is None:
            return False
        if (key := ("stored", name)) not in self._steps:
            self._steps[key] = Step(stored_settings(setup.settings), name)
        return has_writer(self.settings) and not has_writer(self._steps[key].settings)

    def _is_current(self, setups: Setups, name: str) -> bool:
        """Whether the setup is of this release and its prompts."""
        if (key := ("current", name)) not in self._steps and (setup := setups.get(name)):
            settings = stored_settings(setup.settings)
            self._steps[key] = Step(
                settings, "" if _is_gone(settings.prompts.dir) else fingerprint(settings)[0]
            )
        return key in self._steps and self._steps[key].setup == name

    def _stored(self, setups: Setups, settings: Settings) -> tuple[str, Setup]:
        name, setup = fingerprint(settings)
        if self._register and setups.get(name) != setup:
            save_setup(setups.workspace, name, setup)
        self._setups[name] = setup
        return name, setup


def with_guards(own: Settings, workspace_settings: Settings) -> Settings:
    """The blocklist and the split are the workspace's, whatever a video was begun with."""
    shared = {k: v for k, v in explicit(workspace_settings).items() if k.startswith("split.")}
    shared["filter.blocklist"] = workspace_settings.filter.blocklist
    return changed(own, shared | {"models.preset": own.models.preset or workspace_settings.models.preset})


def _scoped(part: str, settings: Settings) -> Settings:
    """For a run that makes this part and nothing after it."""
    reach = (
        {"until": part, "stream.recipes": []}
        if part in PARTS
        else {"until": "script", "stream.recipes": [part]}
    )
    return changed(settings, reach)


def _share(settings: Settings, tasks: set[str], among: int) -> dict[str, Any]:
    """Writes only these tasks, and as many questions as fall to them among that many."""
    qa, share = settings.qa, max(len(tasks) / among, LEAST_SHARE)
    most = qa.per_video and math.ceil(qa.per_video * share)
    return {"qa.tasks": sorted(tasks), "qa.per_video": most, "qa.per_minute": qa.per_minute * share}


def _has_results(workspace: Workspace, record: VideoRecord, made: dict[str, str]) -> bool:
    if "script" in made or (record.state == "done" and not record.fingerprint):
        return True
    files = (paths.video(record.id, name) for name in (paths.QUESTIONS, paths.STREAMING))
    return any(map(workspace.exists, files))


def _written_recipes(workspace: Workspace, record: VideoRecord) -> set[str]:
    """Those of which a model has written items, and all of them were checked."""
    try:
        items = workspace.streaming(record.id).items
    except DamagedFile:
        return set()
    unchecked = {item.recipe for item in items if item.state == "error"}
    return {item.recipe for item in items if item.recipe and item.origin == "model"} - unchecked


def _recipes_of(setup: Setup | None) -> list[str]:
    return setup.settings.get("stream.recipes", []) if setup else []


def _file_of(part: str) -> str | None:
    return {"filter": None, "script": paths.SCRIPT, "qa": paths.QUESTIONS}.get(part, paths.STREAMING)


def _unchecked(record: VideoRecord, part: str) -> bool:
    funnel = record.funnel if part == "qa" else record.streaming_funnel
    return record.state == "done" and part not in ("filter", "script") and funnel.errors > 0


def _is_gone(folder: str | None) -> bool:
    return bool(folder) and not os.path.isdir(os.path.expanduser(folder))

"""Freezes the dataset under a name, and compares two versions of it."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ...prompts.loader import Prompts
from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.questions import QuestionSet, Split
from ...schemas.release import Changes, Comparison, Release, ReleaseSummary
from ...schemas.requests import Reply
from ...schemas.settings import Settings
from ...schemas.settings.load import all_values
from ...schemas.video import VideoRecord
from ...store import paths
from ...store.parallel import in_parallel
from ...store.releases import (
    read_release,
    release_names,
    require_new_name,
    save_frozen,
    save_release,
)
from ...store.remembered import PATHS, is_remembered
from ...store.workspace import Workspace
from ..json_lines import to_json
from .parallel import by_page
from .reading import frozen_videos
from .selection import Dataset, Selection, open_dataset

Value = TypeVar("Value")
_Versions = dict[str, tuple[str, Split | None]]  # The hash of the content, and the split, by id.
# Of a larger release, the replies of this many videos are read for the models' versions.
VIDEOS_FOR_VERSIONS = 500
_FILES = (paths.SCRIPT, paths.LABELS, paths.DIALOGUES)
# These tell how runs went, and would keep releases from sharing a video that has not changed.
_PASSING = ("cause", "message", "stage", "retries", "pass_retries", "flow_run", "update")


def make_release(workspace: Workspace, settings: Settings, name: str) -> ReleaseSummary:
    """Freezes what `export` would write with these settings. The release appears whole or not at all."""
    require_new_name(workspace, name)
    with open_dataset(workspace, settings, whole_records=True) as dataset:
        if not (dataset.questions or dataset.streaming):
            raise UsageError("There is no accepted question to release. `cluereel status` shows why.")
        pages = by_page(partial(_freeze, workspace), _contents(dataset))
        videos = {video_id: checksum for page in pages for video_id, checksum in page}
        used = {name for r in dataset.records.values() for name in (r.fingerprint, *r.made_with.values())}
        wanted = [paths.entry(paths.SETUPS, name) for name in sorted(used) if name]
        wanted += (f"{paths.SENSE_SCORES}/{name}" for name in workspace.names(paths.SENSE_SCORES))
        release = Release(
            name=name,
            created=datetime.now(UTC).replace(microsecond=0),
            version=dataset.version,
            checksum=hashlib.sha256("".join(videos[id] for id in sorted(videos)).encode()).hexdigest(),
            contents=dataset.summary("release").model_copy(update={"release": name}),
            settings=_shaping(dataset.settings),
            model_versions=_model_versions(dataset),
            videos=videos,
            files={path: data.decode() for path in wanted if (data := workspace.read_bytes(path))},
            prompts=_prompt_texts(dataset.settings),
        )
        dataset.note_exported(released=True)
    save_release(workspace, release)
    return _summary(release)


def list_releases(workspace: Workspace) -> list[ReleaseSummary]:
    """Oldest first."""
    found = (_summary(read_release(workspace, name)) for name in release_names(workspace))
    return sorted(found, key=lambda release: release.created)


def compare_releases(workspace: Workspace, old_name: str, new_name: str) -> Comparison:
    """Only the videos whose checksums differ are read."""
    old, new = read_release(workspace, old_name), read_release(workspace, new_name)
    videos, items, removed = Changes(), Changes(), workspace.removed()
    differing = []
    for video_id in sorted((old.videos.keys() | new.videos.keys()) - removed):
        if (before := old.videos.get(video_id)) == (after := new.videos.get(video_id)):
            videos.unchanged += 1
        else:
            differing.append((video_id, before, after))
    for scripts, entries in by_page(partial(_versions, workspace), differing):
        _compare(videos, *scripts)
        _compare(items, *entries)
    # A removed video's items are no longer known, so this counts them as they were released.
    total = new.contents.questions + new.contents.streaming_questions - new.removed_items
    items.unchanged = total - len({*items.added, *items.changed, *items.moved})
    return Comparison(
        old=old.name,
        new=new.name,
        videos=videos,
        items=items,
        settings=_differing(old.settings, new.settings, None),
        model_versions=_differing(old.model_versions, new.model_versions, []),
    )


class _Contents(NamedTuple):
    record: VideoRecord
    split: Split
    questions: Selection
    streaming: Selection


def _contents(dataset: Dataset) -> list[_Contents]:
    questions, streaming, none = dataset.questions.by_video(), dataset.streaming.by_video(), Selection([])
    return [
        _Contents(record, dataset.splits[id], questions.get(id, none), streaming.get(id, none))
        for id, record in dataset.records.items()
    ]


def _freeze(workspace: Workspace, videos: Sequence[_Contents]) -> list[tuple[str, str]]:
    """Stores each as a FrozenVideo. Returns their ids and checksums."""
    passing = {name: VideoRecord.model_fields[name].default for name in _PASSING}

    def freeze(video: _Contents) -> tuple[str, str]:
        video_id = video.record.id
        stored = {name: workspace.read_bytes(paths.video(video_id, name)) for name in _FILES}
        files = {name: data.decode() for name, data in stored.items() if data}
        questions, streaming = ([*part.quickly()] for part in (video.questions, video.streaming))
        for entry in questions:
            entry.subset = None
        if any(entry.episode for entry in questions):
            episodes = QuestionSet(episodes=workspace.questions(video_id).episodes)
            files[paths.QUESTIONS] = episodes.model_dump_json()
        record = video.record.model_copy(update=passing | {"split": video.split})
        frozen = {"record": record, "questions": questions, "streaming": streaming, "files": files}
        return video_id, save_frozen(workspace, video_id, to_json(frozen))

    return [*in_parallel(workspace, freeze, videos)]


def _shaping(settings: Settings) -> dict[str, Any]:
    values = all_values(settings).items()
    return {k: v for k, v in values if (is_remembered(k) or k.startswith("export.")) and k not in PATHS}


def _model_versions(dataset: Dataset) -> dict[str, list[str]]:
    """A sample is spread over the setups, since a new model comes with one."""
    by_setup: defaultdict[str, list[str]] = defaultdict(list)
    for record in dataset.records.values():
        by_setup[record.fingerprint].append(record.id)
    turns = sorted((turn, video_id) for ids in by_setup.values() for turn, video_id in enumerate(ids))
    versions: defaultdict[str, set[str]] = defaultdict(set)
    for _, video_id in turns[:VIDEOS_FOR_VERSIONS]:
        for reply in dataset.workspace.read_folder(paths.video(video_id, paths.REPLIES), Reply):
            versions[reply.model].add(reply.model_version or reply.model)
    return {model: sorted(versions[model]) for model in sorted(versions)}


def _prompt_texts(settings: Settings) -> dict[str, str]:
    prompts = Prompts(settings.prompts.dir)
    files = {
        name: next(f / name for f in prompts.folders if (f / name).exists()) for name in prompts.versions
    }
    return {name: file.read_text(encoding="utf-8-sig") for name, file in sorted(files.items())}


def _summary(release: Release) -> ReleaseSummary:
    return ReleaseSummary(**{name: getattr(release, name) for name in ReleaseSummary.model_fields})


def _versions(
    workspace: Workspace, videos: Sequence[tuple[str, str | None, str | None]]
) -> tuple[list[_Versions], list[_Versions]]:
    """Takes ids with their old and new checksums. Gives the old and new scripts, and then items."""
    scripts, items = [{}, {}], [{}, {}]
    for side in (0, 1):
        checksums = [(id, checksum) for id, *both in videos if (checksum := both[side])]
        for video in frozen_videos(workspace, checksums):
            scripts[side][video.record.id] = digest(video.files.get(paths.SCRIPT)), video.record.split
            for entry in (*video.questions, *video.streaming):
                content = digest(entry.question, entry.answer, entry.reasoning, entry.options)
                items[side][entry.id] = content, entry.split
    return scripts, items


def _compare(changes: Changes, before: _Versions, after: _Versions) -> None:
    changes.added += [name for name in after if name not in before]
    changes.removed += [name for name in before if name not in after]
    for name in filter(before.__contains__, after):
        changes.changed += [name] * (before[name][0] != after[name][0])
        changes.moved += [name] * (before[name][1] != after[name][1])
        changes.unchanged += before[name] == after[name]


def _differing(
    old: Mapping[str, Value], new: Mapping[str, Value], absent: Value
) -> dict[str, tuple[Value, Value]]:
    pairs = {name: (old.get(name, absent), new.get(name, absent)) for name in sorted({*old, *new})}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

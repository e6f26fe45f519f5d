"""Importers: outside annotations become workspace videos of the kind `import`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.questions import Split, split_named
from ...schemas.script import Script
from ...schemas.timeline import Kind, Labels, Timeline
from ...schemas.video import Source, VideoRecord
from ...store import paths
from ...store.content_ids import ContentIds, is_content_id
from ...store.workspace import Workspace
from . import activities, omnivideo, plain, questions
from .reading import Faults

VIDEO_SUFFIXES = (
    ".mp4",
    ".mkv",
    ".webm",
    ".mov",
    ".avi",
    ".m4v",
    ".ts",
    ".mts",
    ".flv",
    ".wmv",
    ".mpg",
    ".ogv",
)


class Importer(NamedTuple):
    read: Callable[[Path, Faults], Iterator[tuple[str, Timeline | Script]]]
    suffixes: tuple[str, ...] = (".json",)  # Of the files that are taken from a folder.


IMPORTERS = {
    "coin": Importer(activities.coin),
    "ego4d-narrations": Importer(activities.ego4d_narrations),
    "ego4d-goalstep": Importer(activities.goalstep),
    "qaego4d": Importer(questions.qaego4d),
    "thumos14": Importer(activities.thumos14, (".txt",)),
    "activitynet": Importer(activities.activitynet),
    "openeqa": Importer(questions.openeqa),
    "star": Importer(questions.star),
    "perception-test": Importer(questions.perception_test),
    "csv": Importer(plain.table, (".csv", ".tsv")),
    "srt": Importer(plain.subtitles, (".srt",)),
    "vtt": Importer(plain.subtitles, (".vtt",)),
    "omnivideo": Importer(omnivideo.scripts, (".jsonl",)),
}
_OTHER_NAMES = {"webvtt": "vtt", "tsv": "csv", "goalstep": "ego4d-goalstep", "thumos": "thumos14"}


@dataclass
class ImportSummary:
    format: str
    videos: set[str] = field(default_factory=set)
    with_video_file: set[str] = field(default_factory=set)
    events: int = 0
    questions: int = 0
    faults: list[str] = field(default_factory=list)


def import_annotations(
    location: str | Path,
    format: str,
    path: str | Path,
    *,
    videos: str | None = None,
    kind: Kind | None = None,
    split: Split | None = None,
) -> ImportSummary:
    """Import a file, or a folder of them, into the workspace at `location`.

    `videos` is a folder in which video files are found by name. `kind` overrides what the labels are, and
    `split` the official split.
    """
    format = _format_named(format)
    video_files = _video_files(videos) if videos else {}
    summary, faults = ImportSummary(format), Faults()
    workspace = ids = None
    for file, name, content in _read_all(format, Path(path).expanduser(), faults):
        workspace = workspace or Workspace.open(location, create=True)
        video_file = _find(name, video_files)
        source = Source(
            id=_video_id(format, name), location=video_file or f"{format}:{name}", kind="import", title=name
        )
        if video_file and IMPORTERS[format].read is plain.subtitles:
            ids = ids or ContentIds(workspace)
            if not faults.one(f"video {name}", _join_own_record, workspace, ids, source):
                continue
            if (kind or plain.kind_of(file)) == "speech":
                source.subtitles = [str(file.absolute())]
        if workspace.is_removed(source.id):
            faults.note(f"video {name}", "`cluereel remove` purged it")
            continue
        known = workspace.record(source.id)
        source.split = split or _official_split(format, file, content, known)
        if known and known.source.kind != "import" and not is_content_id(source.id):
            faults.note(f"video {name}", f"{source.id} is already a processed video")
            continue
        if isinstance(content, Script):
            _store_script(workspace, source, known, content)
            summary.events += len(content.events())
        else:
            for event in content.events:
                event.kind = kind or event.kind
            _store_labels(workspace, source, known, file.name, content)
            summary.events += len(content.events)
            summary.questions += len(content.questions)
        summary.videos.add(source.id)
        if video_file:
            summary.with_video_file.add(source.id)
    if ids:
        ids.save()
    if not summary.videos:
        cause = f" The first fault is in {faults.found[0]}" if faults.found else ""
        raise UsageError(f"Found no {format} annotations in {path}.{cause}")
    summary.faults = faults.found
    return summary


def _format_named(spelling: str) -> str:
    for name in (*IMPORTERS, *_OTHER_NAMES):
        if name.replace("-", "") == re.sub(r"[\W_]", "", spelling.lower()):
            return _OTHER_NAMES.get(name, name)
    raise UsageError(f"There is no importer {spelling!r}. Choose from {', '.join(IMPORTERS)}.")


def _read_all(format: str, path: Path, faults: Faults) -> Iterator[tuple[Path, str, Timeline | Script]]:
    """The file, the video's name, and all that the file says of that video."""
    read, suffixes = IMPORTERS[format]
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    files = sorted(f for f in path.iterdir() if f.suffix.lower() in suffixes) if path.is_dir() else [path]
    for file in files:
        faults.file = file.name
        parts: dict[str, list[Timeline]] = defaultdict(list)
        try:
            for name, content in read(file, faults):
                if isinstance(content, Script):
                    yield file, name, content
                elif content.events or content.questions or content.doubtful:
                    parts[name].append(content)
        except (KeyError, TypeError):
            faults.note("top level", f"it does not have the shape of a {format} file")
        except (ValueError, UsageError) as error:
            faults.note("whole file", str(error))
        for name, timelines in parts.items():
            merged = Timeline.merged(timelines)
            spans = (*merged.events, *(span for question in merged.questions for span in question.spans))
            merged.duration_s = max([merged.duration_s, *(span.end_s for span in spans)])
            yield file, name, merged


def _official_split(
    format: str, file: Path, content: Timeline | Script, known: VideoRecord | None
) -> Split | None:
    """What the labels say, or else a data set's file name. A video that any file holds out stays held out."""
    stated: Split | None = None
    if isinstance(content, Timeline):
        stated, content.split = content.split, None
        if IMPORTERS[format].read not in (plain.table, plain.subtitles):
            words = re.split(r"[\W_]+", re.sub(r"(?i)perception.?test", "", file.stem))
            for word in reversed(words):
                stated = stated or split_named(word)
    earlier: Split | None = known.source.split if known else None
    return earlier if earlier == "test" and format != "csv" else stated or earlier


def _video_id(format: str, name: str) -> str:
    """The format's prefix keeps these apart from processed videos and from other formats' labels."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
    return f"{format}-{safe}" if safe == name else f"{format}-{safe}-{digest(name, length=8)}"


def _join_own_record(workspace: Workspace, ids: ContentIds, source: Source) -> None:
    """Gives `source` the id that `run` gives its file, unless work has been done under the format's id."""
    try:
        own_id = ids.of_file(Path(source.location))
    except OSError as error:
        raise ValueError(f"cannot read {source.location}: {error.strerror}") from None
    stored = workspace.names(paths.video(source.id))
    if set(stored) - {paths.LABELS}:
        return
    if labels := workspace.read(paths.video(source.id, paths.LABELS), Labels):
        own = workspace.read(paths.video(own_id, paths.LABELS), Labels) or Labels()
        workspace.write(paths.video(own_id, paths.LABELS), Labels(files=labels.files | own.files))
        workspace.remove(paths.record(source.id))
        workspace.remove(paths.video(source.id, paths.LABELS))
    source.id = own_id


def _video_files(folder: str) -> dict[str, str]:
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise UsageError(f"--videos takes a folder, and {folder} is not one.")
    files = (file for file in sorted(root.rglob("*")) if file.suffix.lower() in VIDEO_SUFFIXES)
    return {file.stem: str(file) for file in files if file.is_file()}


def _find(name: str, video_files: dict[str, str]) -> str | None:
    # ActivityNet puts `v_` before YouTube's id.
    spellings = (Path(name).name, Path(name).stem, name.removeprefix("v_"))
    return next((video_files[spelling] for spelling in spellings if spelling in video_files), None)


def _store_script(workspace: Workspace, source: Source, known: VideoRecord | None, script: Script) -> None:
    script.video_id = source.id
    changed = known is None or workspace.script(source.id) != script
    if changed:
        workspace.write(paths.video(source.id, paths.SCRIPT), script)
    _save_record(workspace, VideoRecord(source=source, state="pending"), known, changed)


def _store_labels(
    workspace: Workspace, source: Source, known: VideoRecord | None, file: str, timeline: Timeline
) -> None:
    """A file that is imported again replaces its own labels and leaves those of other files."""
    path = paths.video(source.id, paths.LABELS)
    labels = workspace.read(path, Labels) or Labels()
    changed = labels.files.get(file) != timeline
    if changed:
        workspace.write(path, Labels(files={**labels.files, file: timeline}))
    _save_record(workspace, VideoRecord(source=source, state="done"), known, changed)


def _save_record(workspace: Workspace, record: VideoRecord, known: VideoRecord | None, changed: bool) -> None:
    if known:
        record.source.subtitles = list(dict.fromkeys([*known.source.subtitles, *record.source.subtitles]))
        known.source.split, record.split = record.source.split, known.split
    elif record.state == "done":
        record.split = record.source.split
    if known and known.source.kind != "import":  # A processed video keeps its state and its results.
        known.source.subtitles = record.source.subtitles
        record = known
    elif known and changed:
        # These were true of the old labels only. Paid replies and reviewers' decisions stay.
        for name in (paths.STREAMING, paths.DIALOGUES):
            workspace.remove(paths.video(record.id, name))
    elif known:
        record = known.model_copy(update={"source": record.source})
    if known and not Path(record.source.location).is_absolute():
        record.source = known.source
    workspace.save_record(record)

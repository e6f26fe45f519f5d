"""Notices predictions that were made on another version of a question set."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.evaluation import Question
from ...store.releases import read_frozen, read_release, release_names
from ...store.workspace import Workspace
from .layouts import id_text
from .prediction_rows import PredictionRow, prediction_rows

_OUR_ID = re.compile(r".+_[0-9a-f]{10}")
_LETTER = re.compile(r"^\(?[A-J][.)] ")
# Enough videos to tell releases apart, without reading whole ones.
_VIDEOS_COMPARED = 200


def asked_hash(question: Question) -> str:
    return digest(question.question, question.options, length=10)


def set_version(questions: Sequence[Question]) -> str:
    """The same for a release and for its `jsonl` export."""
    return digest(sorted((question.id, question.options) for question in questions), length=12)


def other_version(path: str, questions: Sequence[Question], workspace: Workspace | None) -> str | None:
    """A note if the file's predictions show signs of another version than `questions`, the whole set.

    Raises UsageError where a letter meant another option then, since the score would be wrong.
    """
    file, known = Path(path).expanduser(), {question.id: question for question in questions}
    rows = [(id_text(row.about.get("question_id")), row) for row in prediction_rows(file)]
    if altered := [name for name, row in rows if name in known and _was_asked_otherwise(row, known[name])]:
        raise UsageError(
            f"{file.name} was made on another version of this set: {len(set(altered)):,} questions, such as "
            f"{altered[0]:.80}, had other words or letters. Score it on the export or release of that time."
        )
    ids = {name for name, _ in rows}
    strangers = {name for name in ids - known.keys() if _OUR_ID.fullmatch(name)}
    stamps = {
        str(row.fields["version"]) for _, row in rows if "asked" in row.fields and "version" in row.fields
    }
    release = _release_of(workspace, ids, questions) if workspace else None
    if not (strangers or release or stamps - {set_version(questions)}):
        return None
    lacking = f" {len(strangers):,} of its questions are not in this one." * bool(strangers)
    advice = f" They fit the release {release}: add --release {release}." if release else ""
    return (
        f"{file.name} was made on another version of this set.{lacking} "
        f"Questions that it lacks count as not right.{advice}"
    )


def _was_asked_otherwise(row: PredictionRow, question: Question) -> bool:
    if isinstance(options := row.fields.get("options"), list) and question.options:
        shown = [_LETTER.sub("", str(option)).strip() for option in options]
        return shown != question.options and sorted(shown) == sorted(question.options)
    return "asked" in row.fields and "version" in row.fields and row.fields["asked"] != asked_hash(question)


def _release_of(workspace: Workspace, ids: set[str], questions: Sequence[Question]) -> str | None:
    """The latest release that the predictions cover, where they do not cover the set at hand."""
    if _covers(ids, [(question.id, question.split, bool(question.options)) for question in questions]):
        return None
    releases = (read_release(workspace, name) for name in release_names(workspace))
    removed = workspace.removed()
    for release in sorted(releases, key=lambda release: release.created, reverse=True):
        held = [video_id for video_id in release.videos if video_id not in removed]
        answered = {name[:end] for name in ids for end, character in enumerate(name) if character == "_"}
        if not (named := answered.intersection(held)):
            continue
        # The videos that the predictions are about come first, and then those that they would have missed.
        sample = [
            *sorted(named)[:_VIDEOS_COMPARED],
            *[id for id in held if id not in named][:_VIDEOS_COMPARED],
        ]
        videos = [read_frozen(workspace, video_id, release.videos[video_id]) for video_id in sample]
        items = [
            (e.id, e.split, bool(e.options)) for video in videos for e in (*video.questions, *video.streaming)
        ]
        prefixes = tuple(f"{video_id}_" for video_id in sample)
        about = ids if len(named) <= _VIDEOS_COMPARED else {name for name in ids if name.startswith(prefixes)}
        if _covers(about, items):
            return release.name
    return None


def _covers(ids: set[str], items: Sequence[tuple[str, str, bool]]) -> bool:
    """Whether the ids are exactly the items of the kinds that they touch. A kind is a split and a format."""
    kinds = {tuple(kind) for name, *kind in items if name in ids}
    return ids == {name for name, *kind in items if tuple(kind) in kinds}

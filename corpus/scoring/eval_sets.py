"""Chooses the questions that `eval` puts to a model."""

from collections.abc import Iterable
from pathlib import Path

from ...prompts.task_types import load_task_types
from ...schemas.dataset import Entry
from ...schemas.digest import digest
from ...schemas.errors import UsageError
from ...schemas.evaluation import Question, QuestionFile
from ...schemas.questions import Item
from ...schemas.settings import Settings
from ...store.workspace import Workspace
from ..dataset.selection import Dataset, open_dataset
from ..dataset.splits import no_test_split
from .predictions import needs_judge
from .question_sets import read_question_set


def question_set(
    file: str | Path | None,
    workspace: str | Path,
    settings: Settings,
    release: str | None = None,
    *,
    as_benchmark: bool = False,
) -> QuestionFile:
    """The set in the file, or without one the workspace's own or a release of it.

    `as_benchmark` refuses a workspace without test questions, unless a split is named.
    """
    if file and release is not None:
        raise UsageError("Name a file or a release, but not both.")
    return (
        read_question_set(file)
        if file
        else workspace_set(Workspace.open(workspace), settings, release, as_benchmark=as_benchmark)
    )


def workspace_set(
    workspace: Workspace, settings: Settings, release: str | None = None, *, as_benchmark: bool = False
) -> QuestionFile:
    """The dataset, or a release of it, as an export would hold it, with the same ids and letters."""
    with open_dataset(workspace, settings, release) as dataset:
        return dataset_set(dataset, settings, as_benchmark=as_benchmark)


def dataset_set(dataset: Dataset, settings: Settings, *, as_benchmark: bool = False) -> QuestionFile:
    dataset.note_exported()
    questions = [as_question(entry) for part in (dataset.questions, dataset.streaming) for entry in part]
    for question in questions:
        if question.until_s is None and (measured := dataset.records[question.video].measurements):
            question.duration_s = measured.duration_s
    notes = dataset.notes if dataset.release else []
    if not questions:
        location = dataset.workspace.location
        raise UsageError(f"{location} has no accepted question yet. Name a file to score instead.")
    if (
        as_benchmark
        and settings.eval.split is None
        and all(question.split != "test" for question in questions)
    ):
        raise UsageError(f"{no_test_split(dataset.held_back)} `--split train` scores training questions.")
    return QuestionFile(dataset.release.name if dataset.release else "workspace", questions, notes)


def chosen(found: QuestionFile, settings: Settings) -> QuestionFile:
    notes = list(found.notes)
    questions = _of_kind(_of_split(found.questions, settings.eval.split, notes), settings.eval.open, notes)
    if not questions:
        raise UsageError(f"{found.name} has no question left to score. {' '.join(notes)}".strip())
    if (limit := settings.eval.limit) and limit < len(questions):
        notes.append(f"A sample of {limit:,} of {len(questions):,} questions.")
        sample = set(sorted((question.id for question in questions), key=digest)[:limit])
        questions = [question for question in questions if question.id in sample]
    levels = {name: task.level for name, task in load_task_types(settings.prompts.dir).items()}
    for question in questions:
        question.level = question.level or levels.get(question.task, "")
    return QuestionFile(found.name, questions, notes, found.unreadable_rows)


def _of_split(questions: list[Question], wanted: str | None, notes: list[str]) -> list[Question]:
    present = {question.split for question in questions}
    if wanted is None and "test" not in present and "train" in present:
        notes.append("There is no test split, so these are training questions.")
    split = wanted or ("test" if "test" in present else "all")
    if split == "all":
        return questions
    if present != {split}:
        notes.append(f"Only the {split} split is scored; --split all scores everything.")
    return [question for question in questions if question.split == split]


def _of_kind(questions: list[Question], with_open: bool | None, notes: list[str]) -> list[Question]:
    closed = [question for question in questions if not needs_judge(question)]
    if with_open or len(closed) == len(questions) or (with_open is None and not closed):
        return questions
    notes.append(
        f"{len(questions) - len(closed):,} open questions are not scored; --open has the judge grade them."
    )
    return closed


def by_video(questions: Iterable[Question]) -> list[list[Question]]:
    groups: dict[str, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.video or question.id, []).append(question)
    return list(groups.values())


def as_question(entry: Item) -> Question:
    start_s, until_s = 0.0, entry.query_s if entry.response_s is None else entry.response_s
    if entry.episode:
        start_s, until_s = entry.episode.start_s, entry.episode.end_s
    return Question(
        id=entry.id,
        question=entry.question,
        answer=entry.answer if entry.options else entry.conclusion,
        options=entry.options or [],
        answer_index=entry.answer_index,
        task=entry.task,
        history=[dict(turn) for turn in entry.details.history or []],
        split=entry.split if isinstance(entry, Entry) else "",
        family=entry.family or "",
        video=entry.video_id,
        start_s=start_s,
        until_s=until_s,
        is_episode=entry.episode is not None,
        duration_s=until_s and until_s - start_s,
    )

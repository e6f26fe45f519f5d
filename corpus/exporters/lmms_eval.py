"""A task folder for lmms-eval, with the multiple-choice questions of the test split."""

from pathlib import Path

from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...text import choices
from ..dataset.selection import Dataset
from ..rendering import render
from .files import write_jsonl, write_text
from .turns import Turns
from .videos import place_question_videos


def write(dataset: Dataset, folder: Path) -> None:
    splits = dataset.questions.where(lambda row: row.options).by_split()
    if not splits:
        raise UsageError("lmms-eval needs multiple-choice questions, and the dataset has none.")
    split = "test" if "test" in splits else "train"
    if split == "train":
        dataset.notes.append("The test split has no multiple choice, so the task is cluereel_train.")
    dataset.questions, dataset.streaming.rows, dataset.subsets = splits[split], [], []
    videos = place_question_videos(dataset, folder)
    turns = Turns(dataset.settings, dataset.notes)
    rows = (
        {
            "id": entry.id,
            "video": videos[entry.video_id],
            "task": entry.task,
            "question": entry.question,
            "options": entry.options,
            "answer_index": entry.answer_index,
            "answer": LETTERS[entry.answer_index or 0],
            "prompt": turns.for_benchmark(entry),
        }
        for entry in dataset.questions
    )
    write_jsonl(folder / f"{split}.jsonl", rows)
    write_text(folder / f"cluereel_{split}.yaml", render("lmms_eval.yaml", split=split))
    scorer = Path(choices.__file__).read_text(encoding="utf-8")
    write_text(folder / "utils.py", render("lmms_eval_utils.py", choices=scorer))

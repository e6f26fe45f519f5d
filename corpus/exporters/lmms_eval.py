"""A task folder for lmms-eval, with the multiple-choice questions of the test split."""

from pathlib import Path

from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS
from ...text import choices
from ..dataset.selection import Dataset
from ..dataset.splits import no_test_split
from ..rendering import render
from .files import write_jsonl, write_text
from .jsonl import labels
from .qwen_omni import qwen_limits
from .trainers import write_config
from .turns import Turns
from .videos import Clip, place_clips


def write(dataset: Dataset, folder: Path) -> None:
    splits = dataset.questions.where(lambda row: row.order).by_split()
    if not splits:
        raise UsageError("lmms-eval needs multiple-choice questions, and the dataset has none.")
    if "test" not in splits:
        raise UsageError(no_test_split(dataset.held_back))
    dataset.questions, dataset.streaming.rows, dataset.subsets = splits["test"], [], []
    dataset.records = {video_id: dataset.records[video_id] for video_id in dataset.questions.by_video()}
    models = qwen_limits(dataset.settings)
    place_clips(dataset, folder, list(models.values()))
    turns = Turns(dataset.settings, dataset.notes)
    rows = (
        {
            "id": entry.id,
            "video": Clip.of(entry).video,
            "task": entry.task,
            "question": entry.question,
            "options": entry.options,
            "answer_index": entry.answer_index,
            "answer": LETTERS[entry.answer_index or 0],
            "prompt": turns.for_benchmark(entry),
            **labels(entry),
        }
        for entry in dataset.questions
    )
    write_jsonl(folder / "test.jsonl", rows)
    tasks = sorted({row.task for row in dataset.questions.rows})
    write_text(folder / "cluereel_test.yaml", render("lmms_eval.yaml", tasks=tasks))
    scorer = Path(choices.__file__).read_text(encoding="utf-8")
    write_text(folder / "utils.py", render("lmms_eval_utils.py", choices=scorer, models=models.items()))
    write_config(folder, "requirements.txt", "requirements.txt", trainer="lmms-eval")
    for model in models:
        write_config(folder, f"{model.name}.sh", "lmms_eval.sh", model=model)

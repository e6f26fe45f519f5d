"""What the streaming layouts share: a folder for each split, holding its questions and its videos."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...prompts.stream_library import load_recipe
from ...schemas.dataset import Entry
from ...schemas.errors import UsageError
from ...schemas.streaming import Recipe
from ...store.originals import original
from ..dataset.selection import Dataset, Selection
from .videos import place_videos


@dataclass
class Video:
    id: str
    path: str  # Inside the split's folder.
    category: str
    entries: list[Entry]  # In the order in which they are asked.


@dataclass
class Part:
    """One split of one recipe."""

    dataset: Dataset
    recipe: Recipe
    folder: Path
    selection: Selection
    paths: dict[str, str]

    def videos(self) -> Iterator[Video]:
        for video_id, entries in self.selection.by_video().items():
            category = self.dataset.records[video_id].source.category or "other"
            ordered = sorted(entries, key=lambda entry: (asked_s(entry), entry.details.turn or 0))
            yield Video(video_id, self.paths[video_id], category, ordered)

    def label(self, entry: Entry) -> str:
        """The benchmark's own name for the task."""
        return task.label if (task := self.recipe.tasks.get(entry.task)) else entry.task


def parts(dataset: Dataset, folder: Path, recipe: str, fits: Callable[[Entry], object] = bool) -> list[Part]:
    """`fits` tells which items the layout can hold. The export's summary then counts only those."""
    definition = load_recipe(recipe, dataset.settings.prompts.dir)
    own = {entry.id: bool(fits(entry)) for entry in dataset.streaming if entry.recipe == recipe}
    narrow(dataset, {id for id, fitting in own.items() if fitting})
    if unfit := len(own) - len(dataset.streaming):
        dataset.notes.append(f"{unfit} questions have a form that {recipe} lacks; `--format jsonl` has them.")
    if not len(dataset.streaming):
        raise UsageError(f"There is no {recipe} question. `cluereel stream --recipe {recipe}` makes them.")
    return [
        Part(
            dataset,
            definition,
            folder / split,
            selection,
            video_paths(dataset, selection.by_video(), folder / split),
        )
        for split, selection in dataset.streaming.by_split().items()
    ]


def narrow(dataset: Dataset, ids: set[str]) -> None:
    dataset.streaming = dataset.streaming.where(lambda row: row.id in ids)
    dataset.questions = dataset.questions.where(lambda _: False)


def video_paths(dataset: Dataset, video_ids: Iterable[str], folder: Path) -> dict[str, str]:
    """Labels without their video get the data set's own name for it, so that it can be put there."""
    records = [dataset.records[video_id] for video_id in video_ids]
    held = [r.id for r in records if r.source.kind != "import" or original(dataset.workspace, r)]
    placed = place_videos(dataset, held, folder)
    if len(held) < len(records):
        absent = len(records) - len(held)
        dataset.notes.append(
            f"{absent} videos are only labels here: put their files in {folder.name}/videos."
        )

    def expected(title: str, video_id: str) -> str:
        name = title if re.fullmatch(r"[\w-][\w .-]*", title) else video_id
        return f"videos/{name}" if re.search(r"\.(mp4|mkv|webm|mov|avi)$", name) else f"videos/{name}.mp4"

    return {
        r.id: placed.get(r.id) or expected(r.source.title if r.source.kind == "import" else "", r.id)
        for r in records
    }


def asked_s(entry: Entry) -> float:
    return entry.query_s or 0.0


def grouped(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """By `details.group`. An item without one stands alone."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.details.group or entry.id, []).append(entry)
    return groups

"""The task mix: a cap on tasks that swamp the rest, and nested subsets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median
from typing import Protocol

from ...schemas.settings.export import ExportSettings


class Candidate(Protocol):
    id: str
    task: str
    format: str

    @property
    def lot(self) -> str:
        """A seeded draw that follows the id alone, so a choice changes little as the set grows."""
        ...


def task_surplus(
    items: Sequence[Candidate],
    export: ExportSettings,
    weights: Mapping[str, float],
    kept: Collection[str] = (),
) -> set[str]:
    """The ids beyond each task's cap. Those in `kept` fill it first, and may exceed it."""
    if not (sizes := Counter(item.task for item in items)):
        return set()
    usual = median(size / _weight(weights, task) for task, size in sizes.items())
    # The gate passes few questions of most tasks, so the median alone would hold back most of a dataset.
    floor = max(export.task_floor, round(export.task_share * len(items)))
    surplus = set()
    for task, size in sizes.items():
        if size <= (cap := max(floor, round(export.task_cap * usual * _weight(weights, task)))):
            continue
        queue = _queues(item for item in items if item.task == task)[task]
        others = [item_id for item_id in queue if item_id not in kept]
        surplus.update(others[max(0, cap - (len(queue) - len(others))) :])
    return surplus


def balanced_order(items: Iterable[Candidate], weights: Mapping[str, float]) -> list[str]:
    """All ids, in an order of which every prefix is as even across tasks as the items allow."""
    turns = (
        ((place + 0.5) / _weight(weights, task), task, item_id)
        for task, queue in _queues(items).items()
        for place, item_id in enumerate(queue)
    )
    return [item_id for *_, item_id in sorted(turns)]


def _queues(items: Iterable[Candidate]) -> dict[str, list[str]]:
    """Each task's ids, in an order of which every prefix has the task's share of each format."""
    drawn = sorted(items, key=lambda item: item.lot)
    totals = Counter((item.task, item.format) for item in drawn)
    taken: Counter[tuple[str, str]] = Counter()
    turns: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for item in drawn:
        kind = item.task, item.format
        turns[item.task].append(((taken[kind] + 0.5) / totals[kind], item.id))
        taken[kind] += 1
    return {task: [item_id for _, item_id in sorted(queue)] for task, queue in turns.items()}


def _weight(weights: Mapping[str, float], task: str) -> float:
    return weights.get(task) or 1.0

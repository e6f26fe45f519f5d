"""What a model that took no part in a dataset scores on it blind and from each sense.

`audit` and `eval` store these figures. `status`, `stats` and the dataset card show them.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal

from ...schemas.digest import digest
from ...schemas.evaluation import Prediction, Question, Score, SenseScores
from ...schemas.settings.evaluate import MODE_NAMES, Mode
from ...store import paths
from ...store.ledger import dataset_models
from ...store.setups import read_setups
from ...store.workspace import Workspace
from ..clip_names import videos_meant
from .intervals import percent
from .report import scored_group

NONE_MEASURED = (
    "No figure was measured for how often these questions can be answered from one sense."
    " `cluereel audit --model NAME` measures it with a model that took no part."
)
_ORDER: tuple[Mode, ...] = ("blind", "audio", "visual", "both")
_FORMAT_NAMES = {"mcq": "multiple choice", "open": "open"}


def made_here(workspace: Workspace, videos: Iterable[str]) -> bool:
    """Whether these are the workspace's own videos, named by id or by the path that an export gave them."""
    stored = {name.removesuffix(".json") for name in workspace.names(paths.RECORDS)}
    return all(stored & videos_meant(name) for name in set(videos))


def participants(workspace: Workspace) -> set[str]:
    """The models that have described, written or judged for the dataset."""
    bound = {name for _, setup in read_setups(workspace) for name in setup.models.values()}
    return bound | dataset_models(workspace)


def sense_scores(
    model: str,
    given: Literal["scripts", "videos"],
    questions: Sequence[Question],
    predictions: Sequence[Prediction],
) -> SenseScores:
    """The formats are kept apart, since a guess is worth more in one."""
    formats = {"mcq": [q for q in questions if q.options], "open": [q for q in questions if not q.options]}
    groups = {name: scored_group(members, predictions) for name, members in formats.items() if members}
    return SenseScores(model=model, given=given, date=date.today(), by_format=groups)


def save_sense_scores(workspace: Workspace, scores: SenseScores) -> bool:
    """Replaces that model's earlier figures. Returns False, and stores nothing, if they would flatter.

    They would if a question went unanswered, since that counts as not right, or if a sense is missing.
    """
    groups = scores.by_format.values()
    if any(s.failed or s.pending for group in groups for s in group.modes.values()) or not all(
        {"audio", "visual"} <= group.modes.keys() for group in groups
    ):
        return False
    workspace.write(paths.entry(paths.SENSE_SCORES, digest(scores.model, scores.given)), scores)
    return True


def read_sense_scores(workspace: Workspace) -> list[SenseScores]:
    """The newest first."""
    stored = workspace.read_folder(paths.SENSE_SCORES, SenseScores)
    return sorted(stored, key=lambda scores: (scores.date, scores.model), reverse=True)


def sense_rows(measured: Sequence[SenseScores]) -> list[list[str]]:
    """A table with its heading, in percent with 95% intervals."""
    rows = [["model", "given", "date", "format", "n", "chance", *(MODE_NAMES[mode] for mode in _ORDER)]]
    for scores in measured:
        for name, group in scores.by_format.items():
            about = [
                scores.model,
                scores.given,
                str(scores.date),
                _FORMAT_NAMES[name],
                f"{group.questions:,}",
            ]
            rows.append(
                [*about, f"{100 * group.chance:.0f}", *(_cell(group.modes.get(mode)) for mode in _ORDER)]
            )
    return rows


def _cell(score: Score | None) -> str:
    return percent(score.accuracy, score.interval) if score else "not asked"

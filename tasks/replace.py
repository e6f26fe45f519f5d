"""Puts new results in the place of a video's old ones, and keeps the items that must outlive a rerun."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..schemas.decisions import content_hash
from ..schemas.questions import Item, QuestionSet
from ..schemas.script import Script
from ..store import paths
from ..store.decisions import DecisionLog
from ..store.releases import released_ids
from ..store.workspace import DamagedFile, Workspace


@dataclass(frozen=True)
class Protected:
    """Tells the items of one video that a person has reviewed, or that are in a release."""

    contents: frozenset[str]
    ids: frozenset[str]

    @classmethod
    def of(cls, workspace: Workspace, video_id: str) -> "Protected":
        decisions = DecisionLog(workspace, video_id).of(video_id)
        contents = {content for d in decisions for content in (d.content, d.lineage) if content}
        return cls(frozenset(contents), frozenset(released_ids(workspace, video_id)))

    def __bool__(self) -> bool:
        return bool(self.contents or self.ids)

    def __contains__(self, item: Item) -> bool:
        return bool(self) and (item.id in self.ids or content_hash(item) in self.contents)


def stored_set(workspace: Workspace, video_id: str, name: str) -> QuestionSet:
    """Empty if the file is lost."""
    try:
        return workspace.read(paths.video(video_id, name), QuestionSet) or QuestionSet()
    except DamagedFile:
        return QuestionSet()


def merged(old: QuestionSet, new: QuestionSet, stays: Callable[[Item], bool]) -> QuestionSet:
    """The new set, with the old items that stay. One of those wins over a new item with its id."""
    kept = {item.id: item for item in old.items if stays(item)}
    asked = {
        (item.task, item.question) for item in kept.values() if item.state == "accepted" and not item.recipe
    }
    # A question stands in one format, and the new run may have chosen the other.
    twins = {i.id: i for i in new.accepted() if i.id not in kept and (i.task, i.question) in asked}
    new = new.model_copy(
        update={"items": [i for i in new.items if i.id not in twins], "spare": [*new.spare, *twins.values()]}
    )
    fresh, clue_ids = {item.id for item in new.items}, {clue.id for clue in new.clues}
    others = [item for item in kept.values() if item.id not in fresh]
    # Clues are numbered within a run, so an old one may bear the id of a new one.
    names = {c.id: f"{c.id}-earlier" if c.id in clue_ids and c not in new.clues else c.id for c in old.clues}
    cited = {item.clue_id for item in others}
    clues = [
        c.model_copy(update={"id": names[c.id]}) for c in old.clues if c.id in cited and c not in new.clues
    ]
    others = [item.model_copy(update={"clue_id": names.get(item.clue_id or "")}) for item in others]
    return new.model_copy(
        update={
            "items": [*others, *(kept.get(item.id, item) for item in new.items)],
            "clues": [*clues, *new.clues],
            "spare": [item for item in new.spare if item.id not in kept],
        }
    )


def with_recipes_of(
    old: QuestionSet, new: QuestionSet, recipes: Collection[str], protected: Protected
) -> QuestionSet:
    """The old streaming items, with those of `recipes` taken from the new set.

    Turns and probes lean on the others of their group, and groups are numbered within a run. So a recipe
    with a protected item in a group stays as it is.
    """
    whole = {item.recipe for item in old.items if item.details.group and item in protected}
    renewed = set(recipes) - whole
    fresh = QuestionSet(items=[item for item in new.items if item.recipe in renewed])
    result = merged(old, fresh, lambda item: item.recipe not in renewed or item in protected)
    result.items.sort(key=lambda item: item.recipe or "")
    return result


def on_script(questions: QuestionSet, script: Script) -> QuestionSet:
    """Evidence keeps its times and text, and loses an id that means something else in this script."""
    texts = {name: event.text for name, event in script.events().items()}

    def cited(item: Item) -> Item:
        evidence = [
            p if texts.get(p.id) == p.text else p.model_copy(update={"id": ""}) for p in item.evidence
        ]
        return item.model_copy(update={"evidence": evidence})

    return questions.model_copy(update={"items": list(map(cited, questions.items))})


def save_set(workspace: Workspace, video_id: str, name: str, questions: QuestionSet, *, mixed: bool) -> None:
    """A set that is `mixed` from several runs gets a spare copy, since no replay would make it again."""
    if mixed:
        workspace.write(paths.spare(video_id, name), questions)
    else:
        workspace.remove(paths.spare(video_id, name))
    workspace.write(paths.video(video_id, name), questions)


def restore_set(workspace: Workspace, video_id: str, name: str) -> QuestionSet | None:
    """Puts the spare copy in the place of a lost file, if there is one."""
    try:
        spare = workspace.read(paths.spare(video_id, name), QuestionSet)
    except DamagedFile:
        return None
    if spare:
        workspace.write(paths.video(video_id, name), spare)
    return spare

"""Divides videos between training and test, so that related ones are on one side.

Videos are related if they share footage, are in one group, or are one video under two ids. A video's side is
the one that its source states, else the one that it was moved to, else the one that it was first given.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from pydantic import BaseModel

from ...schemas.digest import seeded
from ...schemas.questions import Split
from ...schemas.settings import Settings
from ...schemas.video import Source, VideoRecord
from ...store import paths
from ...store.videos import Videos
from ...store.workspace import Workspace
from .footage import compare_all, shared_footage

# Downloads, and imported sets that are made of YouTube's videos.
_YOUTUBE_ID = re.compile(r"(?:youtube-|coin-|omnivideo-|activitynet-v_)([\w-]{11})")
_YOUTUBE_URL = re.compile(
    r"https?://(?:[\w.]*youtube\.com/(?:watch\?v=|shorts/|embed/)|youtu\.be/)([\w-]{11})"
)


class Move(BaseModel):
    """Kept apart from the record, which a run that is under way would write over."""

    id: str
    split: Split
    gate_due: bool = False  # Its items were judged as training items, whatever its record says.


def save_move(workspace: Workspace, move: Move) -> None:
    workspace.write(paths.entry(paths.SPLITS, move.id), move)


def read_move(workspace: Workspace, video_id: str) -> Move | None:
    return workspace.read(paths.entry(paths.SPLITS, video_id), Move)


def settled_split(record: VideoRecord, move: Move | None) -> Split | None:
    return record.source.split or (move.split if move else record.split)


def expected_split(workspace: Workspace, record: VideoRecord, settings: Settings) -> Split:
    """For work that places no video, and so does not look for related ones."""
    return settled_split(record, read_move(workspace, record.id)) or drawn_split(record.source, settings)


def drawn_split(source: Source, settings: Settings, related: Collection[Split] = ()) -> Split:
    """For a video that has no side yet. `related` are the sides of the videos that it belongs with.

    One that belongs with both goes to training, where only itself is held back. Otherwise it is drawn from
    its group or id, so that a larger share only ever adds to the test split.
    """
    if related:
        return "train" if "train" in related else "test"
    return "test" if _lot([source], settings) < settings.split.test_share else "train"


def group_names(source: Source, settings: Settings) -> set[str]:
    """What the video has in common with others that belong on its side."""
    youtube = _YOUTUBE_ID.fullmatch(source.id) or _YOUTUBE_URL.match(source.url or "")
    return {*_named_groups(source, settings), *([f"youtube-{youtube[1]}"] if youtube else [])}


class Sides:
    """The side of every video, and what keeps some out of an export."""

    def __init__(self, workspace: Workspace, records: Mapping[str, VideoRecord], settings: Settings) -> None:
        self._workspace, self._records, self._settings = workspace, records, settings
        self._moves = {move.id: move for move in workspace.read_folder(paths.SPLITS, Move)}
        self._settled: dict[str, Split] = {
            id: split
            for id, record in records.items()
            if (split := settled_split(record, self._moves.get(id)))
        }
        self.of: dict[str, Split] = dict(self._settled)
        # Imported labels are never placed by a run.
        for video_id in records.keys() - self._settled.keys():
            source = records[video_id].source
            self.of[video_id] = drawn_split(source, settings, self.of_groups(source))

    def of_groups(self, source: Source) -> set[Split]:
        """The sides that other videos of its groups are on."""
        return {
            side for name in group_names(source, self._settings) for side in self._group_sides.get(name, ())
        }

    def awaiting_gate(self) -> set[str]:
        """Finished test videos whose items were judged while they were training videos."""
        due = {move.id for move in self._moves.values() if move.gate_due}
        return {
            video_id
            for video_id, record in self._records.items()
            if self.of[video_id] == "test" and record.state == "done"
            if video_id in due or record.split == "train" or (record.source.split and not record.split)
            if self._has_judged_items(video_id)
        }

    def check(self) -> tuple[set[str], list[str]]:
        """The training videos that are related to a test video, and what a user should be told."""
        finished = [record for record in self._records.values() if record.state == "done"]
        uncompared = compare_all(self._workspace, finished) if len({*self.of.values()}) > 1 else []
        tested = {
            video_id
            for video_id, record in self._records.items()
            if self.of[video_id] == "test" and (record.split or record.state == "done")
        }
        related = (members for members in self._relations() if not tested.isdisjoint(members))
        leaking = {id for members in related for id in members if self.of[id] == "train"}
        leaking &= {record.id for record in finished}
        notes = []
        if leaking:
            notes.append(
                f"{len(leaking):,} training videos share footage or a group with a test video, and are "
                f"left out, such as {self._title(min(leaking))}. "
                "split.redraw=true puts related videos on one side."
            )
        if uncompared:
            notes.append(
                f"The footage of {len(uncompared):,} videos could not be compared, as their measurements are "
                f"lost, such as {self._title(uncompared[0])}. Name them to `cluereel run --redo`."
            )
        if (by := self._settings.split.group_by) and not any(r.source.fact(by) for r in finished):
            notes.append(f"split.group_by has no effect, as no video has a {by!r}.")
        split = self._settings.split
        if "test_share" in split.model_fields_set and split.test_share and not tested:
            notes.append("No video is in the test split. split.redraw=true applies split.test_share to all.")
        return leaking, notes

    def redraw(self) -> int:
        """Divides all videos afresh by `split.test_share`, and saves that. Returns how many changed side.

        Asked for again with the same settings, it only joins videos that have since become related.
        """
        compare_all(self._workspace, self._records.values())
        wanted = [share := self._settings.split.test_share, self._settings.split.group_by]
        again = self._workspace.manifest().get("redrawn_with") == wanted
        kept = {id for id, record in self._records.items() if record.split or record.state == "done"}
        clusters = _clusters(kept, self._relations())
        lots = [_lot([self._records[id].source for id in members], self._settings) for members in clusters]
        sides: list[Split] = [
            self._stated(members)
            or (_test_if_any(self.of[id] for id in members) if again else None)
            or ("test" if lot < share else "train")
            for members, lot in zip(clusters, lots, strict=True)
        ]
        free = [n for n, members in enumerate(clusters) if not self._stated(members)]
        if share and free and len(clusters) > 1 and "test" not in sides:
            sides[min(free, key=lots.__getitem__)] = "test"
        moved = sum(map(self._move, clusters, sides))
        self._workspace.remember(redrawn_with=wanted)
        return moved

    def settle(self, flow_run: str) -> None:
        """Joins related videos that one run placed apart, because what relates them came later in it."""
        new = {video_id for video_id, record in self._records.items() if record.placed_by == flow_run}
        relations = list(self._relations()) if new else []
        older: defaultdict[str, set[Split]] = defaultdict(set)
        for members in relations:
            sides: set[Split] = {self._settled[id] for id in members if id in self._settled and id not in new}
            for video_id in new.intersection(members):
                older[video_id] |= sides
        for members in _clusters(new, relations):
            if len({self.of[id] for id in members}) > 1:
                followed: set[Split] = {side for id in members for side in older[id]}
                if len(followed) < 2:
                    self._move(members, self._stated(members) or _test_if_any(followed) or "train")

    def _move(self, members: Iterable[str], split: Split) -> int:
        moved = 0
        for video_id in (id for id in members if not self._records[id].source.split):
            move = self._moves.get(video_id) or Move(id=video_id, split=split)
            moved += self.of[video_id] != split
            if self._settled.get(video_id) != split:
                move.gate_due |= self.of[video_id] == "train" and not self._records[video_id].split
                move.split = self.of[video_id] = self._settled[video_id] = split
                save_move(self._workspace, self._moves.setdefault(video_id, move))
        return moved

    def _relations(self) -> Iterator[list[str]]:
        """Sets of videos that belong on one side."""
        yield from (members for members in self._groups.values() if len(members) > 1)
        pairs = {(id, other) for id, others in shared_footage(self._workspace).items() for other in others}
        pairs |= {(id, record.similar_to) for id, record in self._records.items() if record.similar_to}
        yield from ([*pair] for pair in sorted(pairs) if all(id in self._records for id in pair))

    @cached_property
    def _groups(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        imported = {r.source.location for r in self._records.values() if r.source.kind == "import"}
        for video_id, record in self._records.items():
            same_file = [f"file {record.source.location}"] * (record.source.location in imported)
            for name in (*group_names(record.source, self._settings), *same_file):
                groups[name].append(video_id)
        return groups

    @cached_property
    def _group_sides(self) -> dict[str, set[Split]]:
        return {
            name: {self._settled[id] for id in members if id in self._settled}
            for name, members in self._groups.items()
        }

    def _stated(self, members: Iterable[str]) -> Split | None:
        return _test_if_any(self._records[id].source.split for id in members)

    def _has_judged_items(self, video_id: str) -> bool:
        """Every item that a model judges is first put to it blind."""
        stored = (read(video_id) for read in (self._workspace.questions, self._workspace.streaming))
        return any(v.check == "blind" for items in stored for item in items.accepted() for v in item.checks)

    def _title(self, video_id: str) -> str:
        return repr(self._records[video_id].source.title or video_id)


def no_test_split(held_back: Mapping[str, int]) -> str:
    """Why there is no benchmark, and how to get one."""
    if held_back.get("test_gate"):
        return "The test questions have yet to face the test gate. `cluereel resume` judges them."
    if held_back.get("unreviewed"):
        return (
            "The test split has no such question that a person has accepted, which split.require_review "
            "asks for. Accept some with `cluereel review`. A release holds only those accepted before it."
        )
    return (
        "The test split has no such question, and training questions make no benchmark. Give videos a "
        "`split` in their list, or redraw with `--set split.redraw=true --set split.test_share=0.2`."
    )


def read_sides(workspace: Workspace, settings: Settings) -> Sides:
    return Sides(workspace, Videos(workspace).records(), settings)


def moved_sides(workspace: Workspace, settings: Settings, videos: Videos | None = None) -> Sides:
    """Of the videos that were moved or whose source states a new side. Only these can await the gate."""
    videos = videos or Videos(workspace)
    moved = (name.removesuffix(".json") for name in workspace.names(paths.SPLITS))
    return Sides(workspace, videos.records([*moved, *videos.restated()]), settings)


def settle_run(workspace: Workspace, settings: Settings, flow_run: str) -> Sides:
    """Calls `Sides.settle`, unless the run put all its videos on one side. Returns `moved_sides`."""
    videos = Videos(workspace)
    placed = Sides(workspace, videos.records(videos.placed_by(flow_run)), settings)
    if len({*placed.of.values()}) > 1:
        Sides(workspace, videos.records(), settings).settle(flow_run)
    return moved_sides(workspace, settings, videos)


def _named_groups(source: Source, settings: Settings) -> list[str]:
    by = settings.split.group_by
    named = {"group": source.group} | ({"by": source.fact(by)} if by else {})
    return [f"{kind} {' '.join(value.casefold().split())}" for kind, value in named.items() if value]


def _lot(sources: list[Source], settings: Settings) -> float:
    groups = [name for source in sources for name in _named_groups(source, settings)]
    return seeded("split", min(groups or [source.id for source in sources])).random()


def _test_if_any(splits: Iterable[Split | None]) -> Split | None:
    present = set(splits)
    return "test" if "test" in present else "train" if "train" in present else None


def _clusters(video_ids: set[str], relations: Iterable[list[str]]) -> list[list[str]]:
    """`video_ids`, gathered as far as the relations among them reach."""
    cluster_of = {video_id: [video_id] for video_id in sorted(video_ids)}
    for members in relations:
        joined = {id(cluster_of[member]): cluster_of[member] for member in members if member in cluster_of}
        largest, *others = sorted(joined.values(), key=len, reverse=True) or [[]]
        for video_id in (video_id for other in others for video_id in other):
            largest.append(video_id)
            cluster_of[video_id] = largest
    return list({id(cluster): cluster for cluster in cluster_of.values()}.values())

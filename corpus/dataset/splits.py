"""Divides videos between training and test, so that no picture is on both sides."""

from collections.abc import Callable, Mapping

from ...schemas.digest import seeded
from ...schemas.questions import Split
from ...schemas.settings import Settings
from ...schemas.video import VideoRecord
from ...store.workspace import Workspace


def assign_split(workspace: Workspace, record: VideoRecord, settings: Settings) -> Split:
    """The stored split, else that of the video it resembles, else one drawn from its id.

    Call it once `similar_to` is known, and store the result. A twin that is still in flight has no
    stored split yet, but both draw from the same id and so agree.
    """
    lineage = _lineage(record, workspace.record)
    return _stored(lineage) or _drawn(lineage, settings.split.test_share)


def dataset_splits(records: Mapping[str, VideoRecord], settings: Settings) -> dict[str, Split]:
    """The side of every video, as an export sees it."""
    share, redraw = settings.split.test_share, settings.split.redraw
    lineages = ((video_id, _lineage(record, records.get)) for video_id, record in records.items())
    return {
        video_id: (None if redraw else _stored(lineage)) or _drawn(lineage, share)
        for video_id, lineage in lineages
    }


def leaking(records: Mapping[str, VideoRecord], splits: Mapping[str, Split]) -> set[str]:
    """Training videos with a near-duplicate in the test split, as when the likeness was found late."""
    family = {video_id: _founder(_lineage(record, records.get)) for video_id, record in records.items()}
    tested = {family[video_id] for video_id, split in splits.items() if split == "test"}
    return {video_id for video_id, split in splits.items() if split == "train" and family[video_id] in tested}


def _lineage(record: VideoRecord, find: Callable[[str], VideoRecord | None]) -> list[VideoRecord]:
    """The video, the one it resembles, the one that resembles, and so on."""
    lineage = {record.id: record}
    while record.similar_to and record.similar_to not in lineage and (twin := find(record.similar_to)):
        lineage[twin.id] = record = twin
    return list(lineage.values())


def _founder(lineage: list[VideoRecord]) -> str:
    ids, beyond = [record.id for record in lineage], lineage[-1].similar_to
    if beyond in ids:  # Videos measured at the same moment can each name the other.
        return min(ids[ids.index(beyond) :])
    return beyond or ids[-1]


def _stored(lineage: list[VideoRecord]) -> Split | None:
    return next((record.split for record in lineage if record.split), None)


def _drawn(lineage: list[VideoRecord], test_share: float) -> Split:
    """A larger share only ever adds videos to the test split."""
    return "test" if seeded("split", _founder(lineage)).random() < test_share else "train"

"""A frozen version of the dataset, and how two versions differ."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from .dataset import Entry, ExportSummary
from .video import VideoRecord


class FrozenVideo(BaseModel):
    """All that an export reads of one video, but for the footage itself."""

    record: VideoRecord
    questions: list[Entry] = []
    streaming: list[Entry] = []
    files: dict[str, str] = {}  # The text of its script, labels and dialogues, by file name.


class ReleaseSummary(BaseModel):
    name: str
    created: datetime
    version: str  # Of Cluereel.
    checksum: str  # The SHA-256 of its videos' checksums, which is what to cite.
    contents: ExportSummary
    settings: dict[str, Any]  # All that shape an export, defaults included, by dotted name.
    model_versions: dict[str, list[str]]  # As the services reported them, by the name that was asked for.
    removed: list[str] = []  # Videos that `cluereel remove` has since taken out of it.
    removed_items: int = 0


class Release(ReleaseSummary):
    videos: dict[str, str]  # The checksum of each FrozenVideo, by id.
    files: dict[str, str]  # The text of its videos' setups and of the single-sense figures, by path.
    prompts: dict[str, str]  # The text of the prompts and task files in force, by path.


class Changes(BaseModel):
    """Ids."""

    added: list[str] = []
    removed: list[str] = []
    changed: list[str] = []  # Under the same id: an item's text or letter, or a video's script.
    moved: list[str] = []  # Between training and test.
    unchanged: int = 0


class Comparison(BaseModel):
    old: str
    new: str
    videos: Changes
    items: Changes
    settings: dict[str, tuple[Any, Any]]  # Old and new, of those that differ.
    model_versions: dict[str, tuple[list[str], list[str]]]

"""A question as it is exported, and the account of an export."""

from pydantic import BaseModel

from .questions import Item, Split


class Entry(Item):
    """An accepted item with its place in the dataset, and its options in their final order."""

    split: Split = "train"
    subset: int | None = None  # The smallest nested subset that holds it.
    human_reviewed: bool = False


class ExportSummary(BaseModel):
    format: str
    release: str | None = None
    out: str = ""
    videos: int = 0
    questions: int = 0
    streaming_questions: int = 0
    by_split: dict[str, int] = {}
    by_task: dict[str, int] = {}
    by_format: dict[str, int] = {}
    subsets: list[int] = []
    held_back: dict[str, int] = {}  # Accepted items that are not in the export, by reason.
    notes: list[str] = []
    files: dict[str, int] = {}  # Bytes, by path inside the export.
    checksums: dict[str, str] = {}  # SHA-256, of the files that are not media.

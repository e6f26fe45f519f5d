"""A question as it is exported, and the account of an export."""

from pydantic import BaseModel

from .questions import Item, Split

# Why an accepted item may be missing from an export.
REASONS = {
    "rejected_in_review": "a reviewer rejected them",
    "revision_not_passed": "a reviewer edited or wrote them, and the gate has not passed that version",
    "follows_rejected": "they refer back to a question that review removed",
    "near_test": "their video shares footage or a group with a test video",
    "test_gate": "their video has moved to the test split, and `cluereel resume` has yet to judge them",
    "unreviewed": "in the test split, and no person has accepted them",
    "duplicate": "nearly the same as another question",
    "task_mix": "their task far outnumbers the others",
    "option_length": "the right option was too often the longest or the shortest",
    "word_overlap": "the right option too often shared most words with the question",
    "typical_option": "the right option too often, or too seldom, shared most words with the others",
    "no_video": "their original video is missing, has changed or cannot be cut",
    "no_sound": "their video has no sound track, which this format needs",
    "past_sound": "the trainer would drop sound that they rest on",
    "between_frames": "none of the trainer's frames would show something that they rest on",
    "past_context": "too long for the trainer's context",
}
BALANCING_REASONS = {"duplicate", "task_mix", "option_length", "word_overlap", "typical_option"}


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

"""Where a video came from and how far it has got."""

from typing import Any, Literal

from pydantic import BaseModel

from .measurements import Measurements
from .questions import Funnel, Split
from .verdict import Verdict

State = Literal["pending", "done", "rejected", "failed"]
UNCHECKED = "unchecked"  # The cause of a video that is done but for questions which the judge did not answer.


class Source(BaseModel):
    """One video to process. The id follows its content or platform id, and holds only `[A-Za-z0-9_-]`."""

    id: str
    location: str  # An absolute path, an s3:// URL or a web URL.
    kind: Literal["file", "s3", "url", "import"]
    title: str = ""
    channel: str | None = None
    licence: str | None = None
    tags: list[str] = []
    keyword: str | None = None
    category: str | None = None
    author: str | None = None  # Who made it, where that is not simply the channel.
    url: str | None = None  # The page that a file came from, without secrets.
    published: str | None = None  # YYYY-MM-DD.
    subtitles: list[str] = []  # The user's own subtitle files: absolute paths or s3:// URLs.
    fault: str | None = None  # Why what the user named could not be read, as with a bad row of a list.


class Update(BaseModel):
    """Work that is left on a finished video, whose results stand until it is complete."""

    due: list[str] = []  # Parts, as in `VideoRecord.made_with`.
    setups: dict[str, str] = {}  # Of those, and of the parts that may have to follow them.
    narrowed: dict[str, Any] = {}  # The settings that keep new questions to some tasks.
    failed: bool = False


class VideoRecord(BaseModel):
    source: Source
    state: State = "pending"
    cause: str | None = None  # Why it failed or waits.
    message: str | None = None
    stage: str | None = None  # Where it stopped.
    notes: list[str] = []
    verdicts: list[Verdict] = []
    measurements: Measurements | None = None
    similar_to: str | None = None  # An earlier video of which this is a near-duplicate.
    split: Split | None = None
    funnel: Funnel = Funnel()
    streaming_funnel: Funnel = Funnel()
    fingerprint: str = ""  # Names the stored settings that it was last run with.
    retries: int = 0  # How often `resume` has taken it up after a failure.
    pass_retries: dict[str, int] = {}  # How often a further pass over it has failed, by the pass's name.
    flow_run: str = ""  # The Prefect run that last took it up, whose Retry and Resume go on with it.
    # The setup of each finished part: `filter`, `script`, `qa` and each streaming recipe.
    made_with: dict[str, str] = {}
    update: Update | None = None

    @property
    def id(self) -> str:
        return self.source.id

    @property
    def unchecked(self) -> int:
        """The items of a finished video for which a check could not run."""
        return self.funnel.errors + self.streaming_funnel.errors if self.state == "done" else 0

    @property
    def has_failures(self) -> bool:
        return self.state == "failed" or self.unchecked > 0 or bool(self.update and self.update.failed)

    @property
    def open_cause(self) -> str | None:
        """Why work on it is left, as `resume --cause` names it. None if there is none."""
        if self.state in ("pending", "failed") or (self.update and self.state == "done"):
            return self.cause or "unfinished"
        return UNCHECKED if self.unchecked else None

    @property
    def reasons(self) -> list[str]:
        if self.state == "rejected":
            return list(dict.fromkeys(v.check for v in self.verdicts if v.outcome == "reject"))
        return [self.message] if self.message and self.open_cause else []

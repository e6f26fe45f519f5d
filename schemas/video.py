"""Where a video came from and how far it has got."""

import os
import re
from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, Field, SecretStr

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
    split: Split | None = None  # As its list or data set states it.
    group: str | None = None  # Videos of one group, such as a series, stay on one side.
    columns: dict[str, str] = {}  # The other cells of its row in a list.
    list_file: str | None = None  # The list that named a URL, where its secret parts can be read again.
    # These two are never stored.
    listed: list[str] = Field(default=[], exclude=True)  # The fields that a list gave, just now.
    secret_url: SecretStr | None = Field(default=None, exclude=True)  # If `location` hides any of it.

    def fact(self, column: str) -> str | None:
        """A field or another column, by its heading in any spelling."""
        own = {
            name: getattr(self, name) for name in ("title", "channel", "author", "category", "url", "group")
        }
        own |= {"uploader": self.channel, "creator": self.author, "source_url": self.url}
        facts = {_plain(name): value for name, value in (own | self.columns).items()}
        return facts.get(_plain(column))

    def updated(self, named: "Source") -> "Source":
        """For a known video that is named again. A list corrects its facts, and all else only fills gaps."""
        corrected = {
            name: getattr(named, name) for name in (*named.listed, "list_file") if getattr(named, name)
        }
        place = named if self.kind == "url" or not self._is_beside(named) else self
        merged = {"title": place.title} | named._told() | self._told() | corrected
        merged["columns"] = self.columns | named.columns
        merged["subtitles"] = list(dict.fromkeys([*named.subtitles, *self.subtitles]))
        return self.model_copy(update=merged | {"location": place.location, "kind": place.kind})

    def _told(self) -> dict[str, Any]:
        told = {
            name: value for name, value in self if value and name not in ("fault", "listed", "secret_url")
        }
        if self.title == " ".join(PurePosixPath(self.location).stem.split()):
            told.pop("title", None)
        return told

    def _is_beside(self, copy: "Source") -> bool:
        """Whether its own file is still in place, so that `copy` is no move."""
        if self.kind != "file" or not os.path.isfile(self.location):
            return False
        return not os.path.isfile(copy.location) or os.path.getsize(copy.location) == os.path.getsize(
            self.location
        )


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
    split: Split | None = None  # The side for which its items were judged.
    placed_by: str = ""  # The run that first gave it a split.
    blocked_when: State | None = None  # Its state before the blocklist rejected it.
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


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())

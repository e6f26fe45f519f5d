"""One variant of a pilot, seen as a workspace, so that whatever reads a workspace can read it."""

from collections.abc import Iterator

from ..schemas.errors import UsageError
from ..schemas.video import VideoRecord
from . import paths
from .workspace import Workspace

_RESULTS = (paths.SCRIPT, paths.QUESTIONS, paths.STREAMING, paths.LABELS)


class PilotVariant(Workspace):
    """Media and the manifest are the workspace's. Results, and all else, are in the variant's folder."""

    def __init__(self, workspace: Workspace, folder: str, variant: str) -> None:
        """`folder` is what `paths.pilot` gave."""
        super().__init__(workspace.location)
        self._folder = f"{folder}/{variant}"

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> "PilotVariant":
        """`PILOT/VARIANT` or its whole path. `VARIANT` alone is that of the latest pilot which ran it."""
        *above, variant = name.replace("\\", "/").rstrip("/").split("/")
        pilots = [pilot for pilot in workspace.names(paths.PILOTS) if above[-1:] in ([], [pilot])]
        known: dict[str, None] = {}
        for folder in map(paths.pilot, reversed(pilots)):
            known |= dict.fromkeys(names := [n for n in workspace.names(folder) if "." not in n])
            if variant in names and next((found := cls(workspace, folder, variant)).records(), None):
                return found
        if variant in known:
            raise UsageError(f"No video can be exported from {name}. Run the same `cluereel pilot` again.")
        others = f" There are {', '.join(known)}." if known else ""
        raise UsageError(f"No pilot in {workspace.location} has the variant {name}.{others}")

    def full(self, path: str) -> str:
        first, *inside = path.split("/")
        if first == paths.VIDEOS and inside[1:] and inside[1] in _RESULTS:
            return super().full("/".join([self._folder, *inside]))
        return super().full(path if first in (paths.VIDEOS, paths.MANIFEST) else f"{self._folder}/{path}")

    def record(self, video_id: str) -> VideoRecord | None:
        return self.read(f"{video_id}/{paths.RECORD}", VideoRecord)

    def records(self) -> Iterator[VideoRecord]:
        return filter(None, map(self.record, self.names("")))

    def save_record(self, record: VideoRecord) -> None:
        self.write(f"{record.id}/{paths.RECORD}", record)

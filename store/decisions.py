"""Reviewers' decisions. Each is a new file that never changes, so writers cannot clash, even on S3."""

import secrets
import threading
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from ..schemas.decisions import Decision
from . import paths
from .workspace import Workspace


class DecisionLog:
    """What has been read so far. It may be shared between threads."""

    def __init__(self, workspace: Workspace, video_id: str = "") -> None:
        """With `video_id`, only the decisions about that video are read."""
        self._workspace = workspace
        self._by_video: dict[str, list[Decision]] = {}
        self._paths: set[str] = set()
        self._latest = datetime.min.replace(tzinfo=UTC)
        self._lock = threading.Lock()
        self.refresh(video_id)

    def refresh(self, video_id: str = "") -> None:
        """Reads what other processes have added, about one video or all."""
        found = self._workspace.fs.find(self._workspace.full(f"{paths.REVIEWS}/{video_id}".rstrip("/")))
        new = {"/".join(path.split("/")[-3:]) for path in found if path.endswith(".json")} - self._paths
        self._add(self._workspace.read_many((path for path in new if "/." not in path), Decision))

    def of(self, video_id: str) -> list[Decision]:
        """Oldest first."""
        return self._by_video.get(video_id, [])

    def by_video(self) -> dict[str, list[Decision]]:
        return self._by_video.copy()

    def append(self, **fields: Any) -> Decision:
        with self._lock:
            # Later than all that is known, even if another machine's clock runs ahead.
            at = self._latest = max(datetime.now(UTC), self._latest + timedelta(microseconds=1))
        decision = Decision(id=f"{at:%Y%m%dT%H%M%S%f}-{secrets.token_hex(4)}", at=at, **fields)
        self._workspace.write_bytes(_path(decision), decision.model_dump_json(exclude_none=True).encode())
        self._add([decision])
        return decision

    def _add(self, decisions: Iterable[Decision]) -> None:
        added: dict[str, dict[str, Decision]] = {}
        for decision in decisions:
            added.setdefault(decision.video_id, {})[decision.id] = decision
        with self._lock:
            for video_id, new in added.items():
                known = {decision.id: decision for decision in self.of(video_id)} | new
                self._by_video[video_id] = [known[id] for id in sorted(known)]
                self._paths.update(map(_path, new.values()))
                self._latest = max(self._latest, *(decision.at for decision in new.values()))


def _path(decision: Decision) -> str:
    return paths.decision(decision.video_id, decision.id)

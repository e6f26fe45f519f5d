"""Every model-free measurement and verdict of one file, with no workspace."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from ...media.decode import decode
from ...media.lookup import HashIndex, anchors
from ...media.overlap import overlaps
from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.extensions import FILTERS
from ...schemas.measurements import Signature
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...schemas.video import Source
from ...store.scratch import scratch_folder
from .rules import duplicate_verdict, frame_proving
from .video import Video, apply_filters


class Report(BaseModel):
    """What could not be measured is None."""

    source: str
    duration_s: float | None = None
    width: int | None = None
    height: int | None = None
    has_audio: bool | None = None
    silent: bool | None = None
    motion: float | None = None
    scenes: int | None = None
    cuts_s: list[float] = []
    hard_subtitles: bool | None = None
    reasons: list[str] = []
    error: str | None = None
    verdicts: list[Verdict] = []

    def add(self, verdict: Verdict) -> None:
        self.verdicts.append(verdict)
        if verdict.check == "hard_subtitles" and verdict.outcome != "error":
            self.hard_subtitles = verdict.outcome == "reject"
        if verdict.outcome == "reject":
            self.reasons.append(verdict.check)
        elif verdict.outcome == "error":
            self.error = verdict.reason


def examine(file: str, settings: Settings, frames: Path | None = None) -> tuple[Report, Signature | None]:
    """Unlike a run, it goes on after a rejection. Frames that prove subtitles are saved in `frames`."""
    source = file.encode(errors="replace").decode()  # A name need not be valid UTF-8, and JSON must.
    with scratch_folder() as scratch:
        try:
            decoded = decode(Path(file), scratch, settings.media, settings.filter.language)
        except (VideoError, OSError) as error:
            return Report(source=source, error=str(error).encode(errors="replace").decode()), None
        measured = decoded.measurements
        report = Report(source=source, scenes=len(measured.cuts_s) + 1, **measured.model_dump())
        origin = Source(id="probe", location=source, kind="file", title=Path(source).stem)
        video = Video(origin, measured, partial(nullcontext, decoded.proxy))
        for verdict in apply_filters(FILTERS, video, settings):
            report.add(verdict)
            if frames and verdict.outcome == "reject" and "second" in verdict.proof:
                frames.mkdir(parents=True, exist_ok=True)
                target = frames / f"{origin.title[:60]}-{digest(source, length=6)}.jpg"
                target.write_bytes(frame_proving(verdict, decoded.proxy, verdict.proof["second"]))
                verdict.proof["frame"] = str(target)
    return report, decoded.signature


class Copies:
    """Marks each file that copies an earlier one, among those that nothing else rejects."""

    def __init__(self) -> None:
        self._index = HashIndex()
        self._kept: dict[str, Signature] = {}

    def check(self, report: Report, signature: Signature | None) -> None:
        if signature is None or report.reasons or report.source in self._kept:
            return
        for overlap in overlaps(signature, self._index, self._kept.get):
            if overlap.is_copy:
                report.add(duplicate_verdict(overlap))
                return
        self._index.add([(report.source, anchors(signature))])
        self._kept[report.source] = signature

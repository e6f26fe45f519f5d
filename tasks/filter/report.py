"""Every model-free measurement and verdict of one file, with no workspace."""

from pathlib import Path

from pydantic import BaseModel

from ...media.decode import decode
from ...media.lookup import HashIndex, anchors
from ...media.proxy import proof_frame
from ...media.signature import MIN_SHARED, shared_share
from ...media.weights import OcrUnavailable
from ...schemas.digest import digest
from ...schemas.errors import VideoError
from ...schemas.measurements import Signature
from ...schemas.settings import Settings
from ...schemas.verdict import Verdict
from ...store.scratch import scratch_folder
from .rules import duplicate_verdict, measured_verdicts, subtitles_verdict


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
        for verdict in measured_verdicts(measured, settings.filter):
            report.add(verdict)
        if settings.filter.reject_subtitles:
            _search_subtitles(report, decoded.proxy, measured.duration_s, settings, frames)
    return report, decoded.signature


def _search_subtitles(
    report: Report, proxy: Path, duration_s: float, settings: Settings, frames: Path | None
) -> None:
    from ...media.ocr import load_ocr
    from ...media.subtitles import find_subtitles

    try:
        evidence = find_subtitles(proxy, duration_s, load_ocr(settings.ocr.model_dir))
    except OcrUnavailable as error:
        report.add(Verdict(check="hard_subtitles", outcome="error", reason=str(error)))
        return
    report.hard_subtitles = evidence.found
    report.add(verdict := subtitles_verdict(evidence))
    if evidence.found and frames:
        frames.mkdir(parents=True, exist_ok=True)
        target = frames / f"{Path(report.source).stem[:60]}-{digest(report.source, length=6)}.jpg"
        target.write_bytes(proof_frame(proxy, verdict.proof["second"], evidence.lines))
        verdict.proof["frame"] = str(target)


class Copies:
    """Marks each file that copies an earlier one, among those that nothing else rejects."""

    def __init__(self) -> None:
        self._index = HashIndex()
        self._kept: dict[str, Signature] = {}

    def check(self, report: Report, signature: Signature | None) -> None:
        if signature is None or report.reasons or report.source in self._kept:
            return
        for other in self._index.candidates(signature):
            if (shared := shared_share(signature, self._kept[other])) >= MIN_SHARED:
                report.add(duplicate_verdict(other, shared))
                return
        self._index.add(report.source, anchors(signature))
        self._kept[report.source] = signature

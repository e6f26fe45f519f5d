"""Puts on a video's record how its work ended."""

import errno
import logging
import os

from ..schemas.errors import Paused, Rejected, UsageError, VideoError
from ..schemas.verdict import Verdict
from ..schemas.video import VideoRecord
from ..store.workspace import DamagedFile

logger = logging.getLogger(__name__)


def enforce(record: VideoRecord, verdicts: list[Verdict]) -> None:
    """Keeps a filter's verdicts, and ends the video unless all of them pass."""
    record.verdicts += verdicts
    if any(verdict.outcome == "reject" for verdict in verdicts):
        raise Rejected(verdicts)
    if error := next((verdict for verdict in verdicts if verdict.outcome == "error"), None):
        raise VideoError(f"{error.check}_error", error.reason)


def as_pause(error: Exception) -> Paused | None:
    """A full disk is no fault of the video, whether Python or ffmpeg met it."""
    if isinstance(error, Paused):
        return error
    if any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT)):
        return Paused("storage", "The disk is full. Make room in the workspace and the temporary folder.")
    return None


def record_outcome(record: VideoRecord, error: Exception | None) -> None:
    """Raises what must stop the whole run."""
    record.notes = list(dict.fromkeys(record.notes))
    error = (error and as_pause(error)) or error
    match error:
        case None:
            record.state, record.stage = "done", None
        case Rejected():
            record.state = "rejected"
            record.verdicts += [verdict for verdict in error.verdicts if verdict not in record.verdicts]
        case Paused():
            record.state, record.cause, record.message = "pending", error.cause, error.message
        case VideoError():
            record.state, record.cause, record.message = "failed", error.cause, error.message
        case DamagedFile():
            record.state, record.cause, record.message = "failed", "damaged_file", str(error)
        case UsageError():
            raise error
        case _:
            logger.debug("Unexpected failure of %s", record.id, exc_info=error)
            record.state, record.cause = "failed", "unexpected"
            record.message = f"{type(error).__name__}: {error}"[:500]

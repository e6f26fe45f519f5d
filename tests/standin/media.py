"""What a medium really holds, read from its bytes."""

import hashlib
import io
import math
from dataclasses import dataclass

import av

from .refusals import invalid

TOKENS_PER_FRAME = 70
TOKENS_PER_AUDIO_S = 32
_SILENCE = 1e-3  # Of full scale: -60 dB.
MIME_TYPES = {
    f"{kind}/{name}"
    for kind, names in {
        "video": "mp4 mpeg mpg mov avi x-flv webm wmv 3gpp",
        "audio": "wav mp3 mpeg aiff aac ogg flac m4a opus webm",
        "image": "png jpeg webp",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True, slots=True)
class SeenMedia:
    """A still image counts as one second of video."""

    duration_s: float
    has_video: bool
    has_audio: bool
    audible: bool
    digest: str
    fps: float = 1.0
    tokens_per_frame: int = TOKENS_PER_FRAME

    @property
    def video_tokens(self):
        return self.tokens_per_frame * max(1, round(self.duration_s * self.fps)) * self.has_video

    @property
    def audio_tokens(self):
        return math.ceil(TOKENS_PER_AUDIO_S * self.duration_s) * self.has_audio


def see(data, mime_type):
    if mime_type not in MIME_TYPES:
        raise invalid(f"Unsupported MIME type: {mime_type}")
    digest = hashlib.sha256(data).hexdigest()
    try:
        with av.open(io.BytesIO(data)) as container:
            if mime_type.startswith("image/"):
                return SeenMedia(1.0, True, False, False, digest)
            has_video = mime_type.startswith("video/")
            has_audio = bool(container.streams.audio)
            if not (container.streams.video if has_video else has_audio) or not container.duration:
                raise invalid("Request contains an invalid argument.")
            audible = has_audio and any(map(_is_audible, container.decode(audio=0)))
            return SeenMedia(container.duration / av.time_base, has_video, has_audio, audible, digest)
    except av.FFmpegError:
        raise invalid("Request contains an invalid argument.") from None


def _is_audible(frame):
    samples = frame.to_ndarray()
    full_scale = 1 if samples.dtype.kind == "f" else 2 ** (8 * samples.itemsize - 1)
    return float(abs(samples).max()) > _SILENCE * full_scale

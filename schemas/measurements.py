"""What is measured on a video without a model. Thresholds are applied later, so a new one needs no decode."""

from pydantic import BaseModel

SAMPLES_PER_S = 4
MIN_COPY_SHARE = 0.7  # Of the longer video, so that an excerpt or a quoted scene is no duplicate.


class SoundTrack(BaseModel):
    """One sound stream of the original, and how its channels become one."""

    index: int  # Among all streams of the file.
    language: str | None = None  # As tagged.
    start_s: float = 0  # When it begins, on the video's clock.
    weights: list[float] | None = None  # One for each channel. None is the usual downmix.


class SoundMix(BaseModel):
    """What the models hear of the original: the sum of these tracks."""

    tracks: list[SoundTrack]
    origin_s: float = 0  # The file's timestamp at which the video's clock is 0.


class Measurements(BaseModel):
    duration_s: float
    width: int  # As displayed.
    height: int
    has_audio: bool  # A track exists.
    silent: bool = False
    audio_tracks: int = 0
    sound: SoundMix | None = None  # None without a track, and in records that release 0.1 wrote.
    motion: float = 1.0  # The share of seconds in which the picture moves.
    cuts_s: list[float] = []
    transitions_s: list[float] = []  # Fades and dissolves, which cuts_s lacks.
    proxy: str = ""  # Workspace path of the 1 fps proxy with sound; its name changes with its content.
    signature: str = ""  # Workspace path of the Signature, which is too bulky for a record.

    @property
    def audible(self) -> bool:
        return self.has_audio and not self.silent


class Signature(BaseModel):
    """What a video looks and sounds like, SAMPLES_PER_S times a second."""

    hashes: list[int]  # 64-bit perceptual hashes; 0 for a blank picture.
    # The same of the picture inside its borders, found in several ways. None from release 0.1.
    borderless: list[list[int]] | None = None
    framed: bool = False  # All of it has a border, which then shapes `hashes`.
    loudness_db: list[int] = []


class Overlap(BaseModel):
    """The footage that a video shares with another."""

    video_id: str  # The other.
    seconds: float
    of_shorter: float  # As a share of the shorter of the two.
    of_longer: float

    @property
    def is_copy(self) -> bool:
        return self.of_longer >= MIN_COPY_SHARE


class TextLine(BaseModel):
    """A line of text in one frame of the proxy. Its edges are shares of the frame's width and height."""

    second: int
    left: float
    top: float
    right: float
    bottom: float
    text: str = ""


class SubtitleEvidence(BaseModel):
    """The place in the picture that looks most like subtitles. docs/filters.md explains the points."""

    points: float = 0
    needed: float
    lines: list[TextLine] = []
    frames_read: int = 0

    @property
    def found(self) -> bool:
        return self.points >= self.needed

"""The one pass over a video, which gives its proxy, cuts, motion and signature."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import ffmpeg
import numpy as np

from ..schemas.errors import VideoError
from ..schemas.measurements import SAMPLES_PER_S, Measurements, Signature, SoundMix
from ..schemas.settings.media import MediaSettings
from .ffmpeg import REPEATABLE, running, safe_input
from .listening import SILENT_DB, choose_sound
from .motion import moving_share
from .picture import scaled
from .probe import Facts, probe
from .proxy import AUDIO_RATE_HZ, PICTURE_CODEC, loudness_db
from .scenes import find_cuts
from .signature import FRAME, signature_of
from .sound import timed_input, write_sound
from .transitions import find_transitions

PROXY_SHORT_SIDE = 480
PROXY_PIXELS = 854 * 480
# Single pixels, not averages: like PySceneDetect's own resize, they keep the size of frame differences.
THUMBNAIL = (96, 54)
SAMPLE = (64, 36)
# When a broadcast changes its sound format, ffmpeg restarts the filters, which pad from zero once more.
DROP_REPEATED_TIMES = r"noise=drop=if(gte(pts+1024\,ld(0))\,0*st(0\,pts+2048)\,1)"
FRAMES_PER_SAMPLE = 4
MIN_DECODED_SHARE = 0.45  # An interlaced frame may come in two packets.


@dataclass(frozen=True)
class Decoded:
    measurements: Measurements
    signature: Signature
    proxy: Path


def decode(path: Path, folder: Path, limits: MediaSettings, language: str | None = None) -> Decoded:
    """Decode `path` once, writing into the scratch `folder`. No more than a few frames are ever in memory."""
    facts = probe(path, limits, language)
    sound = choose_sound(path, facts, limits)
    mixed = None
    if sound and not _is_plain(sound, facts):
        write_sound(path, sound, mixed := folder / "sound.wav", 0, facts.duration_s, limits)
    with running(_outputs(path, facts, limits, sound, mixed), limits.timeout_s, folder) as thumbnails:
        cut_frames = set(find_cuts(_frames(thumbnails, (*THUMBNAIL[::-1], 3))))

    with (folder / "times.txt").open() as times:
        cuts_s, decoded = [], 0
        for decoded, line in enumerate(times, 1):
            if decoded - 1 in cut_frames and 0 < (time_s := round(float(line), 3)) < facts.duration_s:
                cuts_s.append(time_s)
    if decoded < MIN_DECODED_SHARE * facts.frames:
        share = f"{decoded} of its {facts.frames} frames"
        raise VideoError("unreadable", f"The video is damaged: only {share} can be decoded.")

    with (folder / "samples.gray").open("rb") as samples:
        motion = moving_share(_frames(samples, SAMPLE[::-1]), facts.duration_s)
        samples.seek(0)
        transitions_s = find_transitions(_frames(samples, SAMPLE[::-1]), cuts_s)
    proxy = folder / "proxy.mp4"
    has_audio = sound is not None
    loudness = loudness_db(proxy) if has_audio else []
    measurements = Measurements(
        duration_s=facts.duration_s,
        width=facts.width,
        height=facts.height,
        has_audio=has_audio,
        silent=has_audio and max(loudness, default=SILENT_DB) <= SILENT_DB,
        audio_tracks=facts.audio_tracks,
        sound=sound,
        motion=round(motion, 3),
        cuts_s=sorted(set(cuts_s)),
        transitions_s=transitions_s,
    )
    with (folder / "frames.gray").open("rb") as frames:

        def from_the_start() -> Iterator[np.ndarray]:
            frames.seek(0)
            return _frames(frames, FRAME[::-1])

        return Decoded(measurements, signature_of(from_the_start, loudness), proxy)


def proxy_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, PROXY_SHORT_SIDE / min(width, height), math.sqrt(PROXY_PIXELS / (width * height)))
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


def _is_plain(sound: SoundMix, facts: Facts) -> bool:
    """Whether ffmpeg's own downmix of the first track is that sound."""
    track, *others = sound.tracks
    return (
        not others
        and track.weights is None
        and track.index == facts.audio_index
        and facts.audio[0].is_regular
    )


def _outputs(
    path: Path, facts: Facts, limits: MediaSettings, mix: SoundMix | None, mixed: Path | None
) -> Any:
    """Stored replies are keyed by the proxy's bytes, so for an ordinary video this graph must not change."""
    picture = facts.picture
    options = {"max_pixels": limits.max_pixels, **picture.input_options}
    source = timed_input(path, mix, **options) if mix and mixed else safe_input(path, **options)
    # One graph for all the pictures: with one each, ffmpeg can deadlock on a variable frame rate.
    pictures = source[str(facts.video_index)].split()
    seconds = math.ceil(facts.duration_s)
    tracks = [
        scaled(_on_screen(pictures[0], 1), picture, proxy_size(facts.width, facts.height), "bilinear")
        .filter("setsar", 1)
        .filter("tpad", stop=seconds, stop_mode="clone")
        .trim(end_frame=seconds)
    ]
    sound = {}
    if mix:
        tracks.append(safe_input(mixed).audio if mixed else source[str(facts.audio_index)])
        # Silence fills a late start, gaps and an early end, so that sound keeps its true time.
        aligned = f"aresample={AUDIO_RATE_HZ}:ochl=mono:async=1:first_pts=0"
        sound = {
            "af": f"{aligned},apad=whole_dur={facts.duration_s},atrim=end={facts.duration_s}",
            "acodec": "aac",
            "aac_coder": "fast",
            "audio_bitrate": "32k",
            "bsf:a": DROP_REPEATED_TIMES,
        }
    proxy = ffmpeg.output(*tracks, "proxy.mp4", **PICTURE_CODEC, **sound, **REPEATABLE)
    raw = {"format": "rawvideo", "threads": 1, "fps_mode": "passthrough", "flush_packets": 0}
    timed = {"enc_time_base": "1/90000", "stats_enc_pre": "times.txt", "stats_enc_pre_fmt": "{t}"}
    thumbnails = scaled(pictures[1], picture, THUMBNAIL, "neighbor", keep_shape=False)

    def gray(stream: Any, per_s: int) -> Any:
        size = (SAMPLE[0] * 3, SAMPLE[1] * 3)
        small = scaled(_on_screen(stream, per_s), picture, size, "neighbor", keep_shape=False)
        return small.filter("format", "gray")

    samples = gray(pictures[2], SAMPLES_PER_S).filter("scale", *SAMPLE, flags="area")
    # The mean of the half second around each sample, so that fast motion hashes alike wherever a copy starts.
    blended = (
        gray(pictures[3], SAMPLES_PER_S * FRAMES_PER_SAMPLE)
        .filter("tmix", 2 * FRAMES_PER_SAMPLE)
        .filter("select", f"gte(n,{FRAMES_PER_SAMPLE})*not(mod(n,{FRAMES_PER_SAMPLE}))")
        .filter("scale", *FRAME, flags="area")
    )
    return ffmpeg.merge_outputs(
        proxy,
        thumbnails.output("pipe:", pix_fmt="bgr24", **timed, **raw),
        samples.output("samples.gray", **raw),
        blended.output("frames.gray", **raw),
    )


def _on_screen(picture: Any, per_s: int) -> Any:
    """Rounding up gives the frame that is on screen at each tick, and never a later one."""
    return picture.filter("fps", per_s, start_time=0, round="up")


def _frames(stream: IO[bytes], shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    size = math.prod(shape)
    while block := stream.read(size * 32):
        yield from np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, *shape)

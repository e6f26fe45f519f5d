"""The transcript and the sound log, from the sound alone."""

from collections import Counter
from collections.abc import Awaitable, Sequence
from itertools import pairwise

from ...schemas.replies import SoundsReply, TimedText, TranscriptReply
from ...schemas.requests import Media
from ...schemas.script import Event, Line, Sound, Span, Transcript
from ...schemas.times import clock, parse_time
from ..job import Job, together
from .degenerate import sound_faults, transcript_faults
from .windows import windows, with_overlap

# Models round times, so a time this far past the recording is trimmed rather than paid for again.
SLACK_S = 1.0
# What goes on to the very end is often given a little more.
END_SLACK_S = 3.0
SHORTEST_S = 0.2


async def transcribe(job: Job) -> Transcript:
    async def hear(window: Span) -> tuple[TranscriptReply, Span]:
        clip = with_overlap(window, job.measured.duration_s)
        sound = job.media("audio", clip.start_s, clip.end_s)

        def ask(voiced_s: float) -> Awaitable[TranscriptReply]:
            return job.ask(
                "hear",
                "script/transcript",
                TranscriptReply,
                {"duration_s": clip.duration_s},
                shared=[sound],
                max_output_tokens=500 + round(50 * clip.duration_s),
                check=lambda reply: (
                    timing_faults(reply.lines, clip.duration_s)
                    or transcript_faults(reply.lines, voiced_s, clip.duration_s)
                ),
                blemishes=lambda reply: order_faults(reply.lines),
            )

        reply = await ask(0)
        if not reply.lines:
            # Only now is the speech detector worth its CPU. The first reply is replayed, not paid again.
            reply = await ask(await job.runtime.on_cpu(_speech_s, job, sound))
        return reply, clip

    parts = _audible_windows(job)
    lines: list[Line] = []
    languages: Counter[str] = Counter()
    for window, (reply, clip) in zip(parts, await together(map(hear, parts)), strict=True):
        # Windows time a line at their common edge differently, so go by what the last one kept.
        heard_until_s = max([window.start_s - 1, *(line.end_s for line in lines)]) if window.start_s else 0
        for event in _placed(reply.lines, clip):
            if (event.start_s + event.end_s) / 2 >= heard_until_s and event.start_s < window.end_s:
                lines.append(Line(**{**dict(event), "id": f"L{len(lines) + 1}"}))
        if reply.language:
            languages[reply.language.lower()] += len(reply.lines)
    return Transcript(language=languages.most_common(1)[0][0] if lines and languages else None, lines=lines)


async def log_sounds(job: Job) -> list[Sound]:
    async def hear(window: Span) -> list[Event]:
        reply = await job.ask(
            "hear",
            "script/sounds",
            SoundsReply,
            {"duration_s": window.duration_s},
            shared=[job.media("audio", window.start_s, window.end_s)],
            max_output_tokens=500 + round(25 * window.duration_s),
            check=lambda reply: (
                timing_faults(reply.sounds, window.duration_s)
                or sound_faults(reply.sounds, window.duration_s)
            ),
        )
        return _placed(reply.sounds, window)

    events = (event for heard in await together(map(hear, _audible_windows(job))) for event in heard)
    return [Sound(**{**dict(event), "id": f"S{number}"}) for number, event in enumerate(events, 1)]


def timing_faults(entries: Sequence[TimedText], duration_s: float) -> list[str]:
    faults = []
    for number, entry in enumerate(entries, 1):
        try:
            start_s, end_s = parse_time(entry.start), parse_time(entry.end)
        except ValueError as error:
            faults.append(f"Entry {number}: {error}.")
            continue
        if not entry.text.strip():
            faults.append(f"Entry {number} has no text.")
        if end_s < start_s:
            faults.append(f"Entry {number} ends at {entry.end}, before its start at {entry.start}.")
        if start_s > duration_s + SLACK_S or end_s > duration_s + END_SLACK_S:
            faults.append(f"Entry {number} runs to {entry.end}, past the end at {clock(duration_s, 1)}.")
    return faults


def order_faults(lines: Sequence[TimedText]) -> list[str]:
    """A line out of order may be mistimed. Lines that overlap come in either order, and sounds in any."""
    try:
        return [
            f"Entry {number} ends at {line.end}, before the entry above it starts."
            for number, (above, line) in enumerate(pairwise(lines), 2)
            if parse_time(line.end) < parse_time(above.start)
        ]
    except ValueError:  # `timing_faults` names it.
        return []


def _speech_s(job: Job, sound: Media) -> float:
    from ...media.clips import cut_clip  # PyAV loads slowly, and imported scripts need no media.
    from ...media.listening import speech_s
    from ...media.proxy import audio_samples

    with job.workspace.local_copy(sound.path) as proxy:
        return speech_s(audio_samples(cut_clip(proxy, sound.kind, sound.start_s, sound.end_s)[0]))


def _audible_windows(job: Job) -> list[Span]:
    """None for silence, in which models invent speech."""
    return windows(job.measured.duration_s, job.settings.script.window_s) if job.measured.audible else []


def _placed(entries: Sequence[TimedText], clip: Span) -> list[Event]:
    """On the video's clock, in order, inside the clip, and never of zero length."""
    events = []
    for entry in entries:
        start_s = max(clip.start_s, min(clip.start_s + parse_time(entry.start), clip.end_s - SHORTEST_S))
        end_s = max(clip.start_s + parse_time(entry.end), start_s + SHORTEST_S)
        text = " ".join(entry.text.split())
        events.append(
            Event(id="", start_s=round(start_s, 2), end_s=min(round(end_s, 2), clip.end_s), text=text)
        )
    return sorted(events, key=lambda event: event.start_s)

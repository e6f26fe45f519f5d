"""Scripts for people to read: Markdown and WebVTT."""

import html
import re

from ..schemas.script import Event, Line, Script
from ..schemas.times import clock


def as_markdown(script: Script, title: str) -> str:
    rows = [f"# {_inert(title)}", "", *(f"{_inert(part)}\n" for part in script.summary.split("\n\n") if part)]
    if script.entities:
        rows += ["## Entities", ""]
        rows += [f"- **{_inert(e.name)}** ({e.kind}): {_inert(e.description)}" for e in script.entities]
        rows.append("")
    for segment in script.segments:
        rows += [f"## {clock(segment.start_s)} to {clock(segment.end_s)}", ""]
        for heading, events in (("Heard", script.heard_in(segment)), ("Seen", script.seen_in(segment))):
            if events:
                rows += [
                    f"**{heading}**",
                    "",
                    *(f"- `{e.id} {clock(e.start_s)}` {_entry(e)}" for e in events),
                    "",
                ]
    return "\n".join(rows)


def as_webvtt(script: Script) -> str:
    """Captions: lines with their speakers, and sounds in brackets."""
    cues = ["WEBVTT"]
    for event in sorted([*script.lines, *script.sounds], key=lambda event: event.start_s):
        text = _cue_text(event.text)
        shown = f"<v {_cue_text(event.speaker)}>{text}" if isinstance(event, Line) else f"[{text}]"
        cues.append(f"{event.id}\n{_cue_time(event.start_s)} --> {_cue_time(event.end_s)}\n{shown}")
    return "\n\n".join(cues) + "\n"


def _entry(event: Event) -> str:
    if isinstance(event, Line):
        return (
            f"{_inert(event.speaker)}{' (off screen)' * (event.on_screen is False)}: “{_inert(event.text)}”"
        )
    return f"*{_inert(event.text)}*" if event.modality == "audio" else _inert(event.text)


def _inert(text: str) -> str:
    """One line in which no markup, link or tag takes effect."""
    return re.sub(r"([\\`*_\[\]#|~])", r"\\\1", _cue_text(text))


def _cue_text(text: str) -> str:
    return html.escape(" ".join(text.split()), quote=False)


def _cue_time(seconds: float) -> str:
    hours, rest = divmod(round(seconds, 3), 3600)
    return f"{int(hours):02d}:{clock(rest, 3)}"

"""Reads SRT and WebVTT."""

import html
import re
from typing import NamedTuple

from ..schemas.times import parse_time

_TIMING = re.compile(r"\s*(\d[\d:.,]*)\s*-{1,2}>\s*(\d[\d:.,]*)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_VOICE = re.compile(r"<v(?:\.[\w.]{1,80})? ([^<>]{1,80})>")
_WORD_TIME = re.compile(r"<\d[\d:]{3,10}\.\d{3}>")


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str
    speaker: str | None = None


def read_cues(text: str) -> list[Cue]:
    """The cues that hold text, in time order and without markup. Raises ValueError naming a bad line."""
    # Automatic captions, known by their word times, roll: each cue repeats the line before it.
    rolls = bool(_WORD_TIME.search(text))
    cues: list[Cue] = []
    last_line = None
    for start_s, end_s, body in _blocks(text):
        lines = [line for raw in body if (line := " ".join(html.unescape(_MARKUP.sub("", raw)).split()))]
        fresh = lines[1:] if rolls and lines[:1] == [last_line] else lines
        last_line = lines[-1] if lines else None
        if fresh:
            voice = _VOICE.search(" ".join(body))
            cues.append(Cue(start_s, end_s, " ".join(fresh), voice[1].strip() if voice else None))
    return sorted(cues, key=lambda cue: cue.start_s)


def _blocks(text: str) -> list[tuple[float, float, list[str]]]:
    blocks: list[tuple[float, float, list[str]]] = []
    body: list[str] | None = None
    for number, line in enumerate(text.splitlines(), 1):
        if timing := _TIMING.match(line):
            try:
                start_s, end_s = parse_time(timing[1]), parse_time(timing[2])
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
            if end_s < start_s:
                raise ValueError(f"line {number}: the cue ends before it starts")
            if body and body[-1].strip().isdigit():  # This cue's number, with no empty line before it.
                body.pop()
            blocks.append((start_s, end_s, body := []))
        elif body is not None and line.strip():
            body.append(line)
        elif body:
            body = None
    return blocks

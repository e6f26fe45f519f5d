"""Reads SRT and WebVTT."""

import html
import re
from typing import NamedTuple

from ..schemas.times import parse_time
from .tables import OnFault

_TIMING = re.compile(r"\s*(\d[\d:.,]*)\s*-{1,2}>\s*(\d[\d:.,]*)")
_MARKUP = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_VOICE = re.compile(r"<v(?:\.[\w.]{1,80})? ([^<>]{1,80})>")
_WORD_TIME = re.compile(r"<\d[\d:]{3,10}\.\d{3}>")


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str
    speaker: str | None = None


def read_cues(text: str, *, on_fault: OnFault | None = None) -> list[Cue]:
    """The cues that hold text, in time order and without markup.

    A cue with wrong times raises ValueError naming the line, unless `on_fault(line, why)` takes it.
    """
    # Automatic captions, known by their word times, roll: each cue repeats the line before it.
    rolls = bool(_WORD_TIME.search(text))
    cues: list[Cue] = []
    last_line = None
    for start_s, end_s, body in _blocks(text, on_fault or _refuse):
        lines = [line for raw in body if (line := " ".join(html.unescape(_MARKUP.sub("", raw)).split()))]
        fresh = lines[1:] if rolls and lines[:1] == [last_line] else lines
        last_line = lines[-1] if lines else None
        if fresh:
            voice = _VOICE.search(" ".join(body))
            cues.append(Cue(start_s, end_s, " ".join(fresh), voice[1].strip() if voice else None))
    return sorted(cues, key=lambda cue: cue.start_s)


def _refuse(line: int, why: str) -> None:
    raise ValueError(f"line {line}: {why}")


def _blocks(text: str, on_fault: OnFault) -> list[tuple[float, float, list[str]]]:
    blocks: list[tuple[float, float, list[str]]] = []
    body: list[str] | None = None
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if _TIMING.match(line) or ("-->" in line and line.strip()[0] in "-0123456789"):
            if body and body[-1].strip().isdigit():  # This cue's number, with no empty line before it.
                body.pop()
            try:
                blocks.append((*_times(line), body := []))
            except ValueError as error:
                body = None
                on_fault(number, str(error))
        elif body is not None and line.strip():
            body.append(line)
        elif body:
            body = None
    return blocks


def _times(line: str) -> tuple[float, float]:
    if not (timing := _TIMING.match(line)):
        raise ValueError(f"{line.strip()[:40]!r} is not START --> END")
    start_s, end_s = parse_time(timing[1]), parse_time(timing[2])
    if end_s < start_s:
        raise ValueError("the cue ends before it starts")
    return start_s, end_s

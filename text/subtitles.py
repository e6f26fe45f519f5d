"""Reads subtitles as tools really write them: SRT, WebVTT and SBV here, ASS and TTML through pysubs2.

The libraries for SRT and WebVTT keep the repeats of rolling captions and lose all voices but the first.
"""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..schemas.times import parse_time
from .tables import FENCE, OnFault
from .words import UNSPACED

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".sbv", ".ass", ".ssa", ".ttml", ".dfxp")
BRIDGE_S = 0.05  # YouTube holds each finished line for 10 ms in a cue of its own.
ADJACENT_S = 0.2

_STAMP = r"\d{1,9}(?:[:.,] ?\d{1,9}){1,3}"
_TIMING = re.compile(
    rf"(?:\d{{1,9}} +)?\[?({_STAMP}) *(?:[-–—] ?-{{0,2}} ?>|→) *({_STAMP})\]?((?: .*)?)"
    r"|(\d+:\d\d:\d\d\.\d{3}),(\d+:\d\d:\d\d\.\d{3})()"
)
_BROKEN_TIMING = re.compile(
    r"[-\d][^>]{0,40}-->|.{0,40}--> *\d+:\d\d|\d+:\d\d:\d\d[,.]\d+ .{1,4} \d+:\d\d:\d\d"
)
_FULL_WIDTH = str.maketrans("：，．－＞\t\xa0", ":,.->  ")
_CUE_SETTING = re.compile(r"\s(?:align|line|position|size|vertical|region|[XY][12]):\S+")
_NOT_TEXT = re.compile(r"(?:NOTE|STYLE|REGION|WEBVTT)(?:\s|$)")
_MARKUP = re.compile(
    r"(?i)<r[tp]>[^<>]{0,200}|</?(?:[biuscvp]|font|span|ruby|r[tp]|lang|em|strong)(?:[. ][^<>]{0,200})?>"
    r"|<\d[\d:]{3,10}[.,]\d{3}>|\{(?:\\|[ycfsp]:)[^{}]{0,200}\}|\{/?[biu]\}"
)
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_LINE_BREAK = re.compile(r"(?i:<br ?/?>)|\\N")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})? ([^<>]{1,80})>|</v>|^\[?((?i:speaker)[ _]\d+)\]?: ")
_TURN = re.compile(r"(?:[-–—]|>>+) ?(?=[^\d\s-])|[-–—] ")
_UNSPACED_JOINT = re.compile(f"(?<=[{UNSPACED}，。、！？])\n(?=[{UNSPACED}])")


class Cue(NamedTuple):
    start_s: float
    end_s: float
    text: str
    speaker: str | None = None


class _Line(NamedTuple):
    text: str
    speaker: str | None


class _Block(NamedTuple):
    start_s: float
    end_s: float
    written: str  # With its markup.
    lines: list[_Line]


def read_cues(text: str, *, on_fault: OnFault | None = None) -> list[Cue]:
    """What is said, once, in time order and without markup. A cue with two speakers becomes two.

    A cue with wrong times raises ValueError naming the line, unless `on_fault(line, why)` takes it.
    """
    if re.match(r"\W*(?:Script Info\]|\?xml|tt[\s:])", text):
        blocks = _library_blocks(text)
    else:
        blocks = _timed_blocks(text, on_fault or _refuse)
    # Streams that are cut into segments, and layered styles, hold one cue several times.
    distinct = {(block.start_s, block.end_s, *block.lines): block for block in blocks}
    ordered = sorted(distinct.values(), key=lambda block: block.start_s)
    return [cue for block in _unrolled(_without_redraws(ordered)) for cue in _turns(block)]


def _refuse(line: int, why: str) -> None:
    raise ValueError(f"line {line}: {why}")


def _library_blocks(text: str) -> list[_Block]:
    from pysubs2 import SSAFile

    try:
        events = SSAFile.from_string(text.lstrip("\ufeff \n")).get_text_events()
    except Exception as error:  # It passes on whatever its parsers raise.
        raise ValueError(f"it cannot be read as ASS or TTML ({error!s:.80})") from None
    return [
        _Block(event.start / 1000, event.end / 1000, event.text, _lines(event.plaintext, event.name or None))
        for event in events
        if 0 <= event.start <= event.end
    ]


def _timed_blocks(text: str, on_fault: OnFault) -> Iterator[_Block]:
    rows = [row.strip() for row in re.split(r"\r{0,3}\n|\r", _INVISIBLE.sub("", text))]
    numbers = range(1, len(rows) + 1)
    if not any(above and below for above, below in pairwise(rows)):  # Each line ending was doubled.
        first = next((n for n, row in enumerate(rows) if row), 0)
        if not any(rows[first + 1 :: 2]):
            rows, numbers = rows[first::2], numbers[first::2]
    timings = [
        (n, spelt)
        for n, row in enumerate(rows)
        if _TIMING.fullmatch(spelt := row.translate(_FULL_WIDTH)) or _BROKEN_TIMING.match(spelt)
    ]
    is_numbered = bool(timings) and any(row.isdecimal() for row in rows[: timings[0][0]][-2:])
    for (n, timing), (end, _) in pairwise([*timings, (len(rows), "")]):
        try:
            start_s, end_s, inline = _times(timing)
        except ValueError as error:
            on_fault(numbers[n], str(error))
            continue
        number = next(
            (int(row) for row in rows[max(0, n - 2) : n][::-1] if re.fullmatch(r"\d{1,9}", row)), -2
        )
        body = _without_next_id(rows[n + 1 : end], number + 1, is_numbered, is_last=end == len(rows))
        first, *later = "\n".join(row for row in body if not row.startswith(FENCE)).split("\n\n")
        is_webvtt = "," not in timing.partition(">")[0]
        if first.startswith("\n") or not first:
            first, later = "", [first, *later]
        kept = (part for part in later if not (is_webvtt and _NOT_TEXT.match(part.strip())))
        written = "\n".join([inline, first, *kept])
        yield _Block(start_s, end_s, written.strip(), _lines(written, None))


def _without_next_id(body: list[str], next_number: int, is_numbered: bool, *, is_last: bool) -> list[str]:
    """The line above a timing is that cue's id, if it is a number or stands alone."""
    filled = [n for n, row in enumerate(body) if row]
    if not filled:
        return body
    last = filled[-1]
    stands_alone = last > 0 and not body[last - 1]
    if last == len(body) - 1 and not is_last:
        is_id = stands_alone or (is_numbered and body[last].isdecimal())
    else:
        is_id = stands_alone and body[last] == str(next_number)
    return body[:last] if is_id else body


def _times(line: str) -> tuple[float, float, str]:
    """The start, the end, and any text on the same line."""
    if not (timing := _TIMING.fullmatch(line)):
        raise ValueError(f"{line[:40]!r} is not START --> END")
    start, end, rest = (part for part in timing.groups() if part is not None)
    start_s, end_s = _seconds(start), _seconds(end)
    if end_s < start_s:
        raise ValueError("the cue ends before it starts")
    return start_s, end_s, _CUE_SETTING.sub("", rest).strip()


def _seconds(stamp: str) -> float:
    """Three digits at the end are milliseconds, whatever stands before them."""
    *clock, last = re.split(r"[:.,] ?", stamp)
    if len(last) == 3 or (last == "1000" and "," in stamp):  # Some tools round up to ,1000.
        return round(parse_time(":".join(clock)) + int(last) / 1000, 3)
    if len(clock) == 3 and stamp.count(":") == 3:
        raise ValueError(f"{stamp} may end in frames or in hundredths; write HH:MM:SS,mmm")
    return parse_time(stamp.replace(" ", ""))


def _lines(written: str, speaker: str | None) -> list[_Line]:
    lines = []
    for row in _LINE_BREAK.sub("\n", written).replace("\\h", " ").split("\n"):
        pieces = _VOICE.split(row)
        for n in range(0, len(pieces), 3):
            if n:
                speaker = html.unescape(pieces[n - 2] or pieces[n - 1] or "").strip() or None
            if text := " ".join(_INVISIBLE.sub("", html.unescape(_MARKUP.sub("", pieces[n]))).split()):
                lines.append(_Line(text, speaker))
    return lines


def _without_redraws(blocks: list[_Block]) -> list[_Block]:
    """Joins cues that only move a highlight along one line, or add a word to it."""

    def grows(before: _Block, block: _Block) -> bool:
        old, new = (" ".join(line.text for line in each.lines) for each in (before, block))
        return (
            bool(old)
            and len(new) > len(old)
            and new.startswith(old)
            and len(block.lines) <= len(before.lines)
        )

    pairs = list(pairwise(blocks))
    growing = sum(grows(*pair) for pair in pairs) >= max(2, len(pairs) / 3)
    joined = blocks[:1]
    for before, block in pairs:
        highlighted = block.lines == before.lines and block.written != before.written
        is_bridge = block.end_s - block.start_s <= BRIDGE_S and "<u>" not in before.written + block.written
        adjacent = block.start_s - before.end_s <= ADJACENT_S
        if adjacent and ((highlighted and not is_bridge) or (growing and grows(before, block))):
            joined[-1] = block._replace(start_s=joined[-1].start_s, end_s=max(block.end_s, before.end_s))
        else:
            joined.append(block)
    return joined


def _unrolled(blocks: list[_Block]) -> list[_Block]:
    """In rolling captions each cue begins with the last lines of the one before."""
    repeated = [0, *(_repeated_lines(before.lines, block.lines) for before, block in pairwise(blocks))]
    counted = list(zip(blocks, repeated, strict=False))
    bridged = any(count and block.end_s - block.start_s <= BRIDGE_S for block, count in counted)
    scrolling = sum(0 < count < len(block.lines) for block, count in counted)
    several = sum(len(block.lines) > 1 for block in blocks)
    timed_words = any(re.search(r"<[\d:.]{9,13}>", block.written) for block in blocks)
    if not (scrolling >= max(1 if bridged or timed_words else 2, several / 2) or (bridged and not several)):
        return blocks
    fresh = []
    for block, count in counted:
        # Between bridges, a cue's last line is always new, even if the same words are said again.
        if bridged and block.end_s - block.start_s > BRIDGE_S:
            count = min(count, max(0, len(block.lines) - 1))
        fresh.append(block._replace(lines=block.lines[count:]))
    return fresh


def _repeated_lines(before: list[_Line], lines: list[_Line]) -> int:
    return next((n for n in range(min(len(before), len(lines), 4), 0, -1) if before[-n:] == lines[:n]), 0)


def _turns(block: _Block) -> Iterator[Cue]:
    """A new voice, or a dash or `>>` before a line, begins another speaker's turn."""
    turns: list[tuple[str | None, list[str]]] = []
    for text, speaker in block.lines:
        mark = _TURN.match(text)
        if mark or not turns or turns[-1][0] != speaker:
            turns.append((speaker, []))
        turns[-1][1].append(text[mark.end() :] if mark else text)
    for speaker, texts in turns:
        text = _UNSPACED_JOINT.sub("", "\n".join(texts)).replace("\n", " ")
        yield Cue(block.start_s, block.end_s, text, speaker)

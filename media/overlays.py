"""Finds blocks of text that come and go over the picture, and how long each stays."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from .ocr import Box

# Subtitling guides allow a line 7 s at most. What stays longer is a logo, a banner or a headline.
MAX_STAY_S = 8
SAME_STROKES = 0.62
MAX_LINES = 4  # Two languages, with two lines each.
MAX_LINES_IN_FRAME = 24
FLAT_SHARE = 0.95

Frames = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class Block:
    """Lines that are stacked and aligned, and the seconds in which they are on screen."""

    second: int
    lines: tuple[Box, ...]
    stay: range
    companions: int  # Other lines that come and go with it.
    siblings: int  # Other lines of its size and alignment, as in a list. Centred ones only if passing.

    @property
    def box(self) -> Box:
        return reduce(Box.joined, self.lines)

    @property
    def line_height(self) -> float:
        return float(np.mean([line.height for line in self.lines]))


def passing_blocks(pieces: Iterable[Box], second: int, frames: Frames, seconds: int) -> Iterator[Block]:
    """The blocks in one frame, without the text that is fixed."""
    lines = sorted(_lines(pieces), key=lambda line: line.top)[-MAX_LINES_IN_FRAME:]
    stays = {line: _stay(line, second, frames, seconds) for line in lines}
    passing = [line for line in lines if len(stays[line]) <= min(MAX_STAY_S, seconds - 1)]
    stacks: list[list[Box]] = []
    for line in passing:
        above = next((stack for stack in stacks if _continues(stack[-1], line)), None)
        if above is None:
            stacks.append([line])
        else:
            above.append(line)
    for stack in stacks:
        if len(stack) <= MAX_LINES:
            stay = min((stays[line] for line in stack), key=len)
            others = [line for line in passing if line not in stack]
            companions = sum(stays[line] == stay for line in others)
            siblings = sum(
                alike(line.height, stack[0].height)
                and (aligned(line, stack[0]) if line in others else _flush(line, stack[0]))
                for line in lines
                if line not in stack
            )
            yield Block(second, tuple(stack), stay, companions, siblings)


def aligned(first: Box, second: Box, slack: float | None = None) -> bool:
    slack = slack or 0.8 * min(first.height, second.height)
    return abs(first.centre - second.centre) <= slack or abs(first.left - second.left) <= slack / 2


def alike(first_height: float, second_height: float) -> bool:
    """A box grows by a third when its line has letters such as `g` and `l`."""
    return max(first_height, second_height) <= 1.5 * min(first_height, second_height)


def is_card(frame: np.ndarray, pieces: Iterable[Box]) -> bool:
    """Whether there is nothing but text on a plain or shaded ground."""
    small = cv2.resize(frame[..., 1], None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    busy = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 5
    for box in pieces:
        busy[
            max(0, box.top // 8 - 2) : box.bottom // 8 + 3, max(0, box.left // 8 - 2) : box.right // 8 + 3
        ] = False
    return bool(1 - busy.mean() >= FLAT_SHARE)


def _lines(pieces: Iterable[Box]) -> list[Box]:
    """The detector splits a line at wide spaces."""
    lines: list[Box] = []
    for piece in sorted(pieces, key=lambda box: box.left):
        for number, line in enumerate(lines):
            level = abs(line.middle - piece.middle) < 0.35 * line.height and alike(line.height, piece.height)
            if level and piece.left - line.right < line.height:
                lines[number] = line.joined(piece)
                break
        else:
            lines.append(piece)
    return lines


def _flush(first: Box, second: Box) -> bool:
    return abs(first.left - second.left) <= 0.4 * first.height


def _continues(above: Box, line: Box) -> bool:
    return line.top - above.bottom < 0.8 * min(above.height, line.height) and aligned(above, line)


def _stay(line: Box, second: int, frames: Frames, seconds: int) -> range:
    """The seconds around `second` that show the same strokes in the same pixels. No model is needed."""
    margin = line.height // 5  # It leaves out the edges of a box behind the text.
    inner = Box(line.left, line.top + margin, line.right, line.bottom - margin)
    strokes = _strokes(inner.crop(frames(second)))

    def shown(other: int) -> bool:
        if not 0 <= other < seconds:
            return False
        return bool(np.vdot(strokes, _strokes(inner.crop(frames(other)))) >= SAME_STROKES)

    first = last = second
    while last - first < MAX_STAY_S and shown(last + 1):
        last += 1
    while last - first < MAX_STAY_S and shown(first - 1):
        first -= 1
    return range(first, last + 1)


def _strokes(patch: np.ndarray) -> np.ndarray:
    """Upright edges, scaled to length one, so that neither brightness nor a smooth ground counts."""
    edges = cv2.Sobel(cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY), cv2.CV_32F, 1, 0)
    return edges / max(float(np.linalg.norm(edges)), 1)

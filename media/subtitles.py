"""Finds burned-in subtitles: lines of speech that keep their place and change every few seconds.

A few frames that look as if they hold text are searched. Each block that could be a subtitle leads to the
seconds just before and after it, and the search ends as soon as one place has gathered enough points.
"""

import math
from collections import deque
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ..schemas.measurements import SubtitleEvidence, TextLine
from .ocr import Box, Ocr, Reading
from .overlays import Block, aligned, alike, is_card, passing_blocks
from .proxy import video_frames
from .wording import Wording, is_headline_or_chat, is_legible, same_words, wording

MAX_GLANCES = 60
FOLLOW_UPS = 8
SHORT_CLIP_S = 15
POINTS = {Wording.SENTENCE: 1.0, Wording.TERSE: 0.5}
MAX_LINGERING_TERSE = 2  # A word that stays for seconds is a label, unless sentences stand beside it.
PAUSE_S, PAUSE_NEAR_BOTTOM_S = 2, 5
FOLLOWING_BONUS = 1.5  # Speech goes on, so lines follow each other. Captions stand alone.


class Place(Enum):
    """The value is the points that prove subtitles there; a short clip needs three quarters of them."""

    USUAL = 3.0  # Centred near the bottom, or anywhere in an upright video.
    RARE = 4.0  # Centred near the top, or off centre near the bottom.
    UNLIKELY = 6.0  # In the middle of a wide picture, where titles go.


@dataclass(frozen=True)
class Showing:
    block: Block
    place: Place
    readings: tuple[Reading, ...]
    wording: Wording

    @property
    def points(self) -> float:
        # What is seen for one second only may be scrolling, or part of the scene.
        return POINTS[self.wording if len(self.block.stay) > 1 else Wording.TERSE]


def find_subtitles(proxy: Path, duration_s: float, ocr: Ocr) -> SubtitleEvidence:
    seconds = math.ceil(duration_s)

    @lru_cache(maxsize=20)
    def frames(second: int) -> np.ndarray:
        return next(video_frames(proxy, [second])).to_ndarray(format="bgr24")

    scouts = _scouts(proxy, seconds)
    leads: deque[tuple[int, Block]] = deque()
    follow_ups = FOLLOW_UPS + len(scouts) // 2
    searched: set[int] = set()
    showings: list[Showing] = []
    best = SubtitleEvidence(needed=_needed(Place.USUAL, duration_s))
    while not best.found and (scouts or (leads and follow_ups)):
        following = bool(leads and follow_ups)
        second, lead = leads.popleft() if following else (scouts.pop(0), None)
        known = lead and any(second in s.block.stay and _same_place(lead, s.block) for s in showings)
        if known or second in searched or not 0 <= second < seconds:
            continue
        follow_ups -= following
        searched.add(second)
        frame = frames(second)
        pieces = ocr.detect(frame)
        for block in passing_blocks(pieces, second, frames, seconds):
            showing = _showing(block, frame, pieces, ocr)
            if showing is None or any(_repeats(showing, earlier) for earlier in showings):
                continue
            showings.append(showing)
            after, before = block.stay.stop, block.stay.start - 1
            leads.extendleft((near, block) for near in (before, after))
            leads.extend((far, block) for far in (after + 2, before - 2, after + 4, before - 4))
            evidence = _evidence(showing, showings, frame.shape[:2], duration_s)
            best = max(best, evidence, key=lambda found: found.points / found.needed)
    return best.model_copy(update={"frames_read": len(searched)})


def _scouts(proxy: Path, seconds: int) -> list[int]:
    """From each stretch of the video the second that looks most as if text has come up, likeliest first."""
    glances = np.unique(np.linspace(0, seconds - 1, min(seconds, MAX_GLANCES)).round().astype(int))
    rows = np.array(
        [_stroke_rows(frame.to_ndarray()[: frame.height]) for frame in video_frames(proxy, glances)]
    )
    novelty = (rows - np.quantile(rows, 0.2, axis=0)).max(axis=1)
    stretches = np.array_split(np.arange(len(glances)), min(seconds, max(3, round(math.log2(seconds)))))
    chosen = [stretch[novelty[stretch].argmax()] for stretch in stretches]
    return [int(glances[n]) for n in sorted(chosen, key=lambda n: -novelty[n])]


def _stroke_rows(luma: np.ndarray) -> np.ndarray:
    """For each row, how much denser its upright edges are than those of the rows around it."""
    margin = luma.shape[1] // 4
    middle = luma[::2, margin : luma.shape[1] - margin]
    edges = np.minimum(cv2.absdiff(middle[:, 1:], middle[:, :-1]), 48).mean(axis=1, dtype=np.float32)
    near, wide = (cv2.blur(edges[:, None], (1, max(1, len(edges) // part)))[:, 0] for part in (40, 5))
    return np.maximum(near - wide, 0)


def _showing(block: Block, frame: np.ndarray, pieces: list[Box], ocr: Ocr) -> Showing | None:
    """The block as a possible subtitle. Its words are read only if its place and shape allow that."""
    place = _place(block, frame, pieces)
    if place is None:
        return None
    readings = tuple(ocr.read(line.crop(frame)) for line in block.lines)
    kind = wording(readings)
    if kind is Wording.LABEL:
        return None
    centred = _centred(block, frame)
    if (place is Place.UNLIKELY or not centred) and (kind is Wording.TERSE or is_headline_or_chat(readings)):
        return None
    return Showing(block, place, readings, kind)


def _centred(block: Block, frame: np.ndarray) -> bool:
    return abs(block.box.centre - frame.shape[1] / 2) <= max(0.045 * frame.shape[1], 0.6 * block.line_height)


def _place(block: Block, frame: np.ndarray, pieces: list[Box]) -> Place | None:
    height, width = frame.shape[:2]
    box = block.box
    ticker = len(block.stay) == 1 and (box.left < 0.004 * width or box.right > 0.996 * width)
    misshapen = (
        not 0.027 < block.line_height / min(width, height) < 0.17 or box.width < 1.5 * block.line_height
    )
    if ticker or misshapen or block.siblings >= 2:
        return None
    low, high = _is_low(box, height), box.top < 0.2 * height
    # A slide's lines change together, and a title card has its words in the middle of a plain ground.
    if block.companions >= 2 and not low:
        return None
    alone_on_top = high and not block.companions and len(pieces) - len(block.lines) < 2
    if is_card(frame, pieces) and (block.companions >= 2 or not (low or alone_on_top)):
        return None
    if not _centred(block, frame):
        long = box.width > min(0.25 * width, 6.5 * block.line_height)
        return Place.RARE if low and long and len(block.lines) + block.siblings <= 2 else None
    if low or width < 1.1 * height:
        return Place.USUAL
    return Place.RARE if high else Place.UNLIKELY


def _is_low(box: Box, height: int) -> bool:
    return box.bottom > 0.72 * height


def _same_place(first: Block, second: Block) -> bool:
    ours, theirs = first.box, second.box
    slack = 0.6 * min(first.line_height, second.line_height)
    # A second line grows a subtitle upwards, downwards or both ways.
    level = min(
        abs(ours.bottom - theirs.bottom), abs(ours.top - theirs.top), abs(ours.middle - theirs.middle)
    )
    return (
        level <= slack and alike(first.line_height, second.line_height) and aligned(ours, theirs, 2 * slack)
    )


def _repeats(showing: Showing, earlier: Showing) -> bool:
    ours, theirs = showing.block, earlier.block
    if same_words(showing.readings, earlier.readings):
        return True
    unread = not any(map(is_legible, showing.readings)) or not any(map(is_legible, earlier.readings))
    same_width = abs(ours.box.width - theirs.box.width) < 0.3 * ours.line_height
    return _same_place(ours, theirs) and (ours.second in theirs.stay or (unread and same_width))


def _needed(place: Place, duration_s: float) -> float:
    return round(place.value * (0.75 if duration_s <= SHORT_CLIP_S else 1), 2)


def _evidence(
    latest: Showing, showings: list[Showing], shape: tuple[int, ...], duration_s: float
) -> SubtitleEvidence:
    """All that was shown in the place of the latest showing."""
    there = [showing for showing in showings if _same_place(latest.block, showing.block)]
    height, width = shape
    pause_s = PAUSE_NEAR_BOTTOM_S if _is_low(latest.block.box, height) else PAUSE_S
    lingering = [s for s in there if s.wording is Wording.TERSE and len(s.block.stay) > 1]

    def follows(ours: range, theirs: range) -> bool:
        return max(ours.start - theirs.stop, theirs.start - ours.stop) <= pause_s

    points = 0.0
    for showing in (s for s in there if s not in lingering[MAX_LINGERING_TERSE:]):
        linked = any(follows(showing.block.stay, other.block.stay) for other in there if other is not showing)
        points += showing.points * (FOLLOWING_BONUS if linked else 1)
    lines = [
        TextLine(
            second=showing.block.second,
            left=round(line.left / width, 3),
            top=round(line.top / height, 3),
            right=round(line.right / width, 3),
            bottom=round(line.bottom / height, 3),
            text=reading.text,
        )
        for showing in there
        for line, reading in zip(showing.block.lines, showing.readings, strict=True)
    ]
    # A flush-left line of the right length is centred by chance, so most of them must agree.
    place = sorted((showing.place for showing in there), key=lambda place: place.value)[len(there) // 2]
    return SubtitleEvidence(points=points, needed=_needed(place, duration_s), lines=lines)

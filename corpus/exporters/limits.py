"""What a trainer lets a model take from one row, and whether a question's evidence is within it."""

import math
from dataclasses import dataclass, replace
from typing import Self

from ...schemas.questions import Item
from ...schemas.script import Span
from ...schemas.settings.export import ExportSettings

# Loaders round a frame's number, and read a file's length, each in their own way.
FRAME_SLACK_S, LENGTH_SLACK_S = 0.05, 0.1
BYTES_PER_TOKEN = 2  # Fewer than any language needs.
TEMPLATE_TOKENS = 200  # The system turn, the instruction and the markers.


@dataclass(frozen=True)
class Limits:
    model: str
    frames: int  # The most. They are spread evenly from the clip's first frame to its last.
    fps: float = 1  # A short clip gives fewer, at this rate,
    frame_multiple: int = 1  # rounded down to a multiple of this.
    sound_s: float = math.inf  # Later sound is dropped.
    longest_s: float = math.inf  # A longer clip cannot be loaded at all.
    context: float = math.inf  # In tokens.
    frame_tokens: float = 0  # At most.
    sound_tokens_per_s: float = 0

    def under(self, settings: ExportSettings) -> Self:
        """With the frames and the context that the user asks for."""
        return replace(
            self, frames=settings.max_frames or self.frames, context=settings.max_tokens or self.context
        )

    def objection(self, item: Item, duration_s: float) -> str | None:
        """The reason to hold back an item whose times count from the start of a clip of this length."""
        heard_until_s = max((p.end_s for p in item.evidence if p.modality == "audio"), default=0)
        if duration_s > self.longest_s or heard_until_s > self.sound_s:
            return "past_sound"
        if not all(self._is_seen(p, duration_s) for p in item.evidence if p.modality == "visual"):
            return "between_frames"
        return "past_context" if self._tokens(item, duration_s) > self.context else None

    def frame_count(self, duration_s: float) -> int:
        count = min(self.frames, math.floor(duration_s * self.fps))
        return max(count - count % self.frame_multiple, self.frame_multiple)

    def _is_seen(self, span: Span, duration_s: float) -> bool:
        if span.start_s <= 0:
            return True
        for length_s in (duration_s - LENGTH_SLACK_S, duration_s + LENGTH_SLACK_S):
            if (count := self.frame_count(length_s)) == 1:
                return False
            step_s = duration_s / (count - 1)
            next_frame_s = math.ceil((span.start_s + FRAME_SLACK_S) / step_s) * step_s
            if next_frame_s > span.end_s - FRAME_SLACK_S and span.end_s < duration_s - 0.001:
                return False
        return True

    def _tokens(self, item: Item, duration_s: float) -> float:
        text = "".join([item.question, *(item.options or [item.answer])])
        return (
            self.frame_count(duration_s + LENGTH_SLACK_S) * self.frame_tokens
            + min(duration_s, self.sound_s) * self.sound_tokens_per_s
            + len(text.encode()) / BYTES_PER_TOKEN
            + TEMPLATE_TOKENS
        )

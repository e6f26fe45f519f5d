"""Chooses the few frames that are worth a caption, from thumbnails at one a second."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

THUMBNAIL = (16, 12)
BAR_LEVEL = 8
BLANK_CONTRAST = 1.5
FADED_SHARE = 0.3  # Of the clearest frame's contrast.
ALIKE = 0.6
SHORTEST_TAKE_S = 2


class Thumbnails:
    """Likeness is correlation, so that a picture stays itself while it fades."""

    def __init__(self, frames: Iterable[Image.Image]) -> None:
        small = np.array([frame.resize(THUMBNAIL, Image.Resampling.BOX) for frame in frames], np.float32)
        lit_rows = small.max(axis=(0, 2, 3)) > BAR_LEVEL
        small = small[:, lit_rows] if lit_rows.any() else small
        self._contrast = small.std(axis=(1, 2)).mean(axis=1)
        pixels = small.reshape(len(small), -1)
        centred = pixels - pixels.mean(axis=1, keepdims=True)
        self._shapes = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-3)

    def __len__(self) -> int:
        return len(self._shapes)

    def key_frames(self, seconds: range) -> list[int]:
        """The clearest frame of what a shot mostly shows, and a second if much of it shows something else.

        None where it is blank.
        """
        inside = [min(second, len(self) - 1) for second in seconds or [seconds.start]]
        least = max(BLANK_CONTRAST, FADED_SHARE * self._contrast[inside].max())
        visible = [second for second in inside if self._contrast[second] >= least]
        if not visible:
            return []
        main = self._largest_group(visible)
        rest = [second for second in visible if second not in main]
        groups = [main, self._largest_group(rest)] if len(rest) >= max(2, len(visible) / 3) else [main]
        return sorted(max(group, key=lambda second: self._contrast[second]) for group in groups)

    def takes(self) -> list[range]:
        """Stretches of like frames, for requests that come without shots."""
        edges = [0]
        for second in range(1, len(self) - 1):
            changed = self._shapes[second - 1] @ self._shapes[second] < ALIKE
            if changed and second - edges[-1] >= SHORTEST_TAKE_S:
                edges.append(second)
        return [range(first, end) for first, end in zip(edges, [*edges[1:], len(self)], strict=True)]

    def _largest_group(self, seconds: Sequence[int]) -> list[int]:
        shapes = self._shapes[list(seconds)]
        likeness = shapes @ shapes.T
        typical = likeness.clip(0).sum(axis=1).argmax()
        return [second for second, alike in zip(seconds, likeness[typical] >= ALIKE, strict=True) if alike]


def without_bars(frame: Image.Image) -> Image.Image:
    """A letterbox wastes the model's one tile. A title on black is not a letterbox, and stays as it is."""
    box = frame.convert("L").point([255 * (level > BAR_LEVEL) for level in range(256)]).getbbox()
    fills = box and (box[2] - box[0] > 0.9 * frame.width or box[3] - box[1] > 0.9 * frame.height)
    return frame.crop(box) if fills else frame

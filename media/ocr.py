"""PaddleOCR's text detector and reader, on ONNX Runtime."""

import math
import threading
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from .weights import MODELS, OcrUnavailable, weights

# The detector's time goes with the pixels. At this size it still finds letters of 1/40 of the height.
DETECTED_PIXELS = 512 * 320
_loading = threading.Lock()


@dataclass(frozen=True)
class Box:
    """In pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def joined(self, other: "Box") -> "Box":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def crop(self, picture: np.ndarray) -> np.ndarray:
        return picture[self.top : self.bottom, self.left : self.right]


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float
    aspect: float  # The line's width, in heights.


class Ocr:
    def __init__(self, model_dir: str | None) -> None:
        # Given no folder, PaddleX would try three other hosts.
        folders = {part: str(weights(part, model_dir)) for part in MODELS}
        from paddleocr import TextDetection, TextRecognition

        engine = {"engine": "onnxruntime", "device": "cpu", "engine_config": {"intra_op_num_threads": 1}}
        try:
            self._detector = TextDetection(
                model_name=MODELS["det"],
                model_dir=folders["det"],
                limit_type="max",
                limit_side_len=960,
                thresh=0.25,
                box_thresh=0.5,
                unclip_ratio=1.6,
                **engine,
            )
            self._reader = TextRecognition(model_name=MODELS["rec"], model_dir=folders["rec"], **engine)
        except Exception as error:  # ONNX Runtime, YAML and PaddleX share no base class.
            where = " and ".join(folders.values())
            raise OcrUnavailable(f"The OCR weights in {where} do not load: {error!s:.200}") from None

    def detect(self, picture: np.ndarray, pixels: int = DETECTED_PIXELS) -> list[Box]:
        """The level pieces of text in a BGR picture."""
        height, width = picture.shape[:2]
        scale = min(1.5, math.sqrt(pixels / (width * height)))
        size = [max(32, round(side * scale / 32) * 32) for side in (width, height)]
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        boxes = []
        for corners in self._detector.predict(small)[0]["dt_polys"]:
            corners = corners * (width / size[0], height / size[1])
            (left, top), (right, bottom) = corners.min(axis=0).round(), corners.max(axis=0).round()
            box = Box(int(left), int(top), int(right), int(bottom))
            if box.width > 4 and box.height > 4 and abs(corners[0, 1] - corners[1, 1]) < 0.4 * box.height:
                boxes.append(box)
        return boxes

    def read(self, line: np.ndarray) -> Reading:
        """It knows Latin, Greek, Chinese and Japanese. Other scripts give nonsense, or nothing."""
        result = self._reader.predict(np.ascontiguousarray(line))[0]
        return Reading(result["rec_text"].strip(), float(result["rec_score"]), line.shape[1] / line.shape[0])


def load_ocr(model_dir: str | None) -> Ocr:
    """One for the process. A failure is remembered too, so that each video does not wait for the hub."""
    with _loading:
        loaded = _load(model_dir)
    if isinstance(loaded, str):
        raise OcrUnavailable(loaded)
    return loaded


@cache
def _load(model_dir: str | None) -> Ocr | str:
    try:
        return Ocr(model_dir)
    except OcrUnavailable as error:
        return str(error)

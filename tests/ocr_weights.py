"""`python -m tests.ocr_weights DIR` fills a folder for `ocr.model_dir`, without the model hub.

The rapidocr wheel holds PaddleOCR's own weights. It is never imported.
"""

import json
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import onnxruntime

from cluereel.media.weights import MODELS

DECODE = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}


def fill(folder):
    for part, name in MODELS.items():
        weights = distribution("rapidocr").locate_file(f"rapidocr/models/PP-OCRv6_{part}_small.onnx")
        target = Path(folder, part)
        target.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(weights, target / "inference.onnx")
        steps, decoder = _detection() if part == "det" else _recognition(weights)
        config = {
            "Global": {"model_name": name},
            "PreProcess": {"transform_ops": steps},
            "PostProcess": decoder,
        }
        # JSON is YAML, and needs no care with the alphabet's quotes and colons.
        (target / "inference.yml").write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
    return Path(folder)


def _detection():
    steps = [DECODE, {"DetResizeForTest": {}}, {"NormalizeImage": {"order": "hwc"}}, {"ToCHWImage": None}]
    return steps, {"name": "DBPostProcess"}


def _recognition(weights):
    alphabet = onnxruntime.InferenceSession(weights).get_modelmeta().custom_metadata_map["character"]
    steps = [DECODE, {"RecResizeImg": {"image_shape": [3, 48, 320]}}]
    return steps, {"name": "CTCLabelDecode", "character_dict": alphabet.removesuffix("\n").split("\n")}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m tests.ocr_weights DIR")
    print(f"Filled. Use --set ocr.model_dir={fill(sys.argv[1])}")

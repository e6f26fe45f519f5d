"""The usual media chain, each tool run by itself on the full frames. Its CPU seconds are the baseline."""

import json
import math
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from scenedetect import AdaptiveDetector, detect

from benchmarks.footage import cached, ocr_folder
from cluereel.media.weights import MODELS
from tests.clips import run_ffmpeg

CLIP_S = 15
SAMPLED_S = 100  # Of a longer video, the two dearest steps are timed on this much, evenly spread, and scaled.


def cpu_seconds(work):
    """Of this process and of the processes that it waits for."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def stock_cuts(video):
    return [start.get_seconds() for start, _ in detect(str(video), AdaptiveDetector())[1:]]


def decode_only(video):
    run_ffmpeg("-threads", 1, "-i", video, "-f", "null", "-")


def stock_results(video, duration_s):
    """`cpu_s` by step, and `cuts_s`. Kept in the cache, because it is slow."""
    path = cached(
        f"stock/{video.stem}.json", lambda path: path.write_text(json.dumps(_run(video, duration_s)))
    )
    return json.loads(path.read_text())


def _run(video, duration_s):
    from paddleocr import TextDetection

    # One thread each, since threads only add CPU time and would flatter us.
    detector = TextDetection(
        model_name=MODELS["det"],
        model_dir=f"{ocr_folder()}/det",
        engine="onnxruntime",
        engine_config={"intra_op_num_threads": 1},
    )
    source = ["-threads", 1, "-i", video]
    cuts_s, detections_s = [], []
    stride = max(1, round(duration_s / SAMPLED_S))
    starts_s = range(0, math.ceil(duration_s - 1), CLIP_S)

    def read_text():
        capture = cv2.VideoCapture(str(video))
        step, number = round(capture.get(cv2.CAP_PROP_FPS)) * stride, 0
        while capture.grab():
            if number % step == 0:
                detections_s.append(cpu_seconds(lambda: detector.predict(capture.retrieve()[1])))
            number += 1

    with TemporaryDirectory() as scratch:
        out = Path(scratch, "out.mp4")

        def cut_clips():
            for start_s in starts_s[::stride]:
                run_ffmpeg("-ss", start_s, *source, "-t", CLIP_S, "-threads", 1, out)

        proxy = ["-vf", "fps=1,scale=-2:480", "-c:v", "libx264", "-preset", "fast", "-threads", 1, out]
        steps = {
            "scenes": lambda: cuts_s.extend(stock_cuts(video)),
            "freezes": lambda: run_ffmpeg(*source, "-vf", "freezedetect", "-an", "-f", "null", "-"),
            "text": read_text,
            "proxy": lambda: run_ffmpeg(*source, *proxy),
            "clips": cut_clips,
        }
        cpu_s = {name: cpu_seconds(step) for name, step in steps.items()}
    cpu_s["text"] += sum(detections_s) * (stride - 1)
    cpu_s["clips"] *= len(starts_s) / len(starts_s[::stride])
    return {"cpu_s": cpu_s, "cuts_s": cuts_s}

"""Precision and recall of the subtitle filter: `python -m benchmarks.subtitles [--family tuning]`."""

import argparse
import json
import subprocess
import sys
import time
from random import Random

from benchmarks.footage import cached, ocr_folder, real
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.filter.report import examine
from tests.clips import run_ffmpeg
from tests.overlays.canvas import FAMILIES, Canvas
from tests.overlays.decoys import DECOYS, logo
from tests.overlays.subtitles import subtitles

# Stretches with no title card, as (file, start, seconds). The green one has a running timecode of its own.
GROUND = [
    ("tears_of_steel_battle.webm", 0, 70),
    ("w3c_keyboard_clean.mp4", 1, 15),
    ("sintel_trailer_720p.mp4", 12, 28),
    ("accented_selfie.mp4", 0, 9),
    ("bunny_voiceover.mp4", 0, 13),
    ("nasa_webb_multistream.mp4", 0, 13),
    ("timecode_voice.mp4", 0, 10),
]
SIZES = [(854, 480), (854, 480), (1280, 720), (640, 480), (854, 364), (540, 960), (480, 854)]
LENGTHS_S = [6, 6, 8, 12, 20, 30]
TARGET = 0.95
FONT_PACKAGES = (
    "fonts-arphic-ukai fonts-arphic-uming fonts-cantarell fonts-comic-neue fonts-crosextra-caladea "
    "fonts-crosextra-carlito fonts-dejavu-core fonts-inter fonts-lato fonts-liberation fonts-lobster "
    "fonts-noto-cjk fonts-noto-core fonts-open-sans fonts-roboto-slab fonts-wqy-microhei"
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=FAMILIES, default="held-out")
    parser.add_argument("--clips", type=int, default=130)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    _need_fonts(FAMILIES[options.family])
    settings = load_settings(overrides={"ocr.model_dir": ocr_folder()})

    def judge(path):
        report, _ = examine(str(path), settings)
        if report.error:
            sys.exit(f"{path}: {report.error}")
        return report.hard_subtitles

    videos = json.loads(real("manifest.json").read_text())["videos"]
    wrong = [video["file"] for video in videos if judge(real(video["file"])) != video["hardcoded_subtitles"]]
    print(f"Real videos judged rightly: {len(videos) - len(wrong)} of {len(videos)}", *wrong)

    counts = dict.fromkeys([(True, True), (True, False), (False, True), (False, False)], 0)
    started = time.process_time()
    for path, truth, description in clips(options.family, options.clips, options.seed):
        counts[truth, found := judge(path)] += 1
        if found != truth:
            print(f"{'missed' if truth else 'false alarm'}: {path.name}, {description}", flush=True)
    hits, misses, alarms, quiet = counts.values()
    precision, recall = hits / max(1, hits + alarms), hits / (hits + misses)
    print(f"{options.family}: {hits + misses} clips with subtitles, {alarms + quiet} with decoys only")
    print(f"precision {precision:.1%} ({alarms} false alarms), recall {recall:.1%} ({misses} missed)")
    print(f"{(time.process_time() - started) / options.clips:.2f} CPU s a clip, without ffmpeg")
    sys.exit(bool(wrong) or min(precision, recall) < TARGET)


def clips(family, count, seed):
    """Yields path, truth and description. Every other clip has subtitles, a third of them beside a logo."""
    ground = cached("ground.mp4", _join_ground)
    for number in range(count):
        random = Random(f"{family} {seed} {number}")
        canvas = Canvas(*random.choice(SIZES), random.choice(LENGTHS_S), FAMILIES[family], random)
        truth = number % 2 == 0
        if truth:
            description = subtitles(canvas)
            if random.random() < 1 / 3:
                logo(canvas)
        else:
            decoy = DECOYS[number // 2 % len(DECOYS)]
            decoy(canvas)
            description = decoy.__name__
        start_s = random.randint(0, sum(seconds for *_, seconds in GROUND) - canvas.seconds)
        name = f"subtitles/{family}-{seed}-{number}.mp4"
        path = cached(name, lambda path, canvas=canvas, start_s=start_s: canvas.burn(ground, path, start_s))
        yield path, truth, f"{canvas.width}x{canvas.height}, {canvas.seconds} s, {description}"


def _need_fonts(family):
    """libass would put another font in the place of a missing one, without a word."""
    wanted = [*family["fonts"], *(font for fonts in family["script_fonts"].values() for font in fonts)]
    if missing := [font for font in wanted if subprocess.run(["fc-list", "-q", font], timeout=60).returncode]:
        sys.exit(f"Fonts are missing: {', '.join(missing)}. On Debian, install {FONT_PACKAGES}.")


def _join_ground(path):
    inputs = [
        word for name, start, length in GROUND for word in ("-ss", start, "-t", length, "-i", real(name))
    ]
    fit = "fps=4,scale=1280:720:force_original_aspect_ratio=increase,crop=1280:720,setsar=1"
    graph = "".join(f"[{n}:v]{fit}[v{n}];" for n in range(len(GROUND)))
    graph += "".join(f"[v{n}]" for n in range(len(GROUND))) + f"concat={len(GROUND)}"
    run_ffmpeg(*inputs, "-filter_complex", graph, "-an", "-preset", "ultrafast", "-crf", 20, "-g", 8, path)


if __name__ == "__main__":
    main()

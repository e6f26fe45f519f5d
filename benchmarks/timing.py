"""How far a script's times are off, which `qa.timing_margin_s` must exceed.

python -m benchmarks.timing clip CLIP.mp4        make a clip whose lines and actions have known times
cluereel run CLIP.mp4 --until script -w DIR      with the models to be measured
python -m benchmarks.timing score SCRIPT.json    compare that script with the known times
python -m benchmarks.timing words                a word's time inside its phrase, against Whisper's own
"""

import random
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from benchmarks.local_accuracy import sample_lines
from cluereel.media.proxy import audio_samples
from cluereel.models.local import speech, worker
from cluereel.schemas.script import Line, Script, Span
from cluereel.tasks.qa.timing import occurrences
from tests.clips import run_ffmpeg
from tests.shared import SAMPLE, SHARED

FPS, SECONDS = 12, 48
COLOURS = "red green blue yellow purple orange pink brown black white".split()
SPOKEN = (
    "w3c_keyboard_clean",
    "nasa_webb_multistream",
    "timecode_voice",
    "accented_selfie",
    "bunny_voiceover",
)


def known_actions():
    """A disc of each colour rolls across one long take."""
    draws = random.Random(0)
    starts = [1 + 4.6 * n + draws.uniform(0, 1) for n in range(len(COLOURS))]
    return {
        c: Span(start_s=s, end_s=s + draws.uniform(1.5, 3.2)) for c, s in zip(COLOURS, starts, strict=True)
    }


def clip(target):
    actions = known_actions()
    with TemporaryDirectory() as folder:
        for n in range(FPS * SECONDS):
            picture = Image.new("RGB", (854, 480), (150, 170, 180))
            draw = ImageDraw.Draw(picture)
            draw.rectangle((0, 340, 854, 480), (110, 110, 110))
            for colour, span in actions.items():
                if span.start_s <= n / FPS < span.end_s:
                    x = 100 + 600 * (n / FPS - span.start_s) / span.duration_s
                    draw.ellipse((x, 260, x + 80, 340), "saddlebrown" if colour == "brown" else colour)
            picture.save(f"{folder}/{n}.png")
        inputs = ["-r", FPS, "-i", f"{folder}/%d.png", "-i", SAMPLE]
        run_ffmpeg(*inputs, "-map", "0:v", "-map", "1:a", "-pix_fmt", "yuv420p", target)


def report(name, errors_s):
    sizes = sorted(map(abs, errors_s))
    high = quantiles(sizes, n=20, method="inclusive")[-1]
    print(f"| {name} | {len(sizes)} | {median(sizes):.2f} s | {high:.2f} s | {sizes[-1]:.2f} s |")


def edge_errors(known, found):
    return [min(e.start_s for e in found) - known.start_s, max(e.end_s for e in found) - known.end_s]


def score(path):
    script = Script.model_validate_json(Path(path).read_bytes())
    actions = [action for shot in script.shots for action in shot.actions]
    heard = [(known, [line for line in script.lines if line.overlap_s(known)]) for known in sample_lines()]
    seen = [
        (known, [a for a in actions if f"{c} " in a.text.lower()]) for c, known in known_actions().items()
    ]
    for name, pairs in (("Line starts and ends", heard), ("Action starts and ends", seen)):
        print(f"{sum(bool(found) for _, found in pairs)} of {len(pairs)} found")
        report(name, [error for known, found in pairs if found for error in edge_errors(known, found)])


def words():
    errors_s = []
    for name in SPOKEN:
        samples = audio_samples((SHARED / "videos" / f"{name}.mp4").read_bytes())
        heard, _ = worker.whisper("openai/whisper-small", "cpu").words(samples, "en")
        for found in speech.lines_of(heard, speech.speech_probabilities(samples)):
            line = Line(**dict(found))
            for word in (word for word in heard if line.start_s < word.end_s <= line.end_s):
                if len(spans := occurrences(line, word.text)) == 1:
                    middle_s = (max(word.start_s, line.start_s) + word.end_s) / 2
                    errors_s.append((spans[0].start_s + spans[0].end_s) / 2 - middle_s)
    report("A word inside its line", errors_s)


if __name__ == "__main__":
    {"clip": clip, "score": score, "words": words}[sys.argv[1]](*sys.argv[2:])

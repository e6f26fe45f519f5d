"""The local transcript against known words and times.

python -m benchmarks.local_accuracy         the sample, and shared videos that have captions
python -m benchmarks.local_accuracy FILE…   also prints these videos' lines, to be read by ear
"""

import asyncio
import json
import re
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import jiwer

from cluereel.schemas.script import Line
from cluereel.tasks.filter.measure import measure
from cluereel.tasks.script.listening import transcribe
from cluereel.text.subtitles import read_cues
from tests.factories import make_record, open_job
from tests.shared import SAMPLE, SHARED

CAPTIONED = ("w3c_keyboard_clean", "nasa_webb_multistream")


def sample_lines():
    timeline = json.loads(SAMPLE.with_suffix(".timeline.json").read_text())
    return [Line(id="", **line) for line in timeline["lines"]]


def words(text):
    return re.findall(r"[\w']+", text.casefold().replace("’", "'"))


def compare(reference, lines):
    """Word error, and for each of our lines how far its start lies from the reference's time for that word.

    Captions break in mid-sentence, so a word's time is interpolated along its cue's characters.
    """
    expected, times_s = [], []
    for cue in reference:
        spoken = words(cue.text)
        for n, word in enumerate(spoken):
            share = len("".join(spoken[:n])) / len("".join(spoken))
            expected.append(word)
            times_s.append(cue.start_s + share * (cue.end_s - cue.start_s))
    heard = [
        (word, line.start_s if n == 0 else None) for line in lines for n, word in enumerate(words(line.text))
    ]
    aligned = jiwer.process_words(" ".join(expected), " ".join(word for word, _ in heard))
    offsets_s = [
        abs(start_s - times_s[chunk.ref_start_idx + n])
        for chunk in aligned.alignments[0]
        if chunk.type in ("equal", "substitute")
        for n, (_, start_s) in enumerate(heard[chunk.hyp_start_idx : chunk.hyp_end_idx])
        if start_s is not None
    ]
    return aligned.wer, offsets_s


async def hear(video, folder):
    async with open_job(folder, {"models.preset": "local"}, make_record(video.stem)) as job:
        await measure(job, lambda: nullcontext(video))
        return (await transcribe(job)).lines


async def main(others):
    references = {SAMPLE: sample_lines()}
    for name in CAPTIONED:
        for captions in (SHARED / "videos").glob(f"{name}.en.*"):
            references[captions.with_name(f"{name}.mp4")] = read_cues(captions.read_text(encoding="utf-8"))
    with TemporaryDirectory() as folder:
        for video in (*references, *others):
            lines = await hear(video, folder)
            print(
                f"\n{video.name}", *(f"  {n.start_s:6.2f} {n.end_s:6.2f}  {n.text}" for n in lines), sep="\n"
            )
            if reference := references.get(video):
                error, offsets_s = compare(reference, lines)
                to_cue_s = [min(abs(line.start_s - cue.start_s) for cue in reference) for line in lines]
                print(f"  word error {error:.1%}, median line start off by {median(offsets_s):.2f} s", end="")
                print(f" ({median(to_cue_s):.2f} s from the nearest cue's start)", flush=True)
    print(f"\n{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    asyncio.run(main([Path(name) for name in sys.argv[1:]]))

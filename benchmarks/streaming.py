"""Time and peak memory of importing 10,000 videos' labels, and of drawing 100,000 dialogues from them."""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.standin.words import ACTIONS, ADJECTIVES, SEEN


def coin_like(videos):
    """Two to six steps a video, as in COIN."""
    rng, database = random.Random(0), {}
    for number in range(videos):
        edges_s = sorted(rng.sample(range(150), 2 * rng.randint(2, 6)))
        labels = (f"{rng.choice(ACTIONS)} the {rng.choice(ADJECTIVES)} {rng.choice(SEEN)}" for _ in edges_s)
        steps = [{"segment": edges_s[n : n + 2], "label": next(labels)} for n in range(0, len(edges_s), 2)]
        database[f"video{number:06d}"] = {"class": "TidyUp", "duration": 150, "annotation": steps}
    return {"database": database}


def measure(name, *words):
    started = time.monotonic()
    command = [Path(sys.executable).with_name("cluereel"), *words]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`cluereel {words[0]}` failed.")
    wall_s, cpu_s = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"| {name} | {wall_s:.1f} | {cpu_s:.1f} | {usage.ru_maxrss * 1024 / 1e6:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, default=10_000)
    parser.add_argument("--samples", type=int, default=10, help="Dialogues for each video.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        labels, out, common = (
            Path(scratch, "labels.json"),
            Path(scratch, "out"),
            ("-w", f"{scratch}/workspace"),
        )
        labels.write_text(json.dumps(coin_like(options.videos)))
        print("| Step | Wall s | CPU s | Peak MB |\n|---|---|---|---|")
        measure(f"Import {options.videos:,} videos", "import", "coin", labels, *common)
        measure("Store their responses", "stream", "--recipe", "videollm-online", "--labels-only", *common)
        export = ("export", "--format", "videollm-online", "--set", f"stream.samples={options.samples}")
        measure("Draw dialogues and write them", *export, "--out", out, *common)
        drawn = sum(len(json.loads(file.read_text())) for file in out.glob("*/dialogues.json"))
        print(f"\n{drawn:,} dialogues were written.")


if __name__ == "__main__":
    main()

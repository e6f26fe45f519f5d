"""Our media work beside the stock chain: CPU, cuts, upload size and memory. `python -m benchmarks.media`.

The stock side takes about 8 CPU minutes, once; delete `stock/` in the cache folder to measure it again.
"""

import json
import math
import multiprocessing
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.footage import CACHE, cached, cases, ocr_folder, real
from benchmarks.stock_chain import CLIP_S, cpu_seconds, decode_only, stock_cuts, stock_results
from cluereel.cli.common import table
from cluereel.media.clips import cut_clip
from cluereel.media.decode import decode
from cluereel.media.lookup import anchors
from cluereel.media.ocr import load_ocr
from cluereel.media.subtitles import find_subtitles
from cluereel.schemas.settings.media import MediaSettings

MORE_CUTS = [
    "w3c_keyboard_clean.mp4",
    "bunny_voiceover.mp4",
    "tears_of_steel_battle.webm",
    "accented_selfie.mp4",
]
CUT_TOLERANCE_S = 0.1
MAX_CPU_SHARE, MIN_F1, MAX_MEMORY_GROWTH = 0.1, 0.95, 1.2


def main():
    print(f"Cache: {CACHE}", file=sys.stderr)
    rows = [
        ["video", "ours", "stock", "share", "no clips", "decode", "x decode", "upload", "Python", "ffmpeg"]
    ]
    agreement, shares, peaks = {}, [], {}
    for name, video in cases().items():
        # A process each, so that each has its own peak of memory.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            ours = pool.apply(our_work, (video,))
        stock = stock_results(video, ours["duration_s"])
        stock_s, decode_s = sum(stock["cpu_s"].values()), cpu_seconds(lambda video=video: decode_only(video))
        shares.append(ours["cpu_s"] / stock_s)
        peaks[name] = ours["python_mb"] + ours["ffmpeg_mb"]
        agreement[name] = matched_cuts(ours["cuts_s"], stock["cuts_s"])
        rows.append(
            [
                name,
                f"{ours['cpu_s']:.1f} s ({ours['subtitles_s']:.1f} OCR)",
                f"{stock_s:.0f} s",
                f"{shares[-1]:.1%}",
                f"{ours['cpu_s'] / (stock_s - stock['cpu_s']['clips']):.1%}",
                f"{decode_s:.1f} s",
                f"{ours['cpu_s'] / decode_s:.1f}",
                f"{ours['upload_mb']:.1f} MB",
                f"{ours['python_mb']:.0f} MB",
                f"{ours['ffmpeg_mb']:.0f} MB",
            ]
        )
    for name in MORE_CUTS:
        video = real(name)
        stock = cached(
            f"stock/cuts-{name}.json", lambda path, v=video: path.write_text(json.dumps(stock_cuts(v)))
        )
        with TemporaryDirectory() as scratch:
            cuts_s = decode(video, Path(scratch), MediaSettings()).measurements.cuts_s
        agreement[name] = matched_cuts(cuts_s, json.loads(stock.read_text()))

    both, found, expected = map(sum, zip(*agreement.values(), strict=True))
    f1 = 2 * both / (found + expected)
    print(
        table(rows),
        table([["cuts", "both", "ours", "stock"], *([n, *c] for n, c in agreement.items())]),
        sep="\n\n",
    )
    print(f"F1 {f1:.3f}")
    growth = peaks["480p, 10 min"] / peaks["480p, 30 s"]
    sys.exit(max(shares) > MAX_CPU_SHARE or f1 < MIN_F1 or growth > MAX_MEMORY_GROWTH)


def our_work(video):
    """All that an accepted video costs. Loading libraries and weights is left out, on both sides."""
    ocr, result = load_ocr(ocr_folder()), {}

    def work():
        decoded = decode(video, Path(scratch), MediaSettings(), "en")
        duration_s = decoded.measurements.duration_s
        anchors(decoded.signature)
        result["subtitles_s"] = cpu_seconds(lambda: find_subtitles(decoded.proxy, duration_s, ocr))
        silent = [("visual", start, start + CLIP_S) for start in range(0, math.ceil(duration_s), CLIP_S)]
        spans = [("both", 0, duration_s), ("audio", 0, duration_s), *silent]
        result["upload_mb"] = sum(len(cut_clip(decoded.proxy, *span)[0]) for span in spans) / 1e6
        result.update(duration_s=duration_s, cuts_s=decoded.measurements.cuts_s)

    with TemporaryDirectory() as scratch, watching_memory(result):
        result["cpu_s"] = cpu_seconds(work)
    return result


@contextmanager
def watching_memory(peaks):
    """Sampled, because the kernel's own peak for a process starts at the size of its parent."""
    done, process = threading.Event(), psutil.Process()
    peaks.update(python_mb=0, ffmpeg_mb=0)

    def watch():
        while not done.wait(0.1):
            peaks["python_mb"] = max(peaks["python_mb"], process.memory_info().rss / 1e6)
            with suppress(psutil.Error):
                children = [child for child in process.children() if "ffmpeg" in child.name()]
                peaks["ffmpeg_mb"] = max([peaks["ffmpeg_mb"], *(c.memory_info().rss / 1e6 for c in children)])

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()


def matched_cuts(ours_s, stock_s):
    """How many cuts both found, how many we found, and how many stock PySceneDetect found."""
    both = sum(any(abs(cut_s - other_s) <= CUT_TOLERANCE_S for other_s in ours_s) for cut_s in stock_s)
    return both, len(ours_s), len(stock_s)


if __name__ == "__main__":
    main()

"""The cost of one video, metered by the stand-in from what it receives, beside the reference's.

python -m benchmarks.cost [SECONDS ...]
"""

import os
import sys
from dataclasses import replace
from tempfile import TemporaryDirectory

from benchmarks import footage
from cluereel import api
from cluereel.flows.engine.server import prefect_api
from tests.clips import run_ffmpeg
from tests.standin import StandIn, author_check

# The reference's code on a 120 s 720p video, against a loopback server with replies of the same size.
REFERENCE = {"tokens": 205_000, "requests": 58, "megabytes": 79, "sequence": 12, "usd": 0.44}
WORKLOAD = {"models.preset": "gemini", "qa.per_video": 40, "qa.mcq_share": 0.5, "split.test_share": 0}
# Long enough that calls made side by side overlap, which is how the stand-in tells them from a sequence.
LATENCY_S = 3


def film(seconds):
    reel = footage.cached("reel-720p.mp4", lambda path: footage.join(path, footage.REEL, 1280, 720))
    loop = ["-stream_loop", 4, "-i", reel, "-t", seconds, "-c", "copy"]
    return footage.cached(f"720p-{seconds}s.mp4", lambda path: run_ffmpeg(*loop, path))


def metered(video, settings, latency_s=0.0):
    with StandIn(latency_s) as standin, TemporaryDirectory() as workspace:
        os.environ.update(standin.env)
        summary = api.run(video, workspace, WORKLOAD | settings)
        assert summary.exit_status == 0, summary
        return replace(standin.totals()), api.status(workspace).funnel


def measure(seconds):
    video = film(seconds)
    plain, written = metered(video, {"checks.enabled": False}, LATENCY_S)
    flex, _ = metered(video, {"checks.enabled": False, "spend.tier": "flex"})
    author_check.forget()
    checked, funnel = metered(video, {"qa.per_video": None})

    def dollars(totals):
        ratio = f" ({totals.cost_usd / REFERENCE['usd']:.2f})" if seconds == 120 else ""
        return f"${totals.cost_usd:.3f}{ratio}"

    return [
        written.accepted,
        f"{plain.input_tokens - plain.cached_tokens:,}",
        f"{plain.cached_tokens:,}",
        f"{plain.output_tokens:,}",
        plain.requests,
        f"{plain.uploaded_bytes / 1e6:.1f} MB",
        plain.longest_chain,
        dollars(plain),
        dollars(flex),
        dollars(checked),
        f"{checked.requests}, {funnel.accepted}",
    ]


def main():
    lengths = [int(word) for word in sys.argv[1:]] or [120, 30, 600]
    rows = [
        ("Questions without checks", 40),
        ("Uncached input tokens", f"{REFERENCE['tokens']:,}"),
        ("Cached input tokens", "24,000"),
        ("Output tokens", "16,700"),
        ("Requests", REFERENCE["requests"]),
        ("Uploaded", f"{REFERENCE['megabytes']} MB"),
        ("Calls in sequence", REFERENCE["sequence"]),
        ("Dollars, equal tier", f"${REFERENCE['usd']} (1)"),
        ("Dollars, flex", ""),
        ("Dollars with the default settings and every check", ""),
        ("With those: requests, accepted questions", ""),
    ]
    with prefect_api() as variables:
        os.environ.update(variables)
        columns = [measure(seconds) for seconds in lengths]
    print("| | Reference, 120 s | " + " | ".join(f"Ours, {s} s" for s in lengths) + " |")
    print("|---" * (2 + len(lengths)) + "|")
    for row, *ours in zip(rows, *columns, strict=True):
        print("| " + " | ".join(map(str, [*row, *ours])) + " |")


if __name__ == "__main__":
    main()

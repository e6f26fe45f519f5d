"""What one collected video takes of each resource, from which docs/cluster.md works out 100,000.

    python -m benchmarks.footprint

A 120 s 720p film goes through the filters, the script, the questions and the checks, with the default
settings on flex, against the stand-in: as a test video, which is checked harder, and as a training video.
"""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import footage
from benchmarks.cost import LATENCY_S, film
from cluereel import api
from cluereel.flows.engine.server import prefect_api
from tests.standin import StandIn


def cpu_s():
    return sum(os.times()[:4])


def measure(video, test_share):
    settings = {"models.preset": "gemini", "spend.tier": "flex", "split.test_share": test_share}
    settings |= {"filter.enabled": True, "ocr.model_dir": footage.ocr_folder()}
    with StandIn(LATENCY_S) as standin, TemporaryDirectory() as workspace:
        os.environ.update(standin.env)
        before, started = cpu_s(), time.monotonic()
        summary = api.run(video, workspace, settings)
        spent_s, totals = cpu_s() - before, standin.totals()
        assert summary.questions, summary
        stored = sum(path.stat().st_size for path in Path(workspace).rglob("*") if path.is_file())
    return {
        "test_share": test_share,
        "cpu_s_with_standin": round(spent_s, 1),
        "wall_s": round(time.monotonic() - started),
        "questions": summary.questions,
        "requests": totals.requests,
        "in_sequence": totals.longest_chain,
        "input_tokens": totals.input_tokens,
        "usd": round(totals.cost_usd, 4),
        "original_mb": round(video.stat().st_size / 1e6, 1),
        "uploaded_mb": round(totals.uploaded_bytes / 1e6, 1),
        "stored_mb": round(stored / 1e6, 1),
    }


if __name__ == "__main__":
    with prefect_api() as variables:
        os.environ.update(variables)
        # The first run also loads the libraries and the OCR model, which a night does once.
        for test_share in (1, 0):
            print(json.dumps(measure(film(120), test_share)), flush=True)

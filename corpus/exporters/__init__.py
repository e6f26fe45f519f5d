"""Writes the dataset in the layout that a trainer or benchmark reads."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...schemas.dataset import ExportSummary
    from ...schemas.settings import Settings
    from ...store.workspace import Workspace

# Format: "module:function", called as `function(dataset, folder)` to fill an empty folder.
FORMATS = {
    "jsonl": "jsonl:write",
    "llamafactory": "trainers:write_llamafactory",
    "ms-swift": "trainers:write_ms_swift",
    "vita": "trainers:write_vita",
    "hf": "hugging_face:write",
    "webdataset": "shards:write",
    "lmms-eval": "lmms_eval:write",
    "omnivideo": "omnivideo:write",
    "csv": "spreadsheet:write",
    "streamingbench": "streaming_benchmarks:write_streamingbench",
    "ovo-bench": "streaming_ovo:write",
    "svbench": "streaming_svbench:write",
    "rtv-bench": "streaming_benchmarks:write_rtv_bench",
    "streambench": "streaming_benchmarks:write_streambench",
    "videollm-online": "streaming_dialogues:write",
}


def export(workspace: "Workspace", settings: "Settings", format: str, out: str | Path) -> "ExportSummary":
    """Write the dataset to the folder `out`, which appears whole or not at all."""
    from ...schemas.errors import UsageError
    from ..dataset.selection import open_dataset
    from .destination import Destination

    if format not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    module, _, function = FORMATS[format].partition(":")
    write = getattr(import_module(f".{module}", __package__), function)
    with Destination(out, format) as destination, open_dataset(workspace, settings) as dataset:
        write(dataset, destination.staging)
        return destination.publish(dataset.summary(format))

"""The Python API: a function for each command that works on data. docs/api.md has examples.

Heavy libraries load only in the call that needs them.
"""

from .data import (
    compare_releases,
    doctor,
    estimate,
    export,
    import_annotations,
    probe,
    release,
    releases,
    remove,
    settings,
    stats,
    status,
)
from .runs import collect, pilot, recheck, resume, run, stream
from .scoring import audit, evaluate

__all__ = [
    "audit",
    "collect",
    "compare_releases",
    "doctor",
    "estimate",
    "evaluate",
    "export",
    "import_annotations",
    "pilot",
    "probe",
    "recheck",
    "release",
    "releases",
    "remove",
    "resume",
    "run",
    "settings",
    "stats",
    "status",
    "stream",
]

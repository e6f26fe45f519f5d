"""The Python API: a function for each command that works on data. docs/api.md has examples.

Heavy libraries load only in the call that needs them.
"""

from .data import doctor, estimate, export, import_annotations, probe, settings, status
from .runs import collect, pilot, recheck, resume, run, stream
from .scoring import audit, evaluate

__all__ = [
    "audit",
    "collect",
    "doctor",
    "estimate",
    "evaluate",
    "export",
    "import_annotations",
    "pilot",
    "probe",
    "recheck",
    "resume",
    "run",
    "settings",
    "status",
    "stream",
]

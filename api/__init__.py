"""The Python API. docs/api.md has examples."""

from .jobs import export, resume, run, status

__all__ = ["export", "resume", "run", "status"]

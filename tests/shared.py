"""Real videos, annotations and recorded replies, read in place from a folder beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SAMPLE = ROOT / "examples" / "sample.mp4"


def shared(relative):
    """The path of a shared file. Skips the test where it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}, which is not part of the repository")
    return path

"""A loopback stand-in for Gemini and OpenAI-compatible servers, which the real SDKs talk to."""

from .faults import Canned
from .options import Options
from .server import StandIn

__all__ = ["Canned", "Options", "StandIn"]

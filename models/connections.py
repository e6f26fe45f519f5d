"""What the remote back ends share: room for sockets, and messages that are safe to show."""

import contextlib
import re
import sys

_WANTED_DESCRIPTORS = 10_240  # The most that macOS grants.
_MAX_MESSAGE_CHARACTERS = 400


def allow_many_connections() -> None:
    """Each waiting request holds a socket, and the usual soft limit is 1,024 files (256 on macOS)."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _WANTED_DESCRIPTORS)
        if 0 <= soft < wanted:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def redact(message: object, *secrets: str | None) -> str:
    """One short line without the secrets, or the parts of an address that grant access."""
    text = str(message)
    for secret in secrets:
        if secret and secret.strip():
            text = text.replace(secret.strip(), "[key]")
    text = " ".join(text[: 10 * _MAX_MESSAGE_CHARACTERS].split())
    text = re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?\w+=[^\s'\"]*", "", text)
    return text[:_MAX_MESSAGE_CHARACTERS]

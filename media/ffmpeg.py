"""Runs the bundled ffmpeg, with a deadline and with inputs that cannot steer it."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import ffmpeg
import imageio_ffmpeg

from ..schemas.errors import VideoError

# Playlists and concat scripts name other files and hosts, and ffmpeg knows them by content, whatever their
# name. Only formats that hold their own data are opened; the sound formats, so as to say what they are.
SAFE_INPUT = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,flv,mpegts,mpeg,ogg,asf,mxf,dv,rm,nut,ivf,gif,mp3,wav,flac,aac",
}
# No version strings, dates or inherited tags, so that the same input gives the same bytes.
REPEATABLE = {"fflags": "+bitexact", "flags": "+bitexact", "map_metadata": -1, "map_chapters": -1}


@cache
def executable() -> str:
    return imageio_ffmpeg.get_ffmpeg_exe()


def file_url(path: Path) -> str:
    """With the protocol spelt out, a colon or a leading dash is only part of a name."""
    return f"file:{path.absolute()}"


def safe_input(path: Path, **options: Any) -> Any:
    """One thread, because videos are decoded side by side and threads only add CPU time."""
    # As bytes, since ffmpeg-python cannot hash a name that is not UTF-8.
    return ffmpeg.input(os.fsencode(file_url(path)), threads=1, **SAFE_INPUT, **options)


@contextmanager
def running(outputs: Any, timeout_s: float, folder: Path) -> Iterator[IO[bytes]]:
    """Run an ffmpeg-python graph in `folder`. Yields its standard output, to be read to the end."""
    command = [executable(), "-nostdin", "-y", "-v", "error", "-filter_threads", "1", *outputs.get_args()]
    with (
        TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, cwd=folder) as process,
    ):
        assert process.stdout
        overran = threading.Event()
        deadline = threading.Timer(timeout_s, lambda: (overran.set(), process.kill()))
        deadline.daemon = True
        deadline.start()
        try:
            yield process.stdout
            process.wait()
        finally:
            deadline.cancel()
            process.kill()
        if overran.is_set():
            raise VideoError("timeout", f"ffmpeg was stopped after {timeout_s:g} s (media.timeout_s).")
        if process.returncode:
            log.seek(max(0, log.tell() - 2000))
            lines = log.read().decode(errors="replace").splitlines()[-3:]
            complaint = "; ".join(dict.fromkeys(line.rpartition("] ")[2].strip() for line in lines))
            raise VideoError("unreadable", f"ffmpeg failed ({process.returncode}): {complaint}")

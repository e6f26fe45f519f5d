"""The stamps of files on a disk. Asking the disk is most of a large workspace's `status`, so cores share it.

A helper runs this file as a script, and starts at once because it imports only the standard library.
"""

import os
import sys
import time
from array import array
from collections.abc import Callable, Sequence
from contextlib import ExitStack

FILES_A_PROCESS = 15_000
MOST_PROCESSES = 4


def disk_stamps(folder: str, files: Sequence[str], settled_ns: int) -> list[int]:
    """A file that has changed since `settled_ns` gets a stamp that never comes again."""
    count = max(1, min(len(files) // FILES_A_PROCESS, os.cpu_count() or 1, MOST_PROCESSES))
    own, *shares = (files[len(files) * n // count : len(files) * (n + 1) // count] for n in range(count))
    with ExitStack() as exits:
        outputs = [_helper(exits, folder, share, settled_ns) for share in shares]
        stamps = _stamps(folder, own, settled_ns)
        for share, output in zip(shares, outputs, strict=True):
            # Where a helper has failed, its share is done here.
            whole = len(data := output()) == len(share) * stamps.itemsize
            stamps += array("q", data) if whole else _stamps(folder, share, settled_ns)
    return stamps.tolist()


def _helper(exits: ExitStack, folder: str, files: Sequence[str], settled_ns: int) -> Callable[[], bytes]:
    """Starts one, and returns a call that waits for its output."""
    from subprocess import DEVNULL, PIPE, Popen  # Not at the top, where each helper would load it.

    command = [sys.executable, "-I", "-S", __file__, folder, str(settled_ns)]
    try:
        process = exits.enter_context(Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write(os.fsencode("\0".join(files)))
    except OSError:
        return bytes
    return process.stdout.read


def _stamps(folder: str, files: Sequence[str], settled_ns: int) -> "array[int]":
    stamps, now = array("q"), time.time_ns()
    try:  # An open folder spares each call the way to it.
        prefix, descriptor = "", os.open(folder, os.O_RDONLY)
    except OSError:
        prefix, descriptor = f"{folder}/", None
    try:
        for file in files:
            try:
                facts = os.stat(prefix + file, dir_fd=descriptor)
            except (FileNotFoundError, NotADirectoryError):
                stamps.append(0)
            else:
                changed = facts.st_ctime_ns
                stamps.append(
                    hash((changed, facts.st_mtime_ns, facts.st_size)) if changed < settled_ns else now
                )
    finally:
        if descriptor is not None:
            os.close(descriptor)
    return stamps


if __name__ == "__main__":
    sys.stdout.buffer.write(
        _stamps(sys.argv[1], os.fsdecode(sys.stdin.buffer.read()).split("\0"), int(sys.argv[2]))
    )

"""`cluereel collect` twice against the loopback site, and the cost of naming 5,000 files again.

The site serves real footage, the filters have their defaults, and the stand-in plays Gemini.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cluereel.schemas.settings import Settings
from cluereel.store import content_ids
from cluereel.store.workspace import Workspace
from cluereel.tasks.collect.sources.resolve import resolve_sources
from tests import ocr_weights
from tests.shared import SHARED
from tests.standin import StandIn
from tests.video_site import VideoSite

CATALOGUE = {
    "tears_of_steel_av1_noaudio.webm": ["documentary", "robots"],
    "w3c_keyboard_hardsub.mp4": ["documentary", "subtitles"],
    "w3c_keyboard_clean.mp4": ["documentary", "animation"],
    "sintel_trailer_720p.mp4": ["animation", "dragons"],
    "tears_of_steel_battle.webm": ["robots"],
}
FILES = 5000


def collect_twice(folder):
    ocr_weights.fill(folder / "ocr")
    with VideoSite(folder / "site") as site, StandIn() as standin:
        for file, tags in CATALOGUE.items():
            shutil.copy(SHARED / "videos" / file, site.folder)
            site.add(Path(file).stem, tags, file=file, seconds=60)
        command = [Path(sys.executable).with_name("cluereel"), "collect", "--search", site.search]
        command += ["--keyword", "documentary", "--target", "1", "--set", f"ocr.model_dir={folder / 'ocr'}"]
        environment = {**os.environ, **standin.env, "PREFECT_HOME": str(folder / "prefect")}
        for number in (1, 2):
            site.requests.clear()
            print(f"\nRun {number}", flush=True)
            subprocess.run(command, env=environment, cwd=folder, check=True, timeout=3600)
            print("The site saw searches for", site.queries())
            print("The site saw requests for", sorted(set(site.paths("/files"))))


def name_files_twice(folder):
    (folder / "files").mkdir()
    for number in range(FILES):
        (folder / "files" / f"{number}.mp4").write_bytes(number.to_bytes(4) * 1000)
    workspace = Workspace.open(folder / "files-workspace", create=True)
    hash_file, hashed = content_ids.hash_file, []
    content_ids.hash_file = lambda path: hashed.append(path) or hash_file(path)
    for number in (1, 2):
        content_ids._ids_by_stamp.clear()  # As in a new process.
        hashed.clear()
        started = time.process_time()
        found = sum(1 for _ in resolve_sources([str(folder / "files")], workspace, Settings()))
        print(
            f"Pass {number}: {found} files, {len(hashed)} hashed, {time.process_time() - started:.2f} CPU s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        name_files_twice(Path(scratch))
        collect_twice(Path(scratch))

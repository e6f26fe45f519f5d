"""SVBench's layout: for each video its chains, the links between them, and paths through them."""

import csv
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...schemas.dataset import Entry
from ..dataset.selection import Dataset
from .files import json_line, write_json_array, write_text
from .streaming_parts import Video, asked_s, grouped, parts

Place = tuple[int, int]  # A chain, and a question in it.


def write(dataset: Dataset, folder: Path) -> None:
    for part in parts(dataset, folder, "svbench", lambda entry: entry.response_s is None):
        for video in part.videos():
            _write_video(video, part.folder)
        split = part.folder.name
        (meta := part.folder / "Meta" / "Meta_EN").mkdir(parents=True)
        with (meta / f"meta_{split}.csv").open("w", encoding="utf-8", newline="") as file:
            rows = ((video_id, path, split) for video_id, path in part.paths.items())
            csv.writer(file).writerows([("Video_Name", "Path_of_Video", "Sort_of_Set"), *rows])


def _write_video(video: Video, folder: Path) -> None:
    chains = list(grouped(video.entries).values())
    dialogue = (
        {
            "chain": _turns(chain),
            "qac_timestamps_start": _clip(chain[0])[0],
            "qac_timestamps_end": _clip(chain[0])[1],
        }
        for chain in chains
    )
    write_json_array(folder / "Dialogue" / "Dialogue_EN" / f"{video.id}.json", dialogue)

    links = [_links(before, after) for before, after in pairwise(chains)]
    columns = ("chainBefore", "chainAfter", "relationship")
    related = (
        {"relationship": {name: [link[n] for link in between] for n, name in enumerate(columns)}}
        for between in links
    )
    write_json_array(folder / "Con" / "Con_EN" / f"{video.id}.json", related)

    whole = [(c, q) for c, chain in enumerate(chains) for q in range(len(chain))]
    paths = list(dict.fromkeys(map(tuple, (whole, _along_links(chains, links)))))
    write_text(folder / "Path" / f"{video.id}.json", json_line({"Paths": paths}).decode())
    walks = ([chains[c][q] for c, q in path] for path in paths)
    streams = ({**_turns(walk), "timestamps": [_clip(entry) for entry in walk]} for walk in walks)
    write_json_array(folder / "Streaming" / "Streaming_EN" / f"{video.id}.json", streams)


def _turns(entries: list[Entry]) -> dict[str, Any]:
    return {
        "questions": [entry.question for entry in entries],
        "answers": [entry.answer for entry in entries],
    }


def _clip(entry: Entry) -> tuple[float, float]:
    return entry.details.clip.start_s if entry.details.clip else 0.0, asked_s(entry)


def _links(before: list[Entry], after: list[Entry]) -> list[tuple[int, int, str]]:
    earlier = {entry.id: n for n, entry in enumerate(before)}
    linked = ((n, entry.details.link) for n, entry in enumerate(after))
    return [(earlier[link.to], n, link.kind) for n, link in linked if link and link.to in earlier]


def _along_links(chains: list[list[Entry]], links: list[list[tuple[int, int, str]]]) -> list[Place]:
    """Leaves each chain at its first link, unless that leads to a question that needs the turn before it."""
    path: list[Place] = []
    enter_at = 0
    for c, chain in enumerate(chains):
        jumps = (
            (start, end)
            for start, end, _ in (links[c] if c < len(links) else [])
            if start >= enter_at and not chains[c + 1][end].details.refers_back
        )
        leave_at, next_at = min(jumps, default=(len(chain) - 1, 0))
        path += [(c, q) for q in range(enter_at, leave_at + 1)]
        enter_at = next_at
    return path

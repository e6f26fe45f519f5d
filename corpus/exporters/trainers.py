"""The layouts of LLaMA-Factory, ms-swift and VITA, each with the paper's fine-tuning settings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..dataset.selection import Dataset, Selection
from ..rendering import render
from .files import write_json_array, write_jsonl, write_text
from .turns import Turns
from .videos import place_question_videos, place_sound

QWEN_MODELS = {
    "qwen2_5_omni_7b": {
        "model": "Qwen/Qwen2.5-Omni-7B",
        "template": "qwen2_omni",
        "learning_rate": "1.0e-5",
        "frames": 180,
        "pixels": 448 * 448,
        "context": 32_768,
    },
    "qwen3_omni_30b": {
        "model": "Qwen/Qwen3-Omni-30B-A3B-Instruct",
        "template": "qwen3_omni",
        "learning_rate": "5.0e-6",
        "frames": 150,
        "pixels": 256 * 256,
        "context": 65_536,
    },
}
_SHAREGPT = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "videos": "videos", "audios": "audios"},
    "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
}


def write_llamafactory(dataset: Dataset, folder: Path) -> None:
    videos = place_question_videos(dataset, folder)
    sounds = place_sound(dataset, videos, folder)
    parts = _parts(dataset)
    for name, part in parts.items():
        rows = (
            {
                "messages": _messages(f"<video><audio>{asked}", answer),
                "videos": [videos[video_id]],
                "audios": [sounds[video_id]],
                "question_id": item_id,
            }
            for item_id, video_id, asked, answer in _exchanges(dataset, part)
        )
        write_json_array(folder / f"{name}.json", rows)
    info = {f"cluereel_{name}": {"file_name": f"{name}.json", **_SHAREGPT} for name in parts}
    write_text(folder / "dataset_info.json", json.dumps(info, indent=2) + "\n")
    write_text(folder / "configs" / "zero3.json", render("zero3.json"))
    for name, model in QWEN_MODELS.items():
        write_text(folder / "configs" / f"{name}.yaml", render("llamafactory.yaml", name=name, **model))


def write_ms_swift(dataset: Dataset, folder: Path) -> None:
    """No `audios` and no `<audio>`: ms-swift takes the sound from the video, and would have it twice."""
    videos = place_question_videos(dataset, folder)
    for name, part in _parts(dataset).items():
        rows = (
            {"messages": _messages(f"<video>{asked}", answer), "videos": [videos[video_id]], "id": item_id}
            for item_id, video_id, asked, answer in _exchanges(dataset, part)
        )
        write_jsonl(folder / f"{name}.jsonl", rows)
    for name, model in QWEN_MODELS.items():
        write_text(folder / "configs" / f"{name}.sh", render("ms_swift.sh", name=name, **model))


def write_vita(dataset: Dataset, folder: Path) -> None:
    videos = place_question_videos(dataset, folder)
    sounds = place_sound(dataset, videos, folder)
    parts = _parts(dataset)
    for name, part in parts.items():
        rows = (
            {
                "set": "cluereel",
                "id": item_id,
                "video": videos[video_id],
                "audio": [Path(sounds[video_id]).name],  # The loader puts `audio/` before it.
                "conversations": [
                    {"from": "human", "value": f"<video>\n<audio>\n{asked}"},
                    {"from": "gpt", "value": answer},
                ],
            }
            for item_id, video_id, asked, answer in _exchanges(dataset, part)
        )
        write_json_array(folder / f"{name}.json", rows)
    write_text(folder / "configs" / "register.py", render("vita_register.py", parts=list(parts)))
    write_text(folder / "configs" / "vita_1_5.sh", render("vita.sh"))


def _parts(dataset: Dataset) -> dict[str, Selection]:
    if dataset.streaming:
        dataset.notes.append("Streaming questions are left out: with the whole video a model would peek.")
        dataset.streaming.rows = []
    return dataset.parts()


def _exchanges(dataset: Dataset, part: Selection) -> Iterator[tuple[str, str, str, str]]:
    turns = Turns(dataset.settings, dataset.notes)
    return ((entry.id, entry.video_id, *turns.of(entry)) for entry in part.shuffled())


def _messages(asked: str, answer: str) -> list[dict[str, Any]]:
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]

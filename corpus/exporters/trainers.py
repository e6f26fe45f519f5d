"""The layouts of LLaMA-Factory, ms-swift and VITA, each with the paper's fine-tuning settings."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...schemas.dataset import Entry
from ..dataset.selection import Dataset, Selection
from ..rendering import render
from .files import write_json_array, write_jsonl, write_text
from .jsonl import labels
from .limits import Limits
from .qwen_omni import SYSTEM_PROMPT, qwen_limits
from .turns import Turns
from .videos import Clip, place_clips

# Its audio encoder has 5,000 positions, at 25 a second.
VITA = Limits("VITA-1.5", frames=16, longest_s=199, context=8192, frame_tokens=256, sound_tokens_per_s=12.5)
_SHAREGPT = {
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "videos": "videos", "audios": "audios"},
    "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
}


def write_llamafactory(dataset: Dataset, folder: Path) -> None:
    models = qwen_limits(dataset.settings, in_llamafactory=True)
    place_clips(dataset, folder, list(models.values()), wav=True)
    parts = _parts(dataset)
    for name, part in parts.items():
        rows = (
            {
                "messages": _messages(f"<video><audio>{asked}", answer),
                "videos": [Clip.of(entry).video],
                "audios": [Clip.of(entry).sound],
                "question_id": entry.id,
                **labels(entry),
            }
            for entry, asked, answer in _exchanges(dataset, part)
        )
        write_json_array(folder / f"{name}.json", rows)
    info = {f"cluereel_{name}": {"file_name": f"{name}.json", **_SHAREGPT} for name in parts}
    write_text(folder / "dataset_info.json", json.dumps(info, indent=2) + "\n")
    write_config(folder, "requirements.txt", "requirements.txt", trainer="llamafactory")
    write_config(folder, "zero3.json", "zero3.json")
    write_config(folder, "merge.py", "llamafactory_merge.py")
    write_config(folder, "qwen3_omni/sitecustomize.py", "llamafactory_qwen3_omni.py")
    for model, limits in models.items():
        facts = {"model": model, "limits": limits, "system_prompt": SYSTEM_PROMPT}
        for name, part in _runs(model.name, parts):
            for kind in ("yaml", "sh"):
                write_config(folder, f"{name}.{kind}", f"llamafactory.{kind}", name=name, part=part, **facts)


def write_ms_swift(dataset: Dataset, folder: Path) -> None:
    """No `audios` and no `<audio>`: ms-swift takes the sound from the video, and would have it twice."""
    models = qwen_limits(dataset.settings)
    silent = {id for id, record in dataset.records.items() if (m := record.measurements) and not m.has_audio}
    dataset.drop_videos(silent, "no_sound")
    place_clips(dataset, folder, list(models.values()))
    parts = _parts(dataset)
    for name, part in parts.items():
        rows = (
            {
                "messages": _messages(f"<video>{asked}", answer),
                "videos": [Clip.of(entry).video],
                "id": entry.id,
                **labels(entry),
            }
            for entry, asked, answer in _exchanges(dataset, part)
        )
        write_jsonl(folder / f"{name}.jsonl", rows)
    write_config(folder, "requirements.txt", "requirements.txt", trainer="ms-swift")
    for model, limits in models.items():
        facts = {"model": model, "limits": limits, "system_prompt": SYSTEM_PROMPT}
        for name, part in _runs(model.name, parts):
            write_config(folder, f"{name}.sh", "ms_swift.sh", name=name, part=part, **facts)


def write_vita(dataset: Dataset, folder: Path) -> None:
    limits = VITA.under(dataset.settings.export)
    place_clips(dataset, folder, [limits], wav=True)
    parts = _parts(dataset)
    for name, part in parts.items():
        rows = (
            {
                "set": "cluereel",
                "id": entry.id,
                **labels(entry),
                "video": Clip.of(entry).video,
                "audio": [Path(Clip.of(entry).sound).name],  # The loader puts `audio/` before it.
                "conversations": [
                    {"from": "human", "value": f"<video>\n<audio>\n{asked}"},
                    {"from": "gpt", "value": answer},
                ],
            }
            for entry, asked, answer in _exchanges(dataset, part)
        )
        write_json_array(folder / f"{name}.json", rows)
    write_config(folder, "register.py", "vita_register.py", parts=list(parts))
    write_config(folder, "train.py", "vita_train.py", limits=limits)
    for name, part in _runs("vita_1_5", parts):
        write_config(folder, f"{name}.sh", "vita.sh", name=name, part=part, limits=limits)


def write_config(folder: Path, file: str, template: str, /, **facts: Any) -> None:
    write_text(folder / "configs" / file, render(template, **facts))


def _runs(model: str, parts: Iterable[str]) -> list[tuple[str, str]]:
    """A name for the run on each training part: `MODEL` for `train`, `MODEL_10000` for `train_10000`."""
    return [(model + part.removeprefix("train"), part) for part in parts if part.startswith("train")]


def _parts(dataset: Dataset) -> dict[str, Selection]:
    if dataset.streaming:
        dataset.notes.append("Streaming questions are left out: with the whole video a model would peek.")
        dataset.streaming.rows = []
    return dataset.parts()


def _exchanges(dataset: Dataset, part: Selection) -> Iterator[tuple[Entry, str, str]]:
    turns = Turns(dataset.settings, dataset.notes)
    return ((entry, *turns.of(entry)) for entry in part.shuffled())


def _messages(asked: str, answer: str) -> list[dict[str, Any]]:
    return [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]

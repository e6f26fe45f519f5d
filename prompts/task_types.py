"""Reads the task definitions: ours, then the user's."""

import difflib
import tomllib
from pathlib import Path

from pydantic import ValidationError

from ..schemas.errors import UsageError
from ..schemas.writing import TaskType
from .loader import Prompts


def load_task_types(user_dir: str | None = None) -> dict[str, TaskType]:
    """By name, one-step tasks first."""
    files = {
        path.stem.lower(): path
        for folder in reversed(Prompts(user_dir).folders)
        for path in folder.glob("tasks/*.toml")
    }
    tasks = [_read(name, path) for name, path in files.items()]
    return {task.name: task for task in sorted(tasks, key=lambda task: (task.clue is not None, task.name))}


def require_known(names: list[str], tasks: dict[str, TaskType]) -> None:
    for name in names:
        if name not in tasks:
            close = difflib.get_close_matches(name.lower(), tasks, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The tasks are {', '.join(tasks)}."
            raise UsageError(f"There is no task {name!r}. {hint}")


def _read(name: str, path: Path) -> TaskType:
    try:
        return TaskType.model_validate({**tomllib.loads(path.read_text(encoding="utf-8-sig")), "name": name})
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UsageError(f"The task definition {path} is wrong. {faults}") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 TOML: {error}") from None

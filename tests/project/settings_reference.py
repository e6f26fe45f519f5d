"""Writes docs/settings.md from the schema: python -m tests.project.settings_reference"""

import ast
import inspect
import json
from functools import reduce
from itertools import groupby, pairwise
from typing import Literal, get_args, get_origin

from cluereel.schemas.settings import Settings
from cluereel.schemas.settings.load import leaves
from tests.shared import ROOT

PAGE = ROOT / "docs" / "settings.md"
OPENING = """# Settings

<!-- Generated from the schema by `python -m tests.project.settings_reference`. -->

Give a setting in any of three ways. The later wins, and all win over what the workspace
[remembers](workspace.md#remembered-settings).

| Way | Example |
|---|---|
| A TOML file, with `--config FILE` | `per_video = 30` under `[qa]` |
| A variable | `CLUEREEL_QA__PER_VIDEO=30` |
| The command line | `--set qa.per_video=30` |

Write a list as `a,b` and unset a value with `none`. A misspelt name is an error that suggests the right one.
The file is UTF-8 and at most 1 MB. Keys and passwords are never settings; each has its own variable.
"""


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _docstring(name):
    """Pydantic could collect these, but would read the source at the start of every command."""
    *sections, last = name.replace("ROLE", "hear").split(".")
    section = type(reduce(getattr, sections, Settings()))
    owner = next(each for each in section.__mro__ if last in inspect.get_annotations(each))
    body = ast.parse(inspect.getsource(owner)).body[0].body
    return next(
        after.value.value
        for node, after in pairwise(body)
        if isinstance(node, ast.AnnAssign) and node.target.id == last
    )


def _row(name, field):
    default = "unset" if field.default in (None, [], {}) else f"`{json.dumps(field.default)}`"
    choices = ", ".join(f"`{choice}`" for choice in _choices(field.annotation))
    meaning = " ".join(_docstring(name).split()).replace("|", "\\|")
    return f"| `{name}` | {default} | {meaning}{f' Choices: {choices}.' if choices else ''} |"


def render():
    rows = [OPENING]
    other_roles = ("models.see.", "models.write.", "models.judge.")
    shown = [
        (n.replace("models.hear.", "models.ROLE."), f) for n, f in leaves() if not n.startswith(other_roles)
    ]
    for section, fields in groupby(shown, lambda leaf: leaf[0].partition(".")[0]):
        rows += [f"## {section}", ""]
        if section != "until":
            rows += [Settings.model_fields[section].default.__doc__.strip(), ""]
        if section == "models":
            rows += ["`ROLE` is `hear`, `see`, `write` or `judge`.", ""]
        rows += ["| Setting | Default | Meaning |", "|---|---|---|", *(_row(*leaf) for leaf in fields), ""]
    return "\n".join(rows)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")

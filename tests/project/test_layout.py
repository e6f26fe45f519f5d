"""Imports run one way, and the wheel holds every package."""

import ast
import tomllib

import pytest

from tests.shared import ROOT

TIERS = [
    {"schemas"},
    {"text"},
    {"media", "models", "store", "corpus", "prompts"},
    {"tasks"},
    {"flows"},
    {"api"},
    {"cli", "review", "deployments"},
]
TIER = {folder: number for number, folders in enumerate(TIERS) for folder in folders}


def imported_by(folder):
    """(file, top-level name, whether it is ours) for each import."""
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0], False) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level in (0, depth):
                names = [node.module] if node.module else [alias.name for alias in node.names]
                yield from ((path, name.partition(".")[0], node.level > 0) for name in names)


@pytest.mark.parametrize("folder", sorted(TIER))
def test_imports_run_one_way(folder):
    imports = list(imported_by(folder))
    assert imports
    for path, name, ours in imports:
        assert name != "cluereel" and name != "tests", path
        assert not ours or TIER[name] <= TIER[folder], f"{path} imports {name}"
        assert not name.startswith("prefect") or folder in ("flows", "deployments"), path
        assert (folder, name) != ("media", "models"), path


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(("cluereel", *path.parent.relative_to(ROOT).parts))
        for folder in TIER
        for path in (ROOT / folder).rglob("__init__.py")
    }
    assert set(listed) == found

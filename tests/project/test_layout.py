"""Imports run one way, every dependency is used, and the wheel holds every package."""

import ast
import tomllib
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from itertools import chain

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
# Declared, and never imported by us.
USED_INDIRECTLY = {
    "onnxruntime": "the engine that paddleocr is told to use",
    "python-bidi": "paddleocr's text reader needs it",
    "sentencepiece": "transformers reads T5's tokenizer with it",
}


@cache
def imports():
    """(file, module, whether it is ours) for each import, those inside functions included.

    Files and modules are tuples of names from the project's root.
    """
    found = []
    for path in (path for folder in TIER for path in (ROOT / folder).rglob("*.py")):
        file = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found += [(file, tuple(alias.name.split(".")), False) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = file[: -node.level] if node.level else ()
                base = (*package, *filter(None, (node.module or "").split(".")))
                for alias in node.names:
                    named = (*base, alias.name)
                    found.append((file, _defining(named) if node.level else named, node.level > 0))
    return found


def _defining(name):
    """The module that an imported name of ours is, or comes from."""
    for module in (name, name[:-1]):
        if ROOT.joinpath(*module).with_suffix(".py").exists():
            return module
        if ROOT.joinpath(*module, "__init__.py").exists():
            return (*module, "__init__")
    raise AssertionError(f"there is no {'.'.join(name)}")


@pytest.mark.parametrize("folder", sorted(TIER))
def test_imports_run_one_way(folder):
    own = [(file, module[0], ours) for file, module, ours in imports() if file[0] == folder]
    assert own
    for file, name, ours in own:
        assert name != "cluereel" and name != "tests", file
        assert not ours or TIER[name] <= TIER[folder], f"{file} imports {name}"
        assert not name.startswith("prefect") or folder in ("flows", "deployments"), file
        assert (folder, name) != ("media", "models"), file


def test_the_modules_and_subpackages_of_a_folder_form_no_cycle():
    needs = defaultdict(set)
    for file, module, ours in imports():
        if ours and file != module:
            depth = next(n for n, (a, b) in enumerate(zip(file, module, strict=False), 1) if a != b)
            needs["/".join(file[:depth])].add("/".join(module[:depth]))
    assert needs["models/gemini"] and needs["tasks"]
    TopologicalSorter(needs).prepare()  # Its error lists the cycle, each part before the one that imports it.


def test_every_declared_dependency_is_used():
    project = PROJECT["project"]
    lines = chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    providers = packages_distributions()
    names = {module[0] for _, module, ours in imports() if not ours}
    # An extra that is not installed is known only by its own name.
    used = {canonicalize_name(each) for name in names for each in providers.get(name, [name])}
    assert declared - used == USED_INDIRECTLY.keys()


def test_every_package_is_in_the_wheel():
    listed = PROJECT["tool"]["setuptools"]["packages"]
    found = {
        ".".join(("cluereel", *path.parent.relative_to(ROOT).parts))
        for folder in TIER
        for path in (ROOT / folder).rglob("__init__.py")
    }
    assert set(listed) == found

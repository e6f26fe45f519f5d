"""The docs stay true: their links lead somewhere, and their commands run."""

import re
import subprocess
from pathlib import Path

import click
import pytest

from cluereel.cli.main import main
from cluereel.schemas.settings.load import leaves, load_settings
from tests.clips import make_clip
from tests.project import settings_reference
from tests.project.pages import PAGES, anchors, arguments, blocks, prose, shell_lines
from tests.shared import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
DOCS = ROOT / "docs"


def test_the_settings_page_is_up_to_date():
    assert settings_reference.PAGE.read_text(encoding="utf-8") == settings_reference.render()


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_named_settings_exist(page):
    known = {name for name, _ in leaves()}
    sections = "|".join({name.partition(".")[0] for name in known if "." in name})
    named = re.findall(rf"`((?:{sections})\.[\w.]+)[`=]", prose(page).replace(".ROLE.", ".see."))
    unknown = {name for name in named if not re.search(r"\.(json|jsonl|md|vtt|py|toml|csv|ROLE)$", name)}
    assert not unknown - known


@each_page
def test_commands_have_valid_options_and_settings(page):
    for name, *words in filter(None, map(arguments, shell_lines(page))):
        context = main.get_command(click.Context(main), name).make_context(name, words)
        pairs = dict(pair.split("=", 1) for pair in context.params["pairs"])
        load_settings(overrides=pairs | context.meta.get("flags", {}))


@pytest.mark.slow
def test_the_guides_run_in_the_order_of_a_newcomer(standin, prefect_server, cluereel):
    """Pages whose commands need nothing but the sample. The stand-in plays Gemini."""
    Path("examples").symlink_to(ROOT / "examples")
    irony = Path("my_prompts/tasks/irony.toml")
    irony.parent.mkdir(parents=True)
    irony.write_text(blocks(DOCS / "tasks.md", "toml")[0])
    for code in blocks(DOCS / "api.md", "python"):
        exec(code, {})
    # One video cannot be on both sides.
    Path("held_out.csv").write_text(f"path,split\n{make_clip('held_out.mp4', 60, size=(64, 36))},test\n")
    cluereel("run", "held_out.csv")
    for name in ("cost", "checks", "training", "streaming", "tasks"):
        for line in shell_lines(DOCS / f"{name}.md"):
            if words := arguments(line):
                cluereel(*words)
            elif line.startswith("printf"):
                subprocess.run(line, shell=True, check=True)
    assert cluereel("status", "--json")["funnel"]["accepted_by_task"].keys() > {"irony"}
    assert list(Path("dialogues").glob("*/dialogues.json"))

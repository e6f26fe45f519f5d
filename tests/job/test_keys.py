"""Replies that users have paid for stay theirs: the key of a request must never change by accident.

workspaces/paid-replies holds what release 0.1.0 stored for the requests below. Never edit it. The prompts
and reply classes are this test's own, so that rewording the product's does not touch it.
"""

import shutil
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

from cluereel.schemas.errors import Paused
from cluereel.schemas.requests import Media
from cluereel.schemas.settings.load import load_settings
from cluereel.tasks.setup.start import prepare_run
from tests.factories import open_job

OWN_SERVER, OTHER_SERVER = "http://127.0.0.1:8001/v1", "http://127.0.0.1:8002/v1"
PROMPTS = {"remark": "Remark on {{ subject }}.", "retry": "Again: {{ faults | join(' ') }}"}
CLIP = Media(path="videos/bakery/proxy-0123456789abcdef.mp4", kind="visual", start_s=15, end_s=30.5)
GEMINI = {"backend": "gemini", "name": "a-model", "thinking": "low"}
SERVED = {"backend": "openai", "name": "a-model", "base_url": OWN_SERVER, "inputs": "video"}
LOCAL = {"backend": "local", "name": "a-model"}
REQUESTS = {
    "text": {"binding": GEMINI},
    "media": {"binding": GEMINI, "shared": ["A script.", CLIP]},
    "second attempt": {"binding": GEMINI, "check": lambda reply: ["Too short."] * (reply.text == "first")},
    "served": {"binding": SERVED, "shared": [CLIP]},
    "local": {"binding": LOCAL},
    "local with a tagger": {"binding": LOCAL, "settings": {"local.sound_tagger": "a-tagger"}},
}


class RenamedPart(BaseModel, title="Detail"):
    """The release called it Detail, and it had no docstring."""

    title: str
    kind: Literal["near", "far"]
    description: str | None = None


class RenamedReply(BaseModel, title="RemarkReply"):
    """The release called it RemarkReply."""

    text: str
    details: list[RenamedPart]
    best: RenamedPart | None


async def ask(folder, subject, binding, settings=(), **options):
    """With no budget, a request that is not stored raises Paused."""
    (prompts := folder / "prompts").mkdir(exist_ok=True)
    for name, text in PROMPTS.items():
        (prompts / f"{name}.jinja").write_text(text)
    see = {**binding, "input_usd": 1, "output_usd": 1}
    given = {"prompts.dir": str(prompts), "spend.budget_usd": 0, "models.see": see, **dict(settings)}
    async with open_job(folder / "workspace", given) as job:
        facts = {"subject": subject}
        return await job.ask("see", "remark", RenamedReply, facts, max_output_tokens=100, **options)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(Path(__file__).with_name("workspaces") / "paid-replies", tmp_path / "workspace")
    return tmp_path


@pytest.mark.parametrize("subject", REQUESTS)
async def test_a_released_workspace_answers_its_requests_unpaid(folder, subject):
    assert (await ask(folder, subject, **REQUESTS[subject])).text == subject


async def test_another_server_gets_no_reply_of_the_workspaces_own(folder, monkeypatch):
    other = SERVED | {"base_url": OTHER_SERVER}
    moved = {"models.preset": "openai", "models.hear": other, "models.see": other, "until": "script"}
    prepare_run(folder / "workspace", load_settings(overrides=moved))
    with pytest.raises(Paused):
        await ask(folder, "served", other, shared=[CLIP])
    monkeypatch.setenv("OPENAI_BASE_URL", OTHER_SERVER)
    with pytest.raises(Paused):
        await ask(folder, "served", SERVED | {"base_url": None}, shared=[CLIP])
    assert (await ask(folder, "served", SERVED | {"base_url": f"{OWN_SERVER}/"}, shared=[CLIP])).text

"""With a third of all replies damaged, a video still ends with results that keep every rule."""

from collections import Counter
from contextlib import nullcontext
from random import Random

import pytest

from cluereel.tasks.filter.measure import measure
from tests.clips import make_clip
from tests.factories import open_job
from tests.fuzz.damage import damaged

SECONDS = 48
SETTINGS = {"models.preset": "gemini", "qa.per_video": 10, "checks.media_share": 0, "prompts.attempts": 8}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return make_clip(tmp_path_factory.mktemp("fuzz") / "clip.mp4", SECONDS, fps=2)


@pytest.mark.parametrize("seed", range(4))
async def test_damaged_replies(standin, clip, tmp_path, monkeypatch, seed):
    from cluereel.flows import video
    from cluereel.tasks.stream.recipes import make_streaming

    given = Counter()

    def at_times(reply):
        given[str(reply)] += 1
        draws = Random(f"{seed} {reply} {given[str(reply)]}")
        return damaged(reply, draws) if draws.random() < 1 / 3 else reply

    monkeypatch.setattr(video, "stage", lambda job, name, work: work())
    standin.inject(at_times, times=None)
    async with open_job(tmp_path, SETTINGS | {"stream.recipes": "all", "stream.per_video": 4}) as job:
        await measure(job, lambda: nullcontext(clip))
        script = await video.write_script(job)
        assert all(0 <= e.start_s <= e.end_s <= script.duration_s for e in script.events().values())
        known = {entity.id for entity in script.entities}
        assert all(set(shot.entity_ids) <= known for shot in script.shots)
        for item in (await video.write_questions(job, script)).accepted():
            assert {proof.modality for proof in item.evidence} == {"audio", "visual"}
            assert item.format == "open" or len(set(item.options)) == 4
        for item in (await make_streaming(job, script)).accepted():
            assert all(proof.end_s <= (item.response_s or item.query_s) for proof in item.evidence)

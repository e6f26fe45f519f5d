"""Small records for tests that need no video."""

from contextlib import asynccontextmanager

from cluereel.schemas.questions import QuestionSet
from cluereel.schemas.script import Entity, Line, Script, Segment, Shot, Sound
from cluereel.schemas.settings.load import load_settings
from cluereel.schemas.video import Source, VideoRecord
from cluereel.store.workspace import Workspace
from cluereel.tasks.job import Job
from cluereel.tasks.qa.clues import mine_clues, with_clues
from cluereel.tasks.qa.plan import families_needed, plan, questions_wanted, task_types
from cluereel.tasks.qa.writer import write_families
from cluereel.tasks.runtime import open_runtime

_SCENES = [
    ("The oven is never hot enough on Mondays.", "A door creaks", "kneads dough on a floured oak table"),
    ("Hand me the one we keep for guests.", "Glass clinks", "lifts a blue jar from the top shelf"),
    ("That was meant to be sugar.", "A cough", "tastes from a wooden spoon and grimaces"),
    ("Nobody needs to know about this.", "A bell rings twice", "slides a tray behind the curtain"),
    ("We open in five minutes.", "Rain drums steadily", "turns the sign on the glass door"),
    ("Tomorrow I label everything.", "Paper tears", "writes on a strip of tape with a red marker"),
]


def make_script(video_id="bakery"):
    """90 seconds in six segments, each with one line, one sound and one shot."""
    script = Script(
        video_id=video_id,
        duration_s=90,
        language="en",
        summary="The Bearded Baker spoils a batch before opening and hides it.",
        entities=[Entity(id="E1", name="Bearded Baker", kind="person", description="A man in a grey apron.")],
    )
    for n, (line, sound, action) in enumerate(_SCENES, 1):
        start = 15.0 * (n - 1)
        script.segments.append(Segment(number=n, start_s=start, end_s=start + 15))
        script.lines.append(
            Line(
                id=f"L{n}",
                start_s=start + 2,
                end_s=start + 6,
                text=line,
                speaker="Bearded Baker",
                speaker_id="E1",
            )
        )
        script.sounds.append(Sound(id=f"S{n}", start_s=start + 9, end_s=start + 11, text=sound))
        seen = f"The Bearded Baker {action}."
        script.shots.append(
            Shot(id=f"V{n}", start_s=start, end_s=start + 15, text=seen, entity_ids=["E1"], after_cut=n > 1)
        )
    return script


async def write_drafts(job, script):
    """The video's first families, unchecked."""
    families = families_needed(questions_wanted(script.duration_s, job.settings.qa), job.settings)
    briefs = plan(job.video_id, task_types(job), job.settings.qa, families, len(script.segments))
    clues = await mine_clues(job, script, briefs)
    return QuestionSet(clues=clues, items=await write_families(job, script, with_clues(job, briefs, clues)))


def make_record(video_id="bakery", **fields):
    return VideoRecord(source=Source(id=video_id, location=f"/videos/{video_id}.mp4", kind="file"), **fields)


@asynccontextmanager
async def open_job(folder, overrides=None, record=None):
    """A real Job on a workspace in `folder`, without Prefect."""
    settings = load_settings(overrides=overrides)
    async with open_runtime(Workspace.open(folder, create=True), settings) as runtime:
        yield Job(runtime, settings, record or make_record())

"""One video's stages. Each starts as soon as what it needs is there."""

import asyncio
from dataclasses import replace
from functools import partial

from ..schemas.errors import VideoError
from ..schemas.extensions import ENRICHERS
from ..schemas.questions import QuestionSet
from ..schemas.script import Episode, Line, Script, Segment, Shot, Transcript
from ..schemas.settings.qa import SOURCE
from ..store import paths
from ..tasks.check.judge import ITEM_CAUSES
from ..tasks.check.refine import refine
from ..tasks.collect import fetch
from ..tasks.collect.footage import blocked_footage
from ..tasks.collect.own_subtitles import with_own_subtitles
from ..tasks.episodes import joined, plan_episodes, shared_out
from ..tasks.filter import screen
from ..tasks.filter.measure import measure
from ..tasks.job import Job, together
from ..tasks.outcome import enforce
from ..tasks.qa import writer
from ..tasks.qa.clues import mine_clues, needs_clue, with_clues
from ..tasks.qa.compose import compose_questions
from ..tasks.qa.plan import SEGMENTS_FOR_CLUES, families_needed, plan, questions_wanted, task_types
from ..tasks.script.entities import list_entities
from ..tasks.script.listening import log_sounds, transcribe
from ..tasks.script.publish import publish_script
from ..tasks.script.segments import plan_shots, segment
from ..tasks.script.speakers import link_speakers
from ..tasks.script.summary import summarise
from ..tasks.script.visuals import describe_shots
from ..tasks.splits import place_video
from .engine.stage import stage


async def process_video(job: Job) -> None:
    record, settings = job.record, job.settings
    imported = record.source.kind == "import"
    transcript = None if imported else await admit_video(job)
    await place_video(job)
    await asyncio.to_thread(job.workspace.save_record, record)
    if settings.until == "filter":
        return
    if not imported:
        script = await write_script(job, transcript)
        await asyncio.to_thread(publish_script, job, script)
    elif (script := await asyncio.to_thread(job.workspace.script, job.video_id)) is None:
        raise VideoError("missing_file", "Its imported script is gone. Import it again.")
    await together(
        [
            *([_questions(job, script)] if settings.until == "qa" else []),
            *([_streaming(job, script)] if settings.stream.recipes else []),
        ]
    )


async def admit_video(job: Job) -> Transcript | None:
    """Decodes and filters, cheap before dear. Returns the transcript if the filters had to pay for it."""
    record, original = job.record, partial(fetch.fetch, job)

    async def metadata() -> None:
        enforce(record, await fetch.inspect(job))

    async def decode() -> None:
        await measure(job, original)
        enforce(record, await blocked_footage(job))

    async def picture() -> None:
        enforce(record, await screen.screen_picture(job, original))

    async def speech(heard: Transcript) -> None:
        enforce(record, await screen.screen_speech(job, heard))

    await (stage(job, "metadata", metadata) if record.source.kind == "url" else metadata())
    await stage(job, "decode", decode)
    transcript = None
    if screen.wanted(job):
        await stage(job, "picture filters", picture)
        heard = await fetch.captions(job)
        if heard is None:
            heard = transcript = await stage(job, "transcript", partial(transcribe, job))
        await stage(job, "speech filters", partial(speech, heard))
    return transcript


async def write_script(job: Job, known: Transcript | None = None) -> Script:
    measured, settings = job.measured, job.settings.script

    async def hear() -> Transcript:
        return await with_own_subtitles(
            job, known or await stage(job, "transcript", partial(transcribe, job))
        )

    transcript = asyncio.ensure_future(hear())
    if job.settings.qa.language == SOURCE:
        job.spoken_language = (await transcript).language
    sounds = asyncio.ensure_future(stage(job, "sounds", partial(log_sounds, job)))
    entities = asyncio.ensure_future(stage(job, "entities", partial(list_entities, job)))

    async def speakers() -> list[Line]:
        return await stage(
            job, "speakers", partial(link_speakers, job, (await transcript).lines, await entities)
        )

    async def visuals() -> tuple[list[Segment], list[Shot]]:
        cuts_s = sorted([*measured.cuts_s, *measured.transitions_s])
        segments = segment(measured.duration_s, (await transcript).lines, cuts_s, settings.segment_s)
        planned = plan_shots(segments, cuts_s, settings.max_shot_s)
        return segments, await stage(job, "visuals", partial(describe_shots, job, planned, await entities))

    lines = asyncio.ensure_future(speakers())
    seen = asyncio.ensure_future(visuals())
    await together([transcript, sounds, entities, lines, seen])
    segments, shots = seen.result()
    script = Script(
        video_id=job.video_id,
        duration_s=measured.duration_s,
        language=transcript.result().language,
        entities=entities.result(),
        segments=segments,
        lines=lines.result(),
        sounds=sounds.result(),
        shots=shots,
    )
    script.summary = await stage(job, "summary", partial(summarise, job, script))
    for name, enrich in ENRICHERS.functions(Script, awaited=True).items():
        script = await stage(job, name, partial(enrich, job, script))
    return script


async def write_questions(job: Job, script: Script) -> QuestionSet:
    """Drafts, and then the gate: on the whole video, or on each episode of a long one."""
    job.spoken_language = script.language
    if not script.lines and not script.sounds:
        job.record.notes.append("Nothing can be heard, so no question can need sound.")
        return QuestionSet()
    if not script.lines:
        job.record.notes.append("Nobody speaks, so questions rest on other sounds.")
    episodes = await job.runtime.on_cpu(plan_episodes, script, job.settings.qa)
    questions = await (_in_episodes(job, script, episodes) if episodes else _checked(job, script))
    if not questions.items:
        job.record.notes.append(f"No questions. {writer.why_no_drafts(job)}")
    elif all(item.state == "rejected" for item in questions.items):
        job.record.notes.append(
            "No question passed the gate. `cluereel status` shows which checks rejected them."
        )
    return questions


async def _in_episodes(job: Job, script: Script, episodes: list[Episode]) -> QuestionSet:
    """An episode that the model refuses, or cannot write on, does not cost the others."""
    parts = await job.runtime.on_cpu(lambda: [(episode, script.part(episode)) for episode in episodes])
    usable = [(episode, part) for episode, part in parts if part.shots and (part.lines or part.sounds)]
    shares = shared_out([episode.duration_s for episode, _ in usable], job.settings.qa)
    refusals: list[VideoError] = []

    async def written(index: int) -> tuple[Episode, QuestionSet]:
        episode, part = usable[index]
        settings = job.settings.model_copy(update={"qa": shares[index]})
        try:
            return episode, await _checked(replace(job, settings=settings, episode=episode), part)
        except VideoError as error:
            refusals.append(error)
            if error.cause not in ITEM_CAUSES or len(refusals) == len(shares):
                raise
            job.record.notes.append(f"Episode {episode.number} has no questions: {error}")
            return episode, QuestionSet()

    return joined(await together(map(written, shares)), episodes)


async def _checked(job: Job, script: Script) -> QuestionSet:
    drafts = await (_written(job, script) if writer.has_writer(job) else _composed(job, script))
    return await stage(job, "checks", partial(refine, job, script, drafts))


async def _written(job: Job, script: Script) -> QuestionSet:
    settings = job.settings
    families = families_needed(questions_wanted(script.duration_s, settings.qa), settings)
    briefs = plan(job.part_id, task_types(job), settings.qa, families, len(script.segments))
    if settings.qa.clue_guided and len(script.segments) < SEGMENTS_FOR_CLUES and not job.episode:
        job.record.notes.append("Too short for the tasks whose clues lie far apart.")
    clues = []
    if any(needs_clue(job, brief) for brief in briefs):
        clues = await stage(job, "clues", partial(mine_clues, job, script, briefs))
    write = partial(writer.write_families, job, script, with_clues(job, briefs, clues))
    return QuestionSet(clues=clues, items=await stage(job, "questions", write))


async def _composed(job: Job, script: Script) -> QuestionSet:
    compose = partial(job.runtime.on_cpu, compose_questions, script, job.settings)
    return QuestionSet(items=await stage(job, "composed questions", compose))


async def _questions(job: Job, script: Script) -> None:
    questions = await write_questions(job, script)
    await job.save(paths.QUESTIONS, questions)
    job.record.funnel = questions.funnel()


async def _streaming(job: Job, script: Script) -> None:
    from ..tasks.stream.recipes import make_streaming

    questions = await stage(job, "streaming", partial(make_streaming, job, script))
    await job.save(paths.STREAMING, questions)
    job.record.streaming_funnel = questions.funnel()

"""Lets the user's own subtitle files correct a video's transcript."""

import asyncio
from pathlib import PurePosixPath

from pydantic import BaseModel

from ...schemas.errors import UsageError
from ...schemas.script import Transcript
from ...store import paths
from ...text.correction import Correction, correct_transcript
from ...text.subtitles import Cue, read_cues
from ..job import Job
from .sources.sidecars import read_sidecar

_CHOICE = paths.stage("subtitles", "used")


class _Choice(BaseModel):
    """What a script was made with. The files may change or go, and its paid replies must still be found."""

    files: list[str] = []
    cues: list[Cue] = []
    notes: list[str] = []


async def with_own_subtitles(job: Job, transcript: Transcript) -> Transcript:
    """The transcript, corrected by the file that fits it best. The record's notes say what became of each.

    A video that has a script keeps the subtitles that it was made with, or none, until it is redone.
    """
    files, workspace = job.record.source.subtitles, job.workspace
    if not files:
        return transcript
    if job.redo or not await asyncio.to_thread(workspace.exists, job.path(paths.SCRIPT)):
        await job.save(_CHOICE, choice := await job.runtime.on_cpu(_choose, files, transcript))
    else:
        choice = await asyncio.to_thread(workspace.read, job.path(_CHOICE), _Choice) or _Choice()
    job.record.notes += choice.notes
    if later := [_name(file) for file in files if _name(file) not in choice.files]:
        job.record.notes.append(f"{later[0]} came after the script was written. `--redo` tries it.")
    if not choice.cues:
        return transcript
    return (await job.runtime.on_cpu(correct_transcript, transcript, choice.cues)).transcript


def _choose(files: list[str], transcript: Transcript) -> _Choice:
    notes: list[str] = []
    fitting: list[tuple[str, list[Cue], Correction]] = []
    for file in files:
        faults: list[str] = []
        try:
            cues = read_cues(
                read_sidecar(file), on_fault=lambda n, why, to=faults: to.append(f"line {n}: {why}")
            )
        except (UsageError, ValueError) as error:
            notes.append(f"{_name(file)} was not used: {str(error).rstrip('.')}.")
            continue
        correction = correct_transcript(transcript, cues)
        if correction.refusal:
            notes.append(
                f"{_name(file)} was not used: {faults[0] if faults and not cues else correction.refusal}."
            )
            continue
        fitting.append((_name(file), cues, correction))
        if faults:
            notes.append(f"{_name(file)} has {len(faults)} cues that cannot be read, such as at {faults[0]}.")
    choice = _Choice(files=list(map(_name, files)), notes=notes)
    if fitting:
        name, choice.cues, correction = max(fitting, key=lambda entry: entry[2].agreement)
        count = correction.words_changed
        choice.notes.insert(
            0, f"{name} matches the speech, and corrected {count:,} word{'s' * (count != 1)}."
        )
    return choice


def _name(file: str) -> str:
    return PurePosixPath(file).name

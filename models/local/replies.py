"""Answers each stage's request from its facts, since the local models cannot follow a prompt."""

from functools import partial

from pydantic import BaseModel, RootModel

from ...schemas.errors import UsageError
from ...schemas.judging import LETTERS, AnswersReply, GradesReply, Passage, Shown
from ...schemas.requests import Media, Request
from ...schemas.script import UNKNOWN_SPEAKER
from ...schemas.settings import Settings
from ...schemas.settings.models import ModelSettings, Role
from ..backend import MediaLoader
from ..catalog import binding_for
from . import judge, script_stages, worker
from .senses import Senses
from .worker import on_worker

_SCRIPT_STAGES = {
    "script/transcript": script_stages.transcript,
    "script/sounds": script_stages.sounds,
    "script/entities": script_stages.entities,
    "script/speakers": script_stages.speakers,
    "script/summary": script_stages.summary,
    "script/visuals": script_stages.visuals,
}


class Responder:
    def __init__(self, settings: Settings, load_media: MediaLoader) -> None:
        self._settings = settings
        self._senses = Senses(settings.local, load_media)

    async def reply_to(self, request: Request) -> BaseModel:
        """Raises UsageError for a stage that only a model which follows prompts can serve."""
        facts = request.facts
        if stage := _SCRIPT_STAGES.get(request.stage):
            return await stage(self._senses, request)
        if request.stage == "check/answer":
            ask = partial(judge.answer, passages=facts["view"].passages, reader=self._reader(request))
            return AnswersReply(
                answers=[await on_worker(partial(ask, shown)) for shown in facts["questions"]]
            )
        if request.stage == "check/grade":
            grade = partial(judge.grade, reader=self._reader(request))
            return GradesReply(grades=[await on_worker(partial(grade, pair)) for pair in facts["pairs"]])
        if request.stage == "eval/answer":
            passages = [
                p for media in script_stages.media_of(request) for p in await self._perceive(request, media)
            ]
            shown = Shown(number=1, question=facts["question"], options=facts["options"])
            answer = await on_worker(partial(judge.answer, shown, passages, self._reader(request)))
            return RootModel({"answer": answer.answer or LETTERS[answer.odds.index(max(answer.odds))]})
        role = request.role
        raise UsageError(
            f"The local models are too small for {request.stage}. Give the `{role}` role a stronger model: "
            f"--set models.{role}.backend=gemini with GEMINI_API_KEY set, or models.{role}.backend=openai "
            f"with models.{role}.name and models.{role}.base_url."
        )

    async def _perceive(self, request: Request, media: Media) -> list[Passage]:
        """What the media holds, found afresh: a model under test is never given the script."""
        events: list[tuple[dict[str, str], list]] = []
        if media.kind != "visual":
            lines, _ = await self._senses.lines(media, self._model(request, "hear"))
            sounds = await self._senses.sounds(media, self._model(request, "hear"))
            events += [
                ({"modality": "audio", "speaker": UNKNOWN_SPEAKER}, lines),
                ({"modality": "audio"}, sounds),
            ]
        if media.kind != "audio":
            events.append(
                ({"modality": "visual"}, await self._senses.shots(media, self._model(request, "see")))
            )
        found = sorted(
            ({**dict(e), **kind} for kind, part in events for e in part), key=lambda e: e["start_s"]
        )
        return [Passage(**{**fields, "id": f"P{n}"}) for n, fields in enumerate(found, 1)]

    def _reader(self, request: Request) -> judge.ReaderSource:
        return partial(worker.reader, self._model(request, "judge"), self._settings.local.device)

    def _model(self, request: Request, role: Role) -> str:
        """A request may need a second role's model, which is the local default if that role is remote."""
        if role == request.role:
            return str(request.binding.name)
        models = self._settings.models
        ours = ModelSettings(preset=request.binding.backend)
        is_ours = (getattr(models, role).backend or models.preset or ours.preset) == ours.preset
        return str(binding_for(models if is_ours else ours, role).name)

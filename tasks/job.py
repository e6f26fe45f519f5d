"""What a stage is given: one video's settings, and the means to ask models and keep results."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from ..models.catalog import backend_class, binding_for
from ..prompts.loader import Prompts
from ..schemas.digest import digest
from ..schemas.errors import Deferred, UsageError, VideoError
from ..schemas.languages import ENGLISH, language_name
from ..schemas.measurements import Measurements
from ..schemas.requests import Media, Part, Reply, Request
from ..schemas.script import Episode
from ..schemas.settings import Settings
from ..schemas.settings.models import Binding, Role
from ..schemas.video import VideoRecord
from ..store import paths
from ..store.workspace import Workspace
from .keys import ServerKeys, reply_schema, server_of
from .runtime import Runtime

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)
MAX_FAULTS_NAMED = 12
# Output limits are sized for English, and most other languages take more tokens to say the same.
ROOM_OUTSIDE_ENGLISH = 2


@dataclass
class Tally:
    """How much of a stage was done anew, and how much came from the workspace."""

    fresh: int = 0
    reused: int = 0


tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


@dataclass
class Job:
    """Stages are deterministic given their replies, so running one again costs no request."""

    runtime: Runtime
    settings: Settings
    record: VideoRecord
    redo: bool = field(default=False, kw_only=True)  # The user asked for a finished video again.
    extra_rounds: int = field(default=0, kw_only=True)  # Of attempts, beside the record's `retries`.
    episode: Episode | None = field(default=None, kw_only=True)  # The part of the video that it works on.
    unwritten: list[str] = field(default_factory=list, kw_only=True)  # Why each brief gave no draft.
    spoken_language: str | None = field(default=None, kw_only=True)  # Set once the transcript is there.

    @property
    def video_id(self) -> str:
        return self.record.id

    @property
    def part_id(self) -> str:
        """Names the episode, or the video if it is whole. Seeds what must differ from one to the next."""
        return f"{self.video_id}-{self.episode.number}" if self.episode else self.video_id

    @property
    def language(self) -> str:
        """That descriptions, questions and answers are written in."""
        return self.settings.qa.language_for(self.spoken_language)

    @property
    def workspace(self) -> Workspace:
        return self.runtime.workspace

    @property
    def prompts(self) -> Prompts:
        return self.runtime.shared(Prompts, self.settings.prompts.dir)

    @property
    def measured(self) -> Measurements:
        if self.record.measurements is None:
            raise VideoError("missing_file", "This needs the video itself, and only its labels are here.")
        return self.record.measurements

    def binding(self, role: Role) -> Binding:
        return binding_for(self.settings.models, role)

    def model_key(self, role: Role) -> tuple[str | float | None, ...]:
        """Identifies the role's model and its server, for the keys of results that rest on its replies."""
        binding = self.binding(role)
        return *binding.identity(), *filter(None, [self._server_key(binding)])

    def path(self, name: str) -> str:
        return paths.video(self.video_id, name)

    def media(
        self, kind: Literal["both", "audio", "visual"], start_s: float = 0, end_s: float | None = None
    ) -> Media:
        """Without times, the job's episode or the whole video."""
        measured = self.measured
        if self.episode and end_s is None:
            start_s, end_s = self.episode.start_s, self.episode.end_s
        end_s = measured.duration_s if end_s is None else min(end_s, measured.duration_s)
        return Media(path=measured.proxy, kind=kind, start_s=start_s, end_s=end_s)

    async def save(self, name: str, result: BaseModel) -> None:
        await asyncio.to_thread(self.workspace.write, self.path(name), result)

    async def memo(
        self, name: str, inputs: Any, kind: type[Model], compute: Callable[[], Awaitable[Model]]
    ) -> Model:
        """The stored result for these inputs, computed if there is none. For work that asks no model."""
        file = paths.stage(name, digest(inputs))
        stored = await asyncio.to_thread(self.workspace.read, self.path(file), kind)
        _count(fresh=stored is None)
        if stored is None:
            await self.save(file, stored := await compute())
        return stored

    async def ask(
        self,
        role: Role,
        prompt: str,
        kind: type[Model],
        facts: Mapping[str, Any],
        *,
        max_output_tokens: int,
        shared: Sequence[Part] = (),
        check: Callable[[Model], list[str]] = lambda _: [],
        blemishes: Callable[[Model], list[str]] = lambda _: [],
        salvage: bool = False,
    ) -> Model:
        """Render the prompt after `shared`, and ask until `check` names no fault.

        When the attempts run out, raises VideoError, or with `salvage` returns the last reply that
        parsed, of which the caller keeps the valid part. `blemishes` are asked about like faults, but
        are not worth the video: the last attempt may have them.
        """
        parts = (*shared, self.prompts.render(prompt, **facts))
        if in_language := self._language_instruction(prompt):
            parts, max_output_tokens = (*parts, in_language), ROOM_OUTSIDE_ENGLISH * max_output_tokens
        attempts = self.settings.prompts.attempts
        faults: list[str] = []
        parsed: Model | None = None
        binding = self.binding(role)
        blocks = cut_offs = 0
        rounds = 1 + self.record.retries + self.extra_rounds
        # Failed attempts are stored too, so each `resume` of a failed video grants a new round.
        for attempt in range(attempts * rounds):
            correction = [self.prompts.render("retry", faults=faults[:MAX_FAULTS_NAMED])] if faults else []
            room = 2 ** min(cut_offs, 2)
            roomier = binding.model_copy(update={"thinking_tokens": binding.thinking_tokens * room})
            reply = await self._reply(
                Request(
                    video_id=self.video_id,
                    stage=prompt,
                    role=role,
                    binding=roomier,
                    parts=(*parts, *correction),
                    reply_schema=reply_schema(kind),
                    max_output_tokens=max_output_tokens * room,
                    attempt=attempt,
                    variant=backend_class(binding.backend).variant(self.settings, prompt),
                    server=self._server_key(binding),
                    facts=facts,
                )
            )
            if reply.finish == "blocked":
                # Innocent videos are blocked at times, so one more try is worth its price. Two are not.
                if (blocks := blocks + 1) >= 2 * rounds:
                    raise VideoError("blocked", f"{binding.name} blocked {prompt}: {reply.detail}")
                faults = faults or [f"The request was blocked ({reply.detail})."]
                continue
            cut_offs += reply.finish == "cut_off"
            candidate, faults = _parse(reply, kind)
            is_last = attempt + 1 >= attempts
            if candidate is not None:
                parsed, faults = candidate, check(candidate) + ([] if is_last else blemishes(candidate))
            if parsed is not None and (not faults or (salvage and is_last)):
                return parsed
        raise VideoError("invalid_reply", f"{binding.name} gave no valid reply to {prompt}: {faults[0]}")

    def _language_instruction(self, prompt: str) -> str:
        """It is a part of its own, so that it also follows a user's version of the prompt."""
        if self.language == ENGLISH:
            return ""
        return self.prompts.render("language", prompt=prompt, language=language_name(self.language))

    def _server_key(self, binding: Binding) -> str | None:
        return server_of(binding) and self.runtime.shared(ServerKeys, self.workspace).of(binding)

    async def _reply(self, request: Request) -> Reply:
        stored = await self.runtime.dispatcher.stored(request)
        _count(fresh=stored is None)
        return stored or await self.runtime.dispatcher.send(request)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all, and only then raise: a reply that is being paid for is never cancelled by a sibling."""
    tasks = [asyncio.ensure_future(part) for part in work]
    await asyncio.gather(*tasks, return_exceptions=True)
    if errors := [error for task in tasks if (error := task.exception())]:
        raise min(errors, key=lambda error: (not isinstance(error, UsageError), isinstance(error, Deferred)))
    return [task.result() for task in tasks]


def chunks(items: Sequence[T], most: int) -> list[Sequence[T]]:
    """As few groups as `most` allows, of nearly equal size."""
    count = -(-len(items) // most)
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def _count(*, fresh: bool) -> None:
    if current := tally.get():
        current.fresh += fresh
        current.reused += not fresh


def _parse(reply: Reply, kind: type[Model]) -> tuple[Model | None, list[str]]:
    if reply.finish == "cut_off":
        return None, ["The reply was cut off at the output limit."]
    if reply.finish == "empty":
        return None, [f"The reply was empty ({reply.detail})."]
    try:
        return kind.model_validate_json(reply.text), []
    except ValidationError as error:
        return None, [f"{'.'.join(map(str, e['loc'])) or 'reply'}: {e['msg']}" for e in error.errors()]

"""The requests that a video of a given length is expected to make.

The counts follow the stages' own grouping. The sizes are those of our prompts, and of replies as long as the
published method's: 150 spoken words and 675 words of visuals a minute. `python -m benchmarks.estimate`
compares the result with real runs.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...models.catalog import binding_for
from ...models.prices import AUDIO_TOKENS_PER_S, price_of
from ...schemas.questions import Split
from ...schemas.settings import Settings
from ...schemas.settings.models import Role
from ...schemas.writing import Brief
from ..qa.clues import SPARE_CLUES
from ..qa.writer import SEGMENTS_FOR_CLUES
from ..script.windows import windows

MIN_CACHED_TOKENS = 4096
# Tokens a second of video.
HEARD_TEXT, SEEN_TEXT = 6.6, 18.5
# Tokens a question, open and multiple choice.
DRAFT_TOKENS = {"open": 122, "mcq": 175}
SHOWN_TOKENS = {"open": 30, "mcq": 72}
CITES_PER_CLUE = 2.3


@dataclass(frozen=True)
class Work:
    """All of a video's requests of one kind. The counts are expected values."""

    stage: str
    role: Role
    requests: float
    input_tokens: float
    output_tokens: float
    cached_tokens: float = 0.0


def transcript_work(duration_s: float, settings: Settings) -> Work:
    count = len(windows(duration_s, settings.script.window_s))
    asked = 350 * count + AUDIO_TOKENS_PER_S * duration_s
    return Work("script/transcript", "hear", count, asked, 10 * count + 6.8 * duration_s)


def script_work(duration_s: float, has_audio: bool, settings: Settings) -> Iterator[Work]:
    script = settings.script
    count = len(windows(duration_s, script.window_s))
    audio = AUDIO_TOKENS_PER_S * duration_s * has_audio
    picture = _picture_tokens(duration_s, settings, "see")
    if has_audio:
        yield transcript_work(duration_s, settings)
        yield Work("script/sounds", "hear", count, 340 * count + audio, 8 * count + 1.5 * duration_s)
    both = audio + picture
    # The entity list goes first, and leaves the video in the cache.
    cached = _cached(both, count, settings, "see") if script.entities else 0
    if script.entities:
        yield Work("script/entities", "see", count, 370 * count + both, 150 * count)
    if script.speakers and has_audio:
        asked = 470 * count + 4.8 * duration_s + both
        yield Work("script/speakers", "see", count, asked, 4.3 * duration_s, cached)
    yield Work("script/summary", "see", count, 365 * count + both, 115 * count, cached)
    requests = math.ceil(_segments(duration_s, settings) / script.segments_per_request)
    yield Work("script/visuals", "see", requests, 600 * requests + duration_s + picture, 20 * duration_s)


def question_work(
    duration_s: float, briefs: Sequence[Brief], split: Split, settings: Settings
) -> Iterator[Work]:
    """Every draft is taken to pass the gate."""
    qa, segments = settings.qa, _segments(duration_s, settings)
    script = 200 + (HEARD_TEXT + SEEN_TEXT) * duration_s
    direct = [brief for brief in briefs if not (qa.clue_guided and brief.task.clue)]
    guided = [b for b in briefs if qa.clue_guided and b.task.clue and segments >= SEGMENTS_FOR_CLUES]
    if direct:
        requests = math.ceil(_task_count(direct) / qa.tasks_per_request)
        yield Work("qa/write", "write", requests, requests * (1450 + script), _drafted(direct))
    if guided:
        requests = math.ceil(_task_count(guided) / qa.tasks_per_request)
        clues = len(guided) + SPARE_CLUES * _task_count(guided) * settings.checks.enabled
        yield Work("qa/mine", "write", requests, requests * (750 + script), 82 * clues)
        requests = math.ceil(len(guided) / qa.questions_per_request)
        cited = 1 - (1 - 1 / segments) ** (CITES_PER_CLUE * len(guided) / requests)
        asked = requests * (1400 + cited * script) + 80 * len(guided)
        yield Work("qa/write", "write", requests, asked, _drafted(guided))
    if settings.checks.enabled and (direct or guided):
        yield from _check_work(duration_s, [*direct, *guided], split, settings)


def _check_work(duration_s: float, briefs: list[Brief], split: Split, settings: Settings) -> Iterator[Work]:
    checks, count = settings.checks, len(briefs)
    role: Role = "write" if split == "test" else "judge"
    # Questions that share evidence are kept apart, and a short video has little to share out.
    groups = min(count, math.ceil(count / checks.items_per_request) + 0.8 + 4 * count / duration_s)
    shown = sum(SHOWN_TOKENS[brief.format] for brief in briefs)
    for tokens_per_s in (0, HEARD_TEXT, SEEN_TEXT, HEARD_TEXT + SEEN_TEXT):
        asked = groups * (400 + tokens_per_s * duration_s) + shown
        yield Work("check/answer", role, groups, asked, 48 * count)
    if graded := sum(brief.format == "open" for brief in briefs):
        requests = math.ceil(graded / (2 * checks.items_per_request))
        yield Work("check/grade", role, requests, 380 * requests + 112 * graded, 26 * graded)

    share = checks.test_media_share if split == "test" else checks.media_share
    if binding_for(settings.models, role).backend != "gemini":
        role = "see"
    requests = groups * (1 - (1 - share) ** (count / groups))
    audio, picture = AUDIO_TOKENS_PER_S * duration_s, _picture_tokens(duration_s, settings, role)
    seen_before = binding_for(settings.models, role).name == binding_for(settings.models, "see").name
    for media in (audio, picture, audio + picture):
        cached = requests * _cached(media, 1, settings, role) * (seen_before and media == audio + picture)
        asked = requests * (400 + media) + share * shown
        yield Work("check/answer", role, requests, asked, 48 * share * count, cached)


def _segments(duration_s: float, settings: Settings) -> int:
    return max(1, round(duration_s / settings.script.segment_s))


def _picture_tokens(duration_s: float, settings: Settings, role: Role) -> float:
    return math.ceil(duration_s) * price_of(binding_for(settings.models, role), role).frame_tokens


def _cached(tokens: float, requests: int, settings: Settings, role: Role) -> float:
    caches = binding_for(settings.models, role).backend == "gemini"
    return tokens if caches and tokens / requests >= MIN_CACHED_TOKENS else 0


def _task_count(briefs: Sequence[Brief]) -> int:
    return len({brief.task.name for brief in briefs})


def _drafted(briefs: Sequence[Brief]) -> int:
    return sum(DRAFT_TOKENS[brief.format] for brief in briefs)

"""The requests that a video of a given length is expected to make.

The counts follow the stages' own grouping. The sizes are those of our prompts, and of replies as long as the
published method's: 150 spoken words and 675 words of visuals a minute. `python -m benchmarks.estimate`
compares the result with real runs.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...models.catalog import binding_for
from ...models.prices import AUDIO_TOKENS_PER_S, price_of
from ...schemas.questions import Split
from ...schemas.settings import Settings
from ...schemas.settings.models import Role
from ...schemas.writing import FAMILY_SIZE, TaskType
from ..qa.plan import families_needed, plan, questions_wanted
from ..script.windows import windows

# Tokens a second of video. The writer's script adds times and brackets to both.
HEARD_TEXT, SEEN_TEXT, TIMING_TEXT = 6.6, 20.0, 6.0
# Tokens a question: as written, as shown to the judge open and with options, and as answered and graded.
WRITTEN, SHOWN_OPEN, SHOWN_MCQ, ANSWERED, GRADED = 70, 32, 75, 45, 75
# A family needs a line for each member.
SECONDS_PER_MEMBER = 4
# In the trial: the most clues that the writer found for a task, and the members that a clue gave.
MOST_CLUES, CLUE_MEMBERS = 3, 2
PASSED = 0.2  # The share of drafts that neither sense answers at the first try.


@dataclass(frozen=True)
class Work:
    """All of a video's requests of one kind. The counts are expected values."""

    stage: str
    role: Role
    requests: float
    input_tokens: float
    output_tokens: float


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
    if script.entities:
        yield Work("script/entities", "see", count, 370 * count + both, 150 * count)
    if script.speakers and has_audio:
        asked = 470 * count + 4.8 * duration_s + both
        yield Work("script/speakers", "see", count, asked, 4.3 * duration_s)
    yield Work("script/summary", "see", count, 365 * count + 21 * duration_s, 115 * count)
    requests = math.ceil(_segments(duration_s, settings) / script.segments_per_request)
    yield Work("script/visuals", "see", requests, 800 * requests + duration_s + picture, 26 * duration_s)


def question_work(
    duration_s: float, known: dict[str, TaskType], split: Split, settings: Settings
) -> Iterator[Work]:
    """At the trial's yield, and without a round of repair."""
    qa, script = settings.qa, 200 + (HEARD_TEXT + SEEN_TEXT) * duration_s
    families = families_needed(questions_wanted(duration_s, qa), settings)
    briefs = plan("", known, qa, families, _segments(duration_s, settings))
    wanted = Counter(brief.task.name for brief in briefs if qa.clue_guided and brief.task.clue)
    clues = sum(min(count, MOST_CLUES) for count in wanted.values())
    script += TIMING_TEXT * duration_s
    if wanted:
        requests = math.ceil(len(wanted) / qa.tasks_per_request)
        yield Work("qa/mine", "write", requests, requests * (1100 + script), 90 * clues)
    direct = len(briefs) - wanted.total()
    members = min(FAMILY_SIZE, duration_s / SECONDS_PER_MEMBER)
    drafts = direct * members + clues * CLUE_MEMBERS
    requests = math.ceil((direct + clues) / qa.questions_per_request)
    instructions = 1800 + 130 * len({brief.task.name for brief in briefs})
    asked = requests * (instructions + script) + 80 * clues
    yield Work("qa/write", "write", requests, asked, WRITTEN * drafts + 40 * (direct + clues))
    if not (settings.checks.enabled and briefs):
        return
    passed, senses = PASSED * drafts, (HEARD_TEXT, SEEN_TEXT)
    # Each sense is asked once for each member of a family, and once for the questions about the other sense.
    groups = math.ceil(members) + 1
    shown = [(tokens_per_s, drafts / groups) for tokens_per_s in senses] * groups
    shown += [(tokens_per_s, passed) for tokens_per_s in (0, *senses, sum(senses))]
    yield from _check_work(duration_s, shown, passed, SHOWN_OPEN, split, settings)
    graded = 2 * drafts + 4 * passed
    requests = 1 + math.ceil(drafts / settings.checks.items_per_request)
    yield Work("check/grade", _judge(split), requests, 350 * requests + GRADED * graded, 9 * graded)
    if qa.mcq_share and members == FAMILY_SIZE:
        shown = [(tokens_per_s, passed / 2) for tokens_per_s in (0, *senses, sum(senses))]
        yield from _check_work(duration_s, shown, passed / 8, SHOWN_MCQ, split, settings)


def _check_work(
    duration_s: float,
    views: Sequence[tuple[float, float]],
    passed: float,
    shown_tokens: int,
    split: Split,
    settings: Settings,
) -> Iterator[Work]:
    """`views` holds each view's tokens a second and its number of questions. `passed` reach the media."""
    checks, role = settings.checks, _judge(split)
    for tokens_per_s, count in views:
        groups = math.ceil(count / checks.items_per_request)
        asked = groups * (400 + tokens_per_s * duration_s) + count * shown_tokens
        yield Work("check/answer", role, groups, asked, ANSWERED * count)

    share = checks.test_media_share if split == "test" else checks.media_share
    if not binding_for(settings.models, role).can.takes_any_media:
        role = "see"
    audio, picture = AUDIO_TOKENS_PER_S * duration_s, _picture_tokens(duration_s, settings, role)
    for media in (audio, picture, audio + picture):
        asked = 400 + media + passed * shown_tokens
        yield Work("check/answer", role, share, share * asked, share * ANSWERED * passed)


def _judge(split: Split) -> Role:
    return "write" if split == "test" else "judge"


def _segments(duration_s: float, settings: Settings) -> int:
    return max(1, round(duration_s / settings.script.segment_s))


def _picture_tokens(duration_s: float, settings: Settings, role: Role) -> float:
    return math.ceil(duration_s) * price_of(binding_for(settings.models, role), role).frame_tokens

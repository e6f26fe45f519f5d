"""Has a person answer a video's questions from one sense or both, before they see any key.

A sheet holds no key, evidence, script or title. The keys come once all of it is answered, since each would
tell something of the other sense.
"""

import re
import threading

from ..corpus.dataset.reviews import ReviewedItem
from ..corpus.scoring.predictions import mark
from ..schemas.decisions import Attempt, Decision, Senses
from ..schemas.digest import seeded
from ..schemas.evaluation import Question
from ..schemas.questions import Item
from ..tasks.check.views import MEDIA_CHECKS
from .errors import Outdated, Refused
from .forms import Reviewer, SelfGrade, SheetAnswers, SheetQuery
from .pages import Document
from .playback import Playback
from .service import ReviewService, VideoItems
from .snapshot import Snapshot

QUESTIONS_PER_SHEET = 8
_SCRIPT_CHECKS = {"audio": "audio_only", "visual": "visual_only", "both": "full"}


class AnswerSheets:
    """A person gets one sheet on a video, and none on a video that they have reviewed."""

    def __init__(self, service: ReviewService, playback: Playback) -> None:
        self._service = service
        self._playback = playback
        self._writing = threading.Lock()

    def next_sheet(self, snapshot: Snapshot, query: SheetQuery) -> Document:
        """An answered sheet that waits for the person's grades, or else the next to answer.

        That it was shown is stored, so that nobody answers from one sense what they have met in another.
        """
        for video_id in self._service.log.by_video():
            attempts = (decision.attempt for decision in self._answers(video_id, query).values())
            if any(attempt and attempt.correct is None for attempt in attempts):
                graded = self._with_keys(self._service.load(video_id), query)
                if any(row["correct"] is None for row in graded["keys"]):
                    return graded
        for video_id in snapshot.finished:
            record = snapshot.records[video_id]
            if query.split not in (None, snapshot.splits[video_id]) or not record.funnel.accepted:
                continue
            if self._knows(video_id, query):
                continue
            entries = _drawn(self._service.load(video_id))
            if entries and not self._knows(video_id, query) and self._playback.of(record).location:
                if not any(d.person == query.person for d in self._service.log.of(video_id)):
                    shown = Attempt(senses=query.senses, format=entries[0].item.format)
                    self._service.append(query, entries[0], action="answer", attempt=shown)
                return {
                    "video_id": video_id,
                    "duration_s": record.measurements and record.measurements.duration_s,
                    "episode": entries[0].item.episode,
                    "questions": [_question(entry, query) for entry in entries],
                }
        return {"video_id": None}

    def submit(self, form: SheetAnswers) -> Document:
        """Stores the answers, and gives the keys."""
        with self._writing:
            video = self._service.load(form.video_id)
            entries = _drawn(video)
            if self._knows(form.video_id, form):
                raise Outdated("You already know more of this video, so these answers cannot count.")
            if not entries or form.answers.keys() != {entry.content for entry in entries}:
                raise Outdated("These questions have changed since they were shown, so nothing was recorded.")
            attempts = [_attempt(entry.item, form.answers[entry.content], form.senses) for entry in entries]
            for entry, attempt in zip(entries, attempts, strict=True):
                self._service.append(form, entry, action="answer", attempt=attempt)
        return self._with_keys(video, form)

    def grade(self, form: SelfGrade) -> Document:
        video = self._service.load(form.video_id)
        given = self._answers(form.video_id, form).get(form.content)
        if not (given and given.attempt and given.attempt.self_graded):
            raise Refused("Only an open answer of your own can be graded.")
        attempt = given.attempt.model_copy(update={"correct": form.correct})
        self._service.append(form, video.with_content(form.content), action="answer", attempt=attempt)
        return self._with_keys(video, form)

    def _knows(self, video_id: str, asking: SheetQuery | SheetAnswers) -> bool:
        """Whether they have met more of the video than an unanswered sheet in these senses."""
        own = (d.attempt for d in self._service.log.of(video_id) if d.person == asking.person)
        return any(not attempt or attempt.answer or attempt.senses != asking.senses for attempt in own)

    def _answers(self, video_id: str, reviewer: Reviewer) -> dict[str, Decision]:
        """The latest for each content."""
        own = (d for d in self._service.log.of(video_id) if d.person == reviewer.person)
        return {d.content: d for d in own if d.attempt and d.attempt.answer}

    def _with_keys(self, video: VideoItems, reviewer: Reviewer) -> Document:
        answers = self._answers(video.record.id, reviewer)
        keys = [
            _question(entry, reviewer) | {"key": entry.item.conclusion, **dict(given.attempt or ())}
            for entry in video.items
            if (given := answers.get(entry.content))
        ]
        return {"video_id": video.record.id, "keys": keys}


def _drawn(video: VideoItems) -> list[ReviewedItem]:
    """The same for everyone, from one episode. No two share a family or evidence, which would be a hint."""
    entries = [entry for entry in video.items if entry.stands and not entry.item.recipe]
    entries.sort(key=lambda entry: seeded(entry.lineage).random())
    drawn, used = [], set[str | None]()
    for entry in entries:
        rests_on = {entry.item.family, *(proof.id for proof in entry.item.evidence)} - {None, ""}
        if entry.item.episode == entries[0].item.episode and used.isdisjoint(rests_on):
            drawn.append(entry)
            used |= rests_on
    return drawn[:QUESTIONS_PER_SHEET]


def _question(entry: ReviewedItem, reviewer: Reviewer) -> Document:
    item = entry.item
    return {
        "content": entry.content,
        "question": item.question,
        "options": item.options
        and seeded(reviewer.person, entry.content).sample(item.options, len(item.options)),
        "language": item.language,
        "is_order": bool(item.events),
    }


def _attempt(item: Item, answer: str, senses: Senses) -> Attempt:
    """Code marks a choice, an order, a count, and yes or no. The person grades any other answer."""
    if not answer or (item.options and answer not in item.options):
        raise Refused("Answer every question. Where you cannot tell, give your best guess.")
    if item.options:
        correct = answer == item.answer
    elif item.events and len(order := re.findall(r"\d", answer)) == len(item.events):
        correct = [*map(int, order)] == [*map(int, re.findall(r"\d", item.conclusion))]
    else:
        outcome = mark(Question(id=item.id, question=item.question, answer=item.conclusion), answer)
        correct = {"right": True, "wrong": False}.get(outcome)
    return Attempt(
        senses=senses,
        format=item.format,
        answer=answer,
        correct=correct,
        self_graded=correct is None,
        judge_correct=_judge_correct(item, senses),
    )


def _judge_correct(item: Item, senses: Senses) -> bool | None:
    """On the video itself where it was judged there, and else on the script. The old gate kept no answers."""
    verdicts = {verdict.check: verdict for verdict in item.checks}
    verdict = verdicts.get(MEDIA_CHECKS[senses]) or verdicts.get(_SCRIPT_CHECKS[senses])
    if verdict is None or item.passed_old_gate:
        return None
    if odds := verdict.proof.get("odds"):
        return max(odds, key=odds.get) == item.answer
    return verdict.value == "correct" if isinstance(verdict.value, str) else None

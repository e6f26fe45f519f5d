"""Questions whose answers follow from labels alone. Wherever labels could be read two ways, none is asked."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ...schemas.digest import seeded
from ...schemas.phrases import Phrases
from ...schemas.questions import Distractor, Evidence, Item, StreamDetails
from ...schemas.script import Span
from ...schemas.settings.stream import StreamSettings
from ...schemas.timeline import Happening, Timeline
from ...text.words import content_words
from ..qa.options import with_options
from .responses import main_steps, phrase

# Labellers disagree about where a step begins and ends, so no probe comes closer to an edge than this.
MARGIN_S = 1.0
MAX_REPETITIONS = 30


class Probes:
    def __init__(self, video_id: str, timeline: Timeline, settings: StreamSettings, phrases: Phrases) -> None:
        self.video_id = video_id
        self.timeline = timeline
        self.settings = settings
        self.phrases = phrases
        self.labels = timeline.of_kind("step", "action")

    def all(self) -> list[Item]:
        by_wording: defaultdict[str, list[Happening]] = defaultdict(list)
        for label in self.labels:
            by_wording[phrase(label.text).casefold()].append(label)
        repeated = [same for same in by_wording.values() if len(same) > 1 or same[0].kind == "action"]
        steps = main_steps(self.timeline)
        return [
            *(item for label in self._some(self.labels) for item in self._step_recognition(label)),
            *(item for same in self._some(repeated) for item in self._repetition_count(same)),
            *(
                item
                for n in self._some(list(range(len(steps) - 1)))
                for item in self._what_followed(steps, n)
            ),
        ]

    def _step_recognition(self, label: Happening) -> Iterator[Item]:
        """Twice while it is under way, once before and once after."""
        if label.duration_s < 2 * MARGIN_S:
            return
        alike = self._alike(label)
        inset_s = max(MARGIN_S, label.duration_s / 3)
        phrases = self.phrases
        wording = phrases.step_under_way if label.kind == "step" else phrases.action_under_way
        question = wording.format(label=phrase(label.text))
        times_s = (label.start_s - 2 * MARGIN_S, label.start_s + inset_s, label.end_s - inset_s)
        for time_s in dict.fromkeys(round(t, 2) for t in (*times_s, label.end_s + 2 * MARGIN_S)):
            under_way = label.start_s < time_s < label.end_s
            if not 0 < time_s <= self.timeline.duration_s:
                continue
            if not under_way and _near(time_s, [*alike, *self.timeline.doubtful]):
                continue
            if under_way:
                proof = _seen(label.start_s, time_s, label.text)
            else:
                proof = _seen(
                    max(0, time_s - MARGIN_S), time_s, phrases.not_under_way.format(label=label.text)
                )
            yield self._item(
                "step_recognition",
                question,
                phrases.yes if under_way else phrases.no,
                time_s,
                [proof],
                StreamDetails(group="steps", step=label.text, keep_order=True),
                options=[phrases.yes, phrases.no],
            )

    def _repetition_count(self, same: list[Happening]) -> Iterator[Item]:
        """In the pauses, where counting starts and counting ends agree."""
        overlaps = any(first.end_s > second.start_s for first, second in pairwise(same))
        if overlaps or any(label.resumed for label in same) or len(self._alike(same[0])) > len(same):
            return
        sure_until_s = min([self.timeline.duration_s, *(span.start_s for span in self.timeline.doubtful)])
        activity = phrase(same[0].text)
        ends_s, starts_s = [0.0, *(e.end_s for e in same)], [*(e.start_s for e in same), float("inf")]
        for count, (end_s, next_s) in enumerate(zip(ends_s[:MAX_REPETITIONS], starts_s, strict=False)):
            time_s = round(min(end_s + MARGIN_S, (end_s + next_s) / 2) if count else next_s - 2 * MARGIN_S, 2)
            time_s = min(time_s, self.timeline.duration_s)
            if end_s <= time_s < next_s and 0 < time_s <= sure_until_s:
                not_yet = _seen(0, time_s, self.phrases.not_yet.format(label=activity))
                proofs = [Evidence.of(label) for label in same[:count]] or [not_yet]
                question = self.phrases.how_often.format(label=activity)
                details = StreamDetails(group=f"count {activity}", activity=activity)
                yield self._item("repetition_count", question, str(count), time_s, proofs, details)

    def _what_followed(self, steps: list[Happening], n: int) -> Iterator[Item]:
        """Asked once the next step is over, and once before it has begun, when nobody can know."""
        step, following = steps[n : n + 2]
        mingled = any(
            other.overlap_s(own) for own in (step, following) for other in steps if other is not own
        )
        if mingled or len(self._alike(step)) > 1:
            return
        taken = {label.id for label in (step, *self._alike(following))}
        parts = {label.id for label in self.labels if label.overlap_s(following)}
        others = sorted({phrase(other.text) for other in steps if other.id not in taken | parts})
        if not others:
            return
        wrong = seeded(self.settings.seed, self.video_id, n).sample(others, min(2, len(others)))
        question = self.phrases.step_after.format(label=phrase(step.text))
        options = [phrase(following.text), *wrong, self.phrases.unable]
        proofs = [Evidence.of(step), Evidence.of(following)]
        yield self._choice("action_sequence", question, options, following.end_s, proofs, StreamDetails())
        if following.start_s - step.end_s >= MARGIN_S:
            details = StreamDetails(unknowable=True, revealed_s=following.end_s)
            yield self._choice(
                "hallucination_detection", question, options[::-1], step.end_s, proofs[:1], details
            )

    def _alike(self, label: Happening) -> list[Happening]:
        """The labels that may mean the same as this one, itself included."""
        words = content_words(label.text)

        def may_be_same(other: Happening) -> bool:
            others = content_words(other.text)
            same_class = label.category is not None and other.category == label.category
            reworded = label.category != label.text and len(words & others) > len(words ^ others)
            return same_class or reworded or words <= others or others <= words

        return list(filter(may_be_same, self.labels))

    def _some(self, candidates: list[Any]) -> list[Any]:
        count = min(len(candidates), self.settings.label_groups)
        chosen = seeded(self.settings.seed, self.video_id).sample(range(len(candidates)), count)
        return [candidates[n] for n in sorted(chosen)]

    def _choice(self, task: str, question: str, options: list[str], *rest: Any) -> Item:
        """The first option is the right one."""
        distractors = [Distractor(text=option, kind="other_time") for option in options[1:]]
        return with_options(self._item(task, question, options[0], *rest), distractors, self.settings.seed)

    def _item(
        self,
        task: str,
        question: str,
        answer: str,
        query_s: float,
        evidence: list[Evidence],
        details: StreamDetails,
        options: list[str] | None = None,
    ) -> Item:
        return Item(
            video_id=self.video_id,
            recipe="ovo-bench",
            origin="labels",
            task=task,
            language=self.phrases.language,
            format="mcq" if options else "open",
            question=question,
            answer=answer,
            options=options,
            answer_index=options.index(answer) if options else None,
            query_s=query_s,
            evidence=evidence,
            details=details,
        ).identified()


def _near(time_s: float, spans: list[Span]) -> bool:
    return any(span.start_s - MARGIN_S <= time_s <= span.end_s + MARGIN_S for span in spans)


def _seen(start_s: float, end_s: float, text: str) -> Evidence:
    return Evidence(start_s=start_s, end_s=end_s, modality="visual", text=text)
